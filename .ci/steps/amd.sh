# shellcheck shell=bash
# Builds and links against ROCm 7, for one target of each family of chips, and checks the compiled kernels. gfx1102
# stands for RDNA 3, since it has the fewest registers.
toolchain=build/toolchains/rocm-7
[[ -f $toolchain/toolchain.cmake ]] || .ci/toolchains/amd.sh $toolchain 7 22

read -ra cmake_args <<<"$LACUNA_CMAKE_ARGS"
configure() { cmake --preset amd -C $toolchain/toolchain.cmake "${cmake_args[@]}" "$@"; }

echo "-- a target that is not served is refused"
refusal=$(! configure -DGPU_TARGETS=gfx803 2>&1)
grep "gfx803, which Lacuna does not serve" <<<"$refusal"

configure -DGPU_TARGETS="gfx90a;gfx942;gfx950;gfx1102;gfx1201;gfx908;gfx1030;gfx1250"
cmake --build --preset amd
.ci/abi.sh check amd
cmake --build --preset amd --target inspect-test
cmake --build --preset amd --target inspect
ctest --preset amd --tests-regex '^sample-'
