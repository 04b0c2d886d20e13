# All of the program but main(), so that cli_tests can link it too.
add_library(attnlab_commands STATIC)
attnlab_sources(attnlab_commands .)
attnlab_optimize_less(attnlab_commands)
get_target_property(sources attnlab_commands SOURCES)
list(FILTER sources EXCLUDE REGEX "/(main|allocator)\\.cpp$")
set_target_properties(attnlab_commands PROPERTIES SOURCES "${sources}" UNITY_BUILD ON)
# Or Ninja would take this unit to lie off the critical path, and start it last.
set_target_properties(attnlab_commands PROPERTIES OPTIMIZE_DEPENDENCIES ON)
target_include_directories(attnlab_commands INTERFACE .)
target_link_libraries(attnlab_commands PUBLIC attnlab PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(attnlab_app main.cpp allocator.cpp)
set_target_properties(attnlab_app PROPERTIES OUTPUT_NAME attnlab)
if(ATTNLAB_PARQUET)
  add_dependencies(attnlab_app attnlab_parquet)
endif()
# Each command registers itself, so nothing refers to it.
target_link_libraries(attnlab_app PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,attnlab_commands> mimalloc)
