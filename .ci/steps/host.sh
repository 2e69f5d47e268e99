# shellcheck shell=bash
# The README's test command, and the binary interface.
LACUNA_PRESET=host ./lacuna.sh test
.ci/abi.sh check host
