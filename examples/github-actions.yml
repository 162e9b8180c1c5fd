# Copy this to .github/workflows/. It tests a CMake project that takes cltape with FetchContent: tapes are replayed, and
# the simulator checks its kernels. The container is for LLVM 22.
name: tests
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - name: Install the libraries
        run: |
          apt-get update
          apt-get install -y build-essential cmake git ninja-build python3 opencl-headers ocl-icd-opencl-dev libgmock-dev \
            libboost-context-dev libprotozero-dev libsodium-dev libzstd-dev libxxhash-dev libfmt-dev nlohmann-json3-dev libcli11-dev libpng-dev \
            llvm-22-dev libclang-22-dev libclang-cpp22-dev liblld-22-dev libclc-22
      - uses: actions/checkout@v4
      - name: Build
        run: |
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
          cmake --build build
      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error
