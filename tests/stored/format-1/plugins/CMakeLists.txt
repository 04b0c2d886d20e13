cmake_minimum_required(VERSION 3.28)
project(first_release_plugins LANGUAGES CXX)

find_package(attnlab 0.1 REQUIRED)
attnlab_add_plugin(old_parts old_parts.cpp)
attnlab_add_plugin(old_attention old_attention.cpp)
