"""Runs the model of a CDNA compute unit that the test data holds as amd/cu_model.py."""

import runpy
from pathlib import Path

from chips import SIMDS, Chip
from kernel import Kernel


def busy_shares(test_data: Path, kernel: Kernel, chip: Chip) -> list[float]:
    """The share of cycles in which the matrix units are busy, at the model's lower and higher latency of loads."""
    model = runpy.run_path(str(test_data / "amd/cu_model.py"))
    listing = "".join(f" {instruction.text} // {instruction.address:012X}:\n" for instruction in kernel.code)
    loop = [model["decode"](text, model["CHIPS"][chip.name]) for text in model["main_loop"](listing)]
    if not loop:
        return [0, 0]
    waves = kernel.threads // chip.lanes
    blocks = round(chip.resident_waves(kernel) * SIMDS) // waves
    return [model["ComputeUnit"](loop, waves, blocks, latency).busy() for latency in model["LOAD_LATENCIES"]]
