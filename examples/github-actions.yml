# Copy this to .github/workflows/. It tests a CMake project that takes cltape with FetchContent: tapes are replayed, and
# the simulator runs its kernels on PoCL.
name: tests
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install the libraries
        run: |
          sudo apt-get update
          sudo apt-get install -y ninja-build opencl-headers ocl-icd-opencl-dev pocl-opencl-icd libgmock-dev \
            libboost-context-dev libprotozero-dev libsodium-dev libzstd-dev libxxhash-dev libfmt-dev nlohmann-json3-dev libcli11-dev libpng-dev
      - name: Build
        run: |
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
          cmake --build build
      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error
