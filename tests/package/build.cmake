# Installs the build in BUILD under PACKAGE/prefix, and builds this folder's project against that.
file(REMOVE_RECURSE ${PACKAGE}/prefix)
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${PACKAGE}/prefix
                COMMAND_ERROR_IS_FATAL ANY)

function(build_project source folder)
  execute_process(
    COMMAND ${CMAKE_COMMAND} --fresh -S ${source} -B ${folder} -G ${GENERATOR}
            -DCMAKE_PREFIX_PATH=${PACKAGE}/prefix -DCMAKE_MAKE_PROGRAM=${MAKE_PROGRAM}
            -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_COMPILER_LAUNCHER=${LAUNCHER}
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${folder} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

build_project(${CMAKE_CURRENT_LIST_DIR} ${PACKAGE}/user)

# Builds a project of the last release's manual in PACKAGE/released/NAME. While its SOURCES are the
# same as those in the folder LIVE, the PRODUCTS that were just built from those are copied.
function(build_released name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" LIVE "SOURCES;PRODUCTS")
  set(stored ${CMAKE_CURRENT_LIST_DIR}/../stored/programs-3ab7961/${name})
  file(REMOVE_RECURSE ${PACKAGE}/released/${name})
  foreach(source ${given_SOURCES})
    execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${stored}/${source}
                            ${CMAKE_CURRENT_LIST_DIR}/${given_LIVE}/${source} RESULT_VARIABLE differs)
    if(differs)
      build_project(${stored} ${PACKAGE}/released/${name})
      return()
    endif()
  endforeach()
  list(TRANSFORM given_PRODUCTS PREPEND ${PACKAGE}/user/)
  file(COPY ${given_PRODUCTS} DESTINATION ${PACKAGE}/released/${name})
endfunction()

build_released(library LIVE . SOURCES own_program.cpp PRODUCTS own_program)
build_released(custom-attention LIVE ../../experiments/custom-attention
               SOURCES CMakeLists.txt distance_score.cpp linear_attention.cpp
               PRODUCTS distance_score.so linear_attention.so)
