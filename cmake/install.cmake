# `cmake --install`: the executable, the presets, and the package for find_package(attnlab).
include(CMakePackageConfigHelpers)

# The public API, which every later release must keep working. The list is closed under #include.
set(public_headers
  # To train and to translate.
  experiment/api.h experiment/result.h experiment/runtime_options.h base/error.h
  # To write an attention or one of its parts.
  attention/attention.h attention/distances.h attention/normalizer.h attention/score.h
  attention/window.h attention/part.h attention/state.h attention/history.h
  base/registry.h config/section.h
  layers/layer.h layers/linear.h ops/attention.h ops/layout.h ops/linear.h)
list(TRANSFORM public_headers PREPEND ${PROJECT_SOURCE_DIR}/lib/attnlab/)
target_sources(attnlab INTERFACE
  FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/lib FILES ${public_headers})
target_compile_features(attnlab INTERFACE cxx_std_20)

# Both are installed byte for byte: the library's hash is the build id that runs record, and an
# rpath that is to be edited holds an empty entry, which means the working folder.
set_target_properties(attnlab attnlab_app PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(attnlab_app PROPERTIES
  INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/../lib)

install(TARGETS attnlab EXPORT attnlab LIBRARY DESTINATION lib FILE_SET HEADERS DESTINATION include)
install(TARGETS attnlab_app RUNTIME DESTINATION bin)
install(DIRECTORY experiments/papers experiments/multi30k experiments/slurm DESTINATION share/attnlab)
install(FILES experiments/quickstart.yaml DESTINATION share/attnlab)

configure_file(cmake/attnlab-config.cmake.in attnlab-config.cmake @ONLY)
write_basic_package_version_file(attnlab-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/attnlab-config.cmake
              ${PROJECT_BINARY_DIR}/attnlab-config-version.cmake DESTINATION lib/cmake/attnlab)
install(EXPORT attnlab NAMESPACE attnlab:: FILE attnlab-targets.cmake DESTINATION lib/cmake/attnlab)
