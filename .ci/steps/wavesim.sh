# shellcheck shell=bash
# Every AMD kernel, run on the CPU against the reference.
./lacuna.sh wavesim
