"""Checks the compiled AMD kernels of a library, and prints the registers, LDS, occupancy and counts of each."""

import argparse
import sys
from pathlib import Path

from chips import CHIP_OF_TARGET
from inspection import Inspection, count_large_tiles, inspect_file, missing_kernels
from llvm import Llvm

_ROW = "{:8} {:60} {:>7} {:>5} {:>5} {:>7} {:>10}  {}"


def print_table(inspections: list[Inspection]) -> None:
    print(_ROW.format("target", "kernel", "threads", "VGPRs", "SGPRs", "LDS", "waves/SIMD", "").rstrip())
    for each in inspections:
        kernel = each.kernel
        waves = CHIP_OF_TARGET[kernel.target].resident_waves(kernel)
        print(_ROW.format(kernel.target, each.title, kernel.threads, kernel.vector_registers, kernel.scalar_registers,
                          kernel.lds_bytes, f"{waves:g}", "; ".join(each.counts)).rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="liblacuna.so, or one of its object files")
    parser.add_argument("--llvm", type=Path, required=True, help="the folder of llvm-objdump and its kin")
    parser.add_argument("--targets", nargs="+", required=True, choices=CHIP_OF_TARGET, help="those it was built for")
    parser.add_argument("--test-data", type=Path, help="the folder that holds amd/cu_model.py")
    options = parser.parse_args()

    inspections = sorted(inspect_file(Llvm(options.llvm), options.library), key=lambda each: each.kernel.target)
    count_large_tiles(inspections, options.test_data)
    print_table(inspections)

    faults = [f"{each.kernel.target} {each.title}: {fault}" for each in inspections for fault in each.faults]
    faults += missing_kernels(inspections, options.targets)
    for fault in faults:
        print("FAULT", fault)
    print(f"{len(inspections)} kernels checked, {len(faults)} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
