find_package(PkgConfig REQUIRED)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(sentencepiece REQUIRED IMPORTED_TARGET sentencepiece)

find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(dnnl REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(indicators REQUIRED)
find_package(LibArchive REQUIRED)
find_package(mimalloc REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(pugixml REQUIRED)
find_package(reproc++ REQUIRED)
find_package(spdlog REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

if(ATTNLAB_WHEEL)
  include(${CMAKE_CURRENT_LIST_DIR}/wheel.cmake)
else()
  find_package(Torch REQUIRED)
endif()

# Boost's headers come without a CMake package.
find_path(boost_headers boost/math/distributions/students_t.hpp REQUIRED)
include_directories(SYSTEM ${boost_headers})

if(ATTNLAB_PARQUET)
  pkg_check_modules(parquet REQUIRED IMPORTED_TARGET parquet)
endif()

if(ATTNLAB_PDF)
  pkg_check_modules(rsvg REQUIRED librsvg-2.0 cairo-pdf)
endif()

if(ATTNLAB_MPI)
  # The compiler wrappers expect an activated environment; the .pc file does not.
  pkg_check_modules(openmpi REQUIRED ompi-c)
endif()
