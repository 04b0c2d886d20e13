# attnlab_sources(<target> <folder>...) adds the folders' .cpp files, with warnings as errors. In a
# target with UNITY_BUILD, each folder is compiled as one unit, and so are folders that a "+" joins.
# Names in anonymous namespaces must be unique within a unit.
function(attnlab_sources target)
  foreach(unit ${ARGN})
    string(REPLACE "+" ";" folders ${unit})
    list(TRANSFORM folders APPEND /*.cpp OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    target_sources(${target} PRIVATE ${sources})
    string(MAKE_C_IDENTIFIER ${unit} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # With relative paths in a unit, ccache can share it between checkouts.
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON COMPILE_WARNING_AS_ERROR ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
  # GCC collects its own garbage less often with this. A unit still takes under 2.5 GB.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1000000>)
endfunction()

# attnlab_optimize_less(<target>) is for code that no sentence and no update passes through.
function(attnlab_optimize_less target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# attnlab_embed(<target> <file>...) makes each file, named from the repository's root, available
# through attnlab::embedded_file().
function(attnlab_embed target)
  set(entries "")
  foreach(name ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name})
    file(READ ${PROJECT_SOURCE_DIR}/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${bytes}")
    string(APPEND entries "{\"${name}\", \"${escaped}\"sv},\n")
  endforeach()
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(CONFIGURE OUTPUT ${folder}/embedded_files.inc CONTENT "${entries}" @ONLY)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
