# shellcheck shell=bash
# The README's test command, the library's tests as a small and a large machine would run them, and the binary
# interface.
LACUNA_PRESET=host ./lacuna.sh test
for threads in 1 16; do
  OMP_NUM_THREADS=$threads build/host/bin/lacuna-test --gtest_brief=1
done
.ci/abi.sh check host
