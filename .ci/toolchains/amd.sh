#!/usr/bin/env bash
# amd.sh DIR: a HIP toolchain for a Debian 12 machine that has no ROCm. Needs root, and clang 22.
#   cmake --preset amd -C DIR/toolchain.cmake    configures with it
#   DIR/run PROGRAM ...                          starts a program that is linked to its HIP runtime
#
# Debian 12's HIP predates gfx942, so the ROCm packages come from a later Debian. They need that release's C library,
# and are therefore unpacked into DIR, never installed.
set -euo pipefail

release=forky
runtime=libamdhip64-6
development=(libamdhip64-dev libamd-comgr-dev libhsa-runtime-dev rocm-device-libs-21 librocprim-dev)
peer_headers=(librocsparse-dev librocblas-dev) # their libraries would take gigabytes

mkdir -p "$1"
root=$(realpath "$1")
rocm=$root/usr
libraries=$rocm/lib/x86_64-linux-gnu

# apt-get on the later release, with a state of its own in which nothing is installed.
later_apt() {
  apt-get -qq -o APT::Sandbox::User=root -o Dir::Cache="$root/apt" -o Dir::State::Lists="$root/apt/lists" \
    -o Dir::State::status=/dev/null -o Dir::Etc::SourceList="$root/apt/sources.list" \
    -o Dir::Etc::SourceParts=/dev/null "$@"
}

unpack_packages() (
  mkdir -p "$root"/apt/{lists,archives}/partial
  cd "$root/apt/archives"
  # shellcheck disable=SC2016 # apt expands this
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' | sed -n 1p)
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $release main" >../sources.list
  later_apt update
  mapfile -t needed < <(later_apt --simulate --no-install-recommends install $runtime | awk '$1 == "Inst" { print $2 }')
  later_apt download $runtime "${needed[@]}" "${development[@]}" "${peer_headers[@]}"
  for package in ./*.deb; do dpkg-deb --extract "$package" "$root"; done
  rm -r "$root/apt" "$libraries"/cmake/roc{sparse,blas}
)

# Clang and CMake expect the folders of AMD's own installer.
imitate_rocm_layout() {
  mkdir -p "$rocm/bin" "$rocm/lib/cmake/hip-lang"
  ln -sfn "$rocm/lib/llvm-21/lib/clang/21/amdgcn" "$rocm/amdgcn"
  ln -sfn "$libraries/libamdhip64.so" "$rocm/lib/libamdhip64.so"
  echo "include($libraries/cmake/hip-lang/hip-lang-config.cmake)" >"$rocm/lib/cmake/hip-lang/hip-lang-config.cmake"
}

# ROCm 6.4's headers need a macro that clang 22 no longer defines, and its rocPRIM has not heard of gfx950.
adapt_headers() {
  cat >"$root/wavefront_size.h" <<'END'
#ifdef __GFX9__
#define __AMDGCN_WAVEFRONT_SIZE 64
#elif defined(__HIP_DEVICE_COMPILE__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
END
  sed -i 's/defined(__gfx942__)/(defined(__gfx942__) || defined(__gfx950__))/' "$rocm/include/rocprim/config.hpp"
}

write_entry_points() {
  cat >"$root/run" <<END
#!/bin/sh
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "\$@"
END
  chmod +x "$root/run"

  # The runtime's own symbols resolve only under "run". The compiler gets the linker's flag too, because CMake links
  # a program to identify it, and leaves out -O3 and -fPIC without a word if that fails.
  local unresolved=-Wl,--allow-shlib-undefined
  cat >"$root/toolchain.cmake" <<END
set(CMAKE_HIP_COMPILER clang++-22 CACHE STRING "")
set(CMAKE_HIP_COMPILER_ROCM_ROOT "$rocm" CACHE PATH "")
set(CMAKE_HIP_FLAGS "--rocm-path=$rocm -include $root/wavefront_size.h $unresolved -Qunused-arguments" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS $unresolved CACHE STRING "")
set(CMAKE_CROSSCOMPILING_EMULATOR "$root/run" CACHE FILEPATH "")
END
}

unpack_packages
imitate_rocm_layout
adapt_headers
write_entry_points
