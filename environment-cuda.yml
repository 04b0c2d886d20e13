# environment.yml for NVIDIA GPUs. `ATTNLAB_CUDA=1 ./run` installs it. It needs a driver for CUDA 12.
name: attnlab-cuda
channels: [conda-forge, nodefaults]
dependencies:
  - libtorch=2.10.0=cuda129_mkl*
  # LibTorch's CMake package asks for these, though attnlab has no CUDA source.
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-nvrtc-dev
  - cuda-nvtx-dev
  - libcublas-dev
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
  - libparquet=24  # the newest that this LibTorch's libraries allow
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
  - cxx-compiler=1.11
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - pkg-config=0.29
