"""What the benchmarks share: the sparse forms, and how a step is timed and checked."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import torch

# The arguments of sparsify.
FORMS: dict[str, dict[str, Any]] = {
    "2:4": {"format": "2:4"},
    "2:4-int8": {"format": "2:4", "bits": 8},
    "2:4-fp8": {"format": "2:4", "bits": "fp8"},
    "2:4-int4": {"format": "2:4", "bits": 4},
    "2:4-sym4": {"format": "2:4", "bits": 4, "zero_points": False},
    "50%": {"format": "50%"},
    "50%-int8": {"format": "50%", "bits": 8},
    "70%": {"format": "70%"},
    "6:8": {"format": "6:8"},
}
HELP = ", ".join(FORMS).replace("%", "%%")

Step = Callable[[], torch.Tensor]


def describe(device: str) -> str:
    name = torch.cuda.get_device_name() if device == "cuda" else "The CPU, without graphs"
    return f"{name}, PyTorch {torch.__version__}"


def captured(step: Step, device: str) -> Step:
    """Its result is overwritten by the next replay."""
    for _ in range(3):  # libraries set themselves up in their first calls, which no graph can hold
        step()
    if device != "cuda":
        return step
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = step()

    def replay() -> torch.Tensor:
        graph.replay()
        return result

    vars(replay)["step"] = step  # the graph has only the addresses of the tensors that it keeps alive
    return replay


def _seconds(step: Step, repeats: int, device: str) -> float:
    synchronize = torch.get_device_module(device).synchronize
    synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        step()
    synchronize()
    return (time.perf_counter() - start) / repeats


class Times:
    """Times the steps in turn, round after round, so that a drift of the clocks meets all alike."""

    def __init__(
        self, steps: Mapping[str, Step], rounds: int, repeats: int, device: str, overhead: Step | None = None
    ) -> None:
        for step in steps.values():
            _seconds(step, 3, device)
        self._rounds = []
        for _ in range(rounds):
            less = _seconds(overhead, repeats, device) if overhead else 0
            self._rounds.append({name: _seconds(step, repeats, device) - less for name, step in steps.items()})

    def median(self, name: str) -> float:
        """In seconds."""
        return statistics.median(each[name] for each in self._rounds)

    def speed_up(self) -> str:
        """That of "sparse" over the faster of "dense" and "twin", with its quartiles."""
        peer = min(("dense", "twin"), key=self.median)
        low, _, high = statistics.quantiles([each[peer] / each["sparse"] for each in self._rounds], n=4)
        return f"{self.median(peer) / self.median('sparse'):8.2f}x ({low:.2f}-{high:.2f})"


def report(label: str, steps: Mapping[str, Step], times: Times, unit: float, exact: torch.Tensor) -> bool:
    """Prints one row, with times in units of so many seconds, and tells whether the sparse result is right."""
    error, twins_error = (float((steps[name]().float() - exact).norm() / exact.norm()) for name in ("sparse", "twin"))
    medians = "".join(f"{times.median(name) / unit:9.3f}" for name in steps)
    print(f"{label}{medians}{times.speed_up()}{error:9.4f}{twins_error:9.4f}", flush=True)
    return error <= 1.5 * twins_error


def conclude(verdicts: list[bool]) -> int:
    print("Verified" if all(verdicts) else "WRONG: a sparse result is further from the exact one than bf16 explains")
    return 0 if all(verdicts) else 1
