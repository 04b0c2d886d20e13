find_package(Catch2 3 REQUIRED)

# attnlab_tests(<name> <folder>...) builds one Catch2 program and registers it with CTest.
function(attnlab_tests name)
  add_executable(${name})
  attnlab_sources(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE ATTNLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE Catch2::Catch2WithMain nlohmann_json::nlohmann_json)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

attnlab_tests(text_tests support base config text tasks corpus metrics findings report formula)
target_link_libraries(text_tests PRIVATE attnlab_text LibArchive::LibArchive ZLIB::ZLIB)
# It draws a hundred million sentences, which would take minutes unoptimised.
set_source_files_properties(metrics/simulation_test.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)

attnlab_tests(cli_tests support cli)
target_compile_definitions(cli_tests PRIVATE ATTNLAB_PROGRAM="$<TARGET_FILE:attnlab_app>")
target_link_libraries(cli_tests PRIVATE attnlab_text)
add_dependencies(cli_tests attnlab_app)

if(ATTNLAB_MPI)
  find_program(ATTNLAB_MPIRUN mpirun REQUIRED)
endif()
target_compile_definitions(cli_tests PRIVATE ATTNLAB_MPIRUN="$<$<BOOL:${ATTNLAB_MPI}>:${ATTNLAB_MPIRUN}>")

# The cases tagged [package] use the installed package, and the example plugins built against it.
set(package ${PROJECT_BINARY_DIR}/package)
target_compile_definitions(cli_tests PRIVATE ATTNLAB_PACKAGE_DIR="${package}")
find_program(ATTNLAB_LAUNCHER NAMES ${CMAKE_CXX_COMPILER_LAUNCHER} env REQUIRED)
add_test(NAME package_build COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DPACKAGE=${package}
         -DGENERATOR=${CMAKE_GENERATOR} -DMAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
         -DCOMPILER=${CMAKE_CXX_COMPILER} -DLAUNCHER=${ATTNLAB_LAUNCHER}
         -P ${CMAKE_CURRENT_SOURCE_DIR}/package/build.cmake)
foreach(name CCACHE_DIR CCACHE_MAXSIZE CCACHE_BASEDIR CCACHE_NOHASHDIR CCACHE_SLOPPINESS)
  if(DEFINED ENV{${name}})
    set_property(TEST package_build APPEND PROPERTY ENVIRONMENT "${name}=$ENV{${name}}")
  endif()
endforeach()
add_test(NAME package_tests COMMAND cli_tests [package])
set_tests_properties(package_build PROPERTIES FIXTURES_SETUP package)
set_tests_properties(package_tests PROPERTIES FIXTURES_REQUIRED package)

attnlab_tests(model_tests support layers attention models search weights check train setup
              translate run analysis study)
target_precompile_headers(model_tests PRIVATE <torch/nn/module.h> <catch2/catch_test_macros.hpp>)
target_link_libraries(model_tests PRIVATE attnlab)

# Apart from the models, so that it builds quickly under sanitizers.
attnlab_tests(ops_tests ops)
target_link_libraries(ops_tests PRIVATE attnlab_text attnlab_ops attnlab_kernels hwy::hwy)
# CTest shows no skipped case of a program that passed, so this one stands for all of them.
add_test(NAME fused_bf16 COMMAND ops_tests [bf16])
set_tests_properties(fused_bf16 PROPERTIES SKIP_RETURN_CODE 4)
set(ops_test_runs ops_tests)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # oneDNN chooses its instruction set once in a process.
  add_test(NAME ops_tests_avx2 COMMAND ops_tests)
  set_tests_properties(ops_tests_avx2 PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
  list(APPEND ops_test_runs ops_tests_avx2)
endif()
# They use three threads, which must not spin on a machine with fewer cores.
set_property(TEST ${ops_test_runs} APPEND PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive)

# tests/fuzz/run links these with libFuzzer. Here they are only kept compiling.
add_library(fuzz_targets OBJECT)
attnlab_sources(fuzz_targets fuzz)
target_compile_options(fuzz_targets PRIVATE -O0)
target_include_directories(fuzz_targets PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(fuzz_targets PRIVATE torch fmt::fmt)

# package_build compiles these. This target is never built: it shows them to clang-tidy and to IDEs.
add_library(examples OBJECT EXCLUDE_FROM_ALL)
attnlab_sources(examples ../experiments/custom-attention package)
target_link_libraries(examples PRIVATE attnlab)

add_executable(config_reference)
attnlab_sources(config_reference ../tools)
target_compile_options(config_reference PRIVATE -O0)
target_link_libraries(config_reference PRIVATE attnlab)
add_test(NAME config_reference_is_current
         COMMAND sh -c "\"$0\" | diff \"$1\" -" $<TARGET_FILE:config_reference>
                 ${PROJECT_SOURCE_DIR}/docs/config-reference.md)

# For experiments/benchmarks/run. It has the program's allocator.
add_executable(benchmark_turns ../apps/allocator.cpp)
attnlab_sources(benchmark_turns ../experiments/benchmarks/turns)
target_link_libraries(benchmark_turns PRIVATE attnlab mimalloc)
