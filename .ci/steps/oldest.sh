# shellcheck shell=bash
# The oldest tools that the manual promises: Ubuntu 22.04's CMake, g++ and libraries, and ROCm 6.4 with its clang 19.
ubuntu=$PWD/build/toolchains/ubuntu-22.04
[[ -d $ubuntu ]] || micromamba create --yes --quiet --prefix "$ubuntu" --override-channels --channel conda-forge \
  cmake=3.22 gtest=1.11 gmock=1.11 fmt=8.1 yaml-cpp=0.7 nlohmann_json=3.10

read -ra cmake_args <<<"$LACUNA_CMAKE_ARGS"
# Nothing here is timed, so nothing is optimised.
configure() {
  "$ubuntu/bin/cmake" --log-level=WARNING "${cmake_args[@]}" -DLACUNA_OLDEST_TOOLS=ON -DCMAKE_CXX_FLAGS_RELEASE=-O0 "$@"
}

echo "-- Ubuntu 22.04"
configure --preset host -B build/ubuntu-22.04 -DCMAKE_C_COMPILER=gcc-11 -DCMAKE_CXX_COMPILER=g++-11 \
  -DCMAKE_PREFIX_PATH="$ubuntu"
ninja -C build/ubuntu-22.04
build/ubuntu-22.04/bin/lacuna-test --small --gtest_filter='Example.*:Handles.*' --gtest_brief=1

echo "-- ROCm 6.4"
toolchain=build/toolchains/rocm-6
status=0
[[ -f $toolchain/toolchain.cmake ]] || .ci/toolchains/amd.sh $toolchain 6 19 || status=$?
if ((status == 3)); then
  echo "Skipped: Debian no longer has ROCm 6"
  exit
fi
((status == 0))
# Debian installs the OpenMP of only one clang at a time.
rocm=(--preset amd -B build/rocm-6 -C "$toolchain/toolchain.cmake" -DCMAKE_C_COMPILER=clang-19
  -DCMAKE_CXX_COMPILER=clang++-19
  -DCMAKE_CXX_FLAGS="-idirafter $(clang-22 -print-resource-dir)/include -L/usr/lib/llvm-22/lib -Qunused-arguments")
configure "${rocm[@]}" -DGPU_TARGETS= # the default targets must be ones that this compiler knows
configure "${rocm[@]}" -DGPU_TARGETS=gfx942
# These have the kernels, the peers and the drop-in. The other programs are portable, and three compilers build them.
ninja -C build/rocm-6 lacuna-bench lacuna_hipsparselt lacuna_compat_tests
