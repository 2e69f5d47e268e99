# shellcheck shell=bash
# Builds and links for every AMD target against the real HIP runtime, and checks the compiled kernels.
toolchain=build/toolchains/amd
[[ -f $toolchain/toolchain.cmake ]] || .ci/toolchains/amd.sh $toolchain

read -ra cmake_args <<<"$LACUNA_CMAKE_ARGS"
cmake --preset amd -C $toolchain/toolchain.cmake "${cmake_args[@]}"
cmake --build --preset amd
.ci/abi.sh check amd
cmake --build --preset amd --target inspect-test
cmake --build --preset amd --target inspect
ctest --preset amd --tests-regex '^sample-'
