# shellcheck shell=bash
# clang-tidy on every source, once. wavesim compiles the kernels as C++, and so covers all but the sources that need a
# vendor's headers, and the tools, which the other presets add.

# sources_new_in PRESET EARLIER_PRESET...
sources_new_in() {
  local preset databases=()
  for preset; do databases+=("build/$preset/compile_commands.json"); done
  jq --raw-output --slurp \
    '[.[0][].file] - [.[1:][][].file] | unique[] | select(test("/cmake_pch[.]") | not)' "${databases[@]}"
}

# tidy ARGUMENT...: runs on each source named on standard input.
tidy() { xargs -P "$(nproc)" -I SOURCE clang-tidy-22 --quiet SOURCE "$@"; }

# The static analyzer takes minutes on Google Test's macros and on the kernels' instances.
too_slow_to_analyze='\.hip$|_test\.cpp$|/gtest/'
no_analyzer='--checks=-clang-analyzer-*'

# tidy_database PRESET SOURCES
tidy_database() {
  sed -E "\#$too_slow_to_analyze#d" <<<"$2" | tidy -p "build/$1"
  sed -E "\#$too_slow_to_analyze#!d" <<<"$2" | tidy -p "build/$1" "$no_analyzer"
}

wavesim=$(sources_new_in wavesim)
amd=$(sources_new_in amd wavesim)
nvidia=$(sources_new_in nvidia-ci amd wavesim)
host=$(sources_new_in host nvidia-ci amd wavesim)

tidy_database wavesim "$wavesim"
tidy_database host "$host"
tidy_database amd "$amd"
tidy_database nvidia-ci "$(sed '/\.hip$/d' <<<"$nvidia")"

# Clang cannot read nvcc's command lines, so NVIDIA's own kernels get one of clang's.
# The toolkit is where CMake found it: the nvcc on the path may be a wrapper in another folder.
cuda=$(sed -n 's|^set(CMAKE_CUDA_COMPILER_TOOLKIT_ROOT "\(.*\)")$|\1|p' \
  build/nvidia-ci/CMakeFiles/*/CMakeCUDACompiler.cmake)
sed '/\.hip$/!d' <<<"$nvidia" | tidy "$no_analyzer" -- -x cuda -std=c++20 --cuda-path="$cuda" --cuda-device-only \
  --cuda-gpu-arch=sm_90a -nocudalib -Wno-unknown-cuda-version -DLACUNA_BACKEND_NVIDIA -I"$PWD/include" -I"$PWD/library" \
  -isystem "$cuda/include/cccl" -Xclang -target-sdk-version=12.0 # or it would launch CUB's kernels as CUDA 9 did
