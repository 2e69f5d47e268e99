# shellcheck shell=bash
# Builds and links with nvcc, the peers included.
toolchain=build/toolchains/nvidia
[[ -f $toolchain/toolchain.cmake ]] || .ci/toolchains/nvidia.sh $toolchain

read -ra cmake_args <<<"$LACUNA_CMAKE_ARGS"
cmake --preset nvidia -C $toolchain/toolchain.cmake "${cmake_args[@]}"
cmake --build --preset nvidia
.ci/abi.sh check nvidia
ctest --preset nvidia --tests-regex '^sample-|^lacuna-preload-test$'
