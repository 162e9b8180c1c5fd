# shellcheck shell=bash
# Sourced by the other scripts: enters the repository's root, and knows how to install packages and configure a build.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit

# GROUP, Debian package, and how to look for it on a system that has no dpkg.
package_table() {
  cat <<'END'
build   build-essential       command c++
build   cmake                 command cmake
build   ninja-build           command ninja
build   python3               command python3
build   opencl-headers        header  CL/cl_icd.h
build   ocl-icd-opencl-dev    library libOpenCL.so
build   libprotobuf-dev       header  google/protobuf/message.h
build   protobuf-compiler     command protoc
build   libprotozero-dev      header  protozero/version.hpp
build   libzstd-dev           header  zstd.h
build   libsodium-dev         library libsodium.a
build   libboost-context-dev  library libboost_context.a
build   libxxhash-dev         header  xxhash.h
build   libcli11-dev          header  CLI/App.hpp
build   libfmt-dev            header  fmt/core.h
build   nlohmann-json3-dev    header  nlohmann/json_fwd.hpp
build   libboost-dev          header  boost/wave/wave_config.hpp
build   libpng-dev            header  png.h
engine  llvm-22-dev           file    /usr/lib/llvm-22/include/llvm/IR/Module.h
engine  libclang-22-dev       file    /usr/lib/llvm-22/include/clang/AST/Decl.h
engine  libclang-cpp22-dev    file    /usr/lib/llvm-22/lib/libclang-cpp.so
engine  liblld-22-dev         file    /usr/lib/llvm-22/lib/liblldELF.a
engine  libclc-22             file    /usr/lib/clc/nvptx64--.bc
engine  llvm-spirv-15         command llvm-spirv-15
driver  pocl-opencl-icd       file    /etc/OpenCL/vendors/pocl.icd
test    mold                  command mold
test    libgmock-dev          header  gmock/gmock.h
test    librapidcheck-dev     header  rapidcheck.h
test    catch2                header  catch2/catch.hpp
test    libboost-test-dev     header  boost/test/unit_test.hpp
test    opencl-clhpp-headers  header  CL/opencl.hpp
test    spirv-tools           command spirv-as
test    gdb                   command gdb
test    clinfo                command clinfo
test    clblast-tests         command clblast_test_xaxpy
test    clpeak                command clpeak
test    ffmpeg                command ffmpeg
test    lcov                  command genhtml
test    git                   command git
test    piglit                command piglit
test    python3-opencv        module  cv2
test    python3-pyopencl      module  pyopencl
test    python3-pytest        module  pytest
test    python3-pytest-xdist  module  xdist
extra   oclgrind              command oclgrind
package dpkg-dev              command dpkg-shlibdeps
package file                  command file
package pkgconf               command pkg-config
package python3-protobuf      module  google.protobuf
package python3-venv          module  ensurepip
package python3-zstandard     module  zstandard
kit     qemu-user             command qemu-aarch64
clang   clang-22              command clang++-22
clang   libclang-rt-22-dev    file    /usr/lib/llvm-22/lib/clang/22/lib
clang   llvm-22               command llvm-symbolizer-22
lint    clang-format-16       command clang-format-16
lint    clang-tidy-22         command clang-tidy-22
lint    flake8                command flake8
lint    git                   command git
lint    mypy                  command mypy
lint    shellcheck            command shellcheck
END
}

has_apt() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

# is_installed PACKAGE KIND NAME, with what dpkg knows in $installed.
is_installed() {
  if has_apt; then
    [[ $installed == *" $1=installed "* ]]
    return
  fi
  case $2 in
    command) command -v "$3" ;;
    header) c++ -std=c++20 -E -x c++ -include "$3" /dev/null ;;
    library) [[ $(c++ -print-file-name="$3") == /* ]] ;;
    module) /usr/bin/python3 -c "import $3" ;;
    file) [[ -e $3 ]] ;;
  esac
}

# missing_packages GROUP... prints "PACKAGE KIND NAME" for each package of these groups that is not installed.
missing_packages() {
  local group package kind name installed
  if has_apt; then installed=$(dpkg-query --show --showformat=' ${Package}=${db:Status-Status} '); fi
  while read -r group package kind name; do
    if [[ " $* " == *" $group "* ]] && ! is_installed "$package" "$kind" "$name" </dev/null &>/dev/null; then
      echo "$package $kind $name"
    fi
  done < <(package_table)
}

# install_packages GROUP...
install_packages() {
  local missing packages as_root=()
  missing=$(missing_packages "$@")
  [[ -n $missing ]] || return 0
  mapfile -t packages < <(cut -d ' ' -f 1 <<<"$missing")

  if ! has_apt; then
    echo "Install your system's equivalents of these Debian packages, and try again:" >&2
    sed -E 's/^(\S+) (.*)/  \1 (for the \2)/' <<<"$missing" >&2
    exit 2
  fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run: apt-get install ${packages[*]}" >&2
      exit 2
    fi
    as_root=(sudo)
  fi
  echo "Installing ${packages[*]}"
  # One source that is out of reach fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || echo "Going on with the package lists at hand." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "${packages[@]}"
}

# PoCL 7.1 has the extensions that Debian's PoCL lacks. The tests look for it in build-pocl7.
install_newer_pocl() {
  [[ ! -e build-pocl7/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba to install PoCL 7.1 from conda-forge, so its tests are skipped." >&2
    return
  fi
  rm -rf build-pocl7
  micromamba create --quiet --yes --prefix "$PWD/build-pocl7" --override-channels --channel conda-forge pocl-cpu=7.1
  touch build-pocl7/installed
}

# Installs the packages that not every distribution has. Their tests are skipped without them.
install_extras() {
  local package
  install_newer_pocl
  for package in $(missing_packages extra | cut -d ' ' -f 1); do
    if ! has_apt || [[ $(apt-cache show "$package" 2>&1) != *Version:* ]]; then
      echo "$package is not on offer here, so its tests are skipped." >&2
      return
    fi
  done
  install_packages extra
}

# compiling COMMAND... gives compilers huge pages for their heaps, which spares them most of their page faults.
compiling() { GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x4000000 "$@"; }

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  local fresh=()
  # CMake refuses to change the generator of a folder that was configured by hand.
  if [[ $1 == release && -f build/CMakeCache.txt ]] && ! grep -q '^CMAKE_GENERATOR:.*=Ninja$' build/CMakeCache.txt; then
    fresh=(--fresh)
  fi
  cmake --log-level=WARNING "${fresh[@]}" --preset "$@" >/dev/null
}
