# Everything that building and testing attnlab needs. `./run` installs it.
name: attnlab
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.14.1=cpu_mkl*  # `./run` takes cpu_generic on Arm and macOS
  - libsentencepiece=0.2.1
  - spdlog=1.17
  - fmt=12.1
  - yaml-cpp=0.8
  - catch2=3.16
  - cli11=2.7
  - nlohmann_json=3.12
  - indicators=2.3
  - zlib=1.3
  - libarchive=3.8=lgpl*
  - icu=78
  - pugixml=1.15
  - libparquet=25
  - reproc-cpp=14.2.8  # earlier ones fail under a high limit on open files
  - libboost-headers=1.91
  - librsvg=2.62
  # librsvg's pkg-config file asks for these.
  - glib=2.90
  - expat=2.8
  - libxml2-devel
  - liblzma-devel=5.8
  - xorg-xorgproto=2025.1
  - libcurl=8.23
  - openssl=3.6
  - libhwy=1.4
  - onednn=3.13=omp*
  - mimalloc=3.4
  - openmpi=5.0
  - cxx-compiler=2.0
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
