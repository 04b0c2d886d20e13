# A user's project, which knows attnlab only as an installed package. build.cmake builds it.
cmake_minimum_required(VERSION 3.28)
project(package_user LANGUAGES CXX)

set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(../../experiments/custom-attention examples)
add_subdirectory(../stored/format-1/plugins stored)

find_package(attnlab 0.1 REQUIRED)
add_executable(own_program own_program.cpp)
target_link_libraries(own_program PRIVATE attnlab::attnlab)
attnlab_add_plugin(leaky_score leaky_score.cpp)
