# shellcheck shell=bash
# The README's test command.
LACUNA_PRESET=host ./lacuna.sh test
