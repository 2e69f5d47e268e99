"""Counts what delays a kernel's first load."""

import re
from collections import deque

from kernel import Instruction

_SCALAR_WAIT = re.compile(r"s_waitcnt .*lgkmcnt\(0\)|s_wait_kmcnt 0x0$")


def scalar_waits(code: list[Instruction], load_bytes: int) -> int | None:
    """The waits for scalar loads on the quickest way to a global load of at least that size; None if there is none.

    Each wait is a trip to memory, since the scalar cache is cold. One that has no load to wait for is not counted.
    """
    index_of = {instruction.address: index for index, instruction in enumerate(code)}
    pending = deque([(0, False, 0)])  # those with fewer waits come first
    seen = set()
    while pending:
        index, is_loading, waits = pending.popleft()
        if (index, is_loading) in seen or index == len(code):
            continue
        seen.add((index, is_loading))
        instruction = code[index]
        if instruction.is_load and instruction.access_bytes >= load_bytes:
            return waits
        if is_loading and _SCALAR_WAIT.match(instruction.text):
            pending.append((index + 1, False, waits + 1))
            continue
        if instruction.destination is not None:
            pending.appendleft((index_of[instruction.destination], is_loading, waits))
        if instruction.falls_through:
            pending.appendleft((index + 1, is_loading or instruction.text.startswith("s_load"), waits))
    return None
