cmake_minimum_required(VERSION 3.28)
project(attnlab VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(ATTNLAB_MPI "Train on several processes under mpirun or srun" ON)
option(ATTNLAB_PARQUET "Read Parquet files, with libparquet" ON)
option(ATTNLAB_PDF "Save each figure as PDF too, with librsvg" ON)
option(BUILD_TESTING "Build the tests" ON)
set(ATTNLAB_WHEEL "" CACHE PATH "The folder torch/ of a PyTorch wheel, to use in place of LibTorch")

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Ninja starts the units in this order, and that of apps/ is among the longest.
add_subdirectory(apps)
add_subdirectory(lib)
include(cmake/install.cmake)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
