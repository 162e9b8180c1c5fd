# Copy this to .github/workflows/. It tests a CMake project that takes cltape with FetchContent. Tapes are replayed, and
# the program `gpu_tests` runs on every simulated GPU: its findings appear on the lines of the pull request, and its
# kernels' coverage is kept as a web page. The container is for LLVM 22.
name: tests
on: [push, pull_request]
permissions:
  contents: read
  security-events: write

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - name: Install the libraries
        run: |
          apt-get update
          apt-get install -y build-essential cmake git lcov ninja-build python3 opencl-headers ocl-icd-opencl-dev libgmock-dev \
            libboost-context-dev libprotozero-dev libsodium-dev libzstd-dev libxxhash-dev libfmt-dev nlohmann-json3-dev libcli11-dev libpng-dev \
            llvm-22-dev libclang-22-dev libclang-cpp22-dev liblld-22-dev libclc-22
      - uses: actions/checkout@v4
      - name: Build, with the debug information that lets findings name your lines
        run: |
          cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo
          cmake --build build --target all cltape_command
      - name: Test
        run: ctest --test-dir build --output-on-failure --no-tests=error
      - name: Simulate
        run: |
          build/_deps/cltape-build/bin/cltape sim --device all --expect-calls \
            --sarif findings.sarif --coverage kernels.info -- build/gpu_tests
          genhtml --branch-coverage -o coverage kernels.info
      - uses: github/codeql-action/upload-sarif@v3
        if: always() && hashFiles('findings.sarif') != ''
        with:
          sarif_file: findings.sarif
      - uses: actions/upload-artifact@v4
        with:
          name: kernel-coverage
          path: coverage
