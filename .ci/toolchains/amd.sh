#!/usr/bin/env bash
# amd.sh DIR MAJOR CLANG: ROCm of that major version, for a Debian 12 machine that has none. Needs root, and that clang.
#   cmake --preset amd -C DIR/toolchain.cmake    configures with it
#   DIR/run PROGRAM ...                          starts a program that is linked to its HIP runtime
# The status is 3 if no suite of Debian has that ROCm any more.
#
# Debian 12's HIP predates gfx942, so the ROCm packages come from a later Debian. They need that release's C library,
# and are therefore unpacked into DIR, never installed. No header is changed. Packages move between suites and change
# their names with their sonames, so only the development packages are named here.
set -euo pipefail

suites=(trixie forky sid experimental)
# Their libraries would take gigabytes.
peer_headers=(librocblas-dev librocsparse-dev libhipsparse-dev libhipsparselt-dev libhipblaslt-dev libhipblas-common-dev)

mkdir -p "$1"
root=$(realpath "$1")
major=$2
clang=$3
rocm=$root/usr
libraries=$rocm/lib/x86_64-linux-gnu

# later_apt PROGRAM ARGUMENT...: apt on the later releases, with a state of its own in which nothing is installed.
later_apt() {
  "$1" -qq -o APT::Sandbox::User=root -o Dir::Cache="$root/apt" -o Dir::State::Lists="$root/apt/lists" \
    -o Dir::State::status=/dev/null -o Dir::Etc::SourceList="$root/apt/sources.list" \
    -o Dir::Etc::SourceParts=/dev/null "${@:2}"
}

read_package_lists() {
  local mirror suite
  mkdir -p "$root"/apt/{lists,archives}/partial
  # shellcheck disable=SC2016 # apt expands this
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Codename: bookworm' | sed -n 1p)
  for suite in "${suites[@]}"; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$root/apt/sources.list"
  later_apt apt-get update
}

# of_this_rocm PACKAGE...: "PACKAGE=VERSION SUITE" for the newest version of each that belongs to this ROCm.
of_this_rocm() {
  later_apt apt-cache madison "$@" |
    awk -v major="$major." 'index($3, major) == 1 && !seen[$1]++ { sub("/.*", "", $6); print $1 "=" $3, $6 }'
}

# Clang reads the bitcode of its own version and of earlier ones.
device_libraries() {
  later_apt apt-cache pkgnames rocm-device-libs- | sort --version-sort |
    awk -F- -v clang="$clang" '$NF <= clang { newest = $0 } END { print newest }'
}

unpack_packages() (
  cd "$root/apt/archives"
  read -r hip suite < <(of_this_rocm libamdhip64-dev) || exit 3
  # Each line reads "Inst PACKAGE (VERSION ...".
  needed=$(later_apt apt-get --simulate --no-install-recommends --target-release "$suite" install "$hip" |
    awk '$1 == "Inst" { print $2 "=" substr($3, 2) }')
  # Of the other development packages only ROCm's are wanted, so that this machine's C and C++ headers stay in use.
  needed=$(awk '!/-dev=/ || /hip|hsa|comgr/' <<<"$needed")
  headers=$(of_this_rocm librocprim-dev "${peer_headers[@]}" | cut -d' ' -f1)
  # shellcheck disable=SC2086 # lists of packages
  later_apt apt-get download $needed $headers "$(device_libraries)"
  for package in ./*.deb; do dpkg-deb --extract "$package" "$root"; done
  cd "$root"
  rm -rf apt "$libraries"/cmake/{roc,hip}{sparse,blas}* "$libraries"/libz.so* # this zlib would hide ours
  find "$libraries" -maxdepth 1 -xtype l -delete # the links to the peers' libraries
)

# Clang and CMake expect the folders of AMD's own installer.
imitate_rocm_layout() {
  mkdir -p "$rocm/bin" "$rocm/lib/cmake/hip-lang"
  ln -sfn "$(find "$rocm/lib" -type d -name amdgcn -print -quit)" "$rocm/amdgcn"
  ln -sfn "$libraries/libamdhip64.so" "$rocm/lib/libamdhip64.so"
  echo "include($libraries/cmake/hip-lang/hip-lang-config.cmake)" >"$rocm/lib/cmake/hip-lang/hip-lang-config.cmake"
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
set(CMAKE_HIP_COMPILER clang++-$clang CACHE STRING "")
set(CMAKE_HIP_COMPILER_ROCM_ROOT "$rocm" CACHE PATH "")
set(CMAKE_HIP_FLAGS "--rocm-path=$rocm $unresolved -Qunused-arguments" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS $unresolved CACHE STRING "")
set(CMAKE_CROSSCOMPILING_EMULATOR "$root/run" CACHE FILEPATH "")
END
}

read_package_lists
unpack_packages
imitate_rocm_layout
write_entry_points
