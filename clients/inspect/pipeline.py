"""How well a gfx9 main loop keeps the matrix unit fed. These are figures on paper, not timings."""

import re
from collections import deque

from kernel import Instruction
from llvm import Llvm

_ITERATIONS = 20


def matrix_busy_share(llvm: Llvm, target: str, loop: list[Instruction]) -> float:
    """The share of cycles in which llvm-mca has the matrix unit busy.

    It models one wave alone on a SIMD and memory of fixed latency, and knows nothing of LDS bandwidth or barriers.
    """
    report = llvm.run("llvm-mca", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", f"-iterations={_ITERATIONS}",
                      "-instruction-info=false", text="".join(instruction.text + "\n" for instruction in loop))
    (cycles,) = re.findall(r"Total Cycles: +(\d+)", report)
    (unit,) = re.findall(r"\[(\d+)\] +- HWXDL", report)
    (pressures,) = re.findall(r"Resource pressure per iteration:\n.*\n(.*)", report)
    return float(pressures.split()[int(unit)].replace("-", "0")) * _ITERATIONS / int(cycles)


def load_cover(loop: list[Instruction]) -> float:
    """The matrix instructions between a global load and the wait for it, as a share of one iteration's; the least
    over all loads.

    Accesses complete in order, and `s_waitcnt vmcnt(N)` waits until at most N are left.
    """
    in_flight: deque[tuple[Instruction, int]] = deque()
    covers: list[int] = []
    multiplied = 0
    for instruction in loop * 4:  # enough for a load that is issued three tiles ahead
        if instruction.is_matrix:
            multiplied += 1
        elif instruction.is_memory_access:
            in_flight.append((instruction, multiplied))
        elif wait := re.search(r"vmcnt\((\d+)\)", instruction.text):
            while len(in_flight) > int(wait[1]):
                access, issued_at = in_flight.popleft()
                if access.is_load:
                    covers.append(multiplied - issued_at)
    return min(covers, default=0) / sum(instruction.is_matrix for instruction in loop)
