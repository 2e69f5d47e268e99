"""Counts the instructions with which a thread takes its accumulators to an f16 D, with a bias."""

import re
from typing import NamedTuple

from control_flow import basic_blocks, successors_of
from kernel import Instruction


class _Work(NamedTuple):
    """The elements that a path has added to, converted to f16 and stored, and the loads that it has made."""

    added: int = 0
    converted: int = 0
    stored: int = 0
    loads: int = 0


def _work_of(instruction: Instruction) -> _Work:
    text = instruction.text
    width = 2 if re.match("v_pk_|v_cvt_pk", text) else 1
    return _Work(added=width * len(re.findall(r"\bv_(?:pk_|dual_)?(?:(?:add|fma|fmac)_f32|fma_mix)", text)),
                 converted=width if re.match(r"v_cvt_(pk_)?f16_f32|v_fma_mix(lo|hi)_f16", text) else 0,
                 stored=instruction.access_bytes // 2 if instruction.is_store else 0,
                 loads=int(instruction.is_load))


def _in_order(successors: dict[int, list[int]], starts: list[int]) -> list[int]:
    """The blocks that can be reached, each before its successors unless the edge closes a loop."""
    finished: list[int] = []
    seen = set()
    path = [(-1, iter(starts))]
    while path:
        block = next(path[-1][1], None)
        if block is None:
            finished.append(path.pop()[0])
        elif block not in seen:
            seen.add(block)
            path.append((block, iter(successors[block])))
    return finished[-2::-1]


def epilogue_instructions(code: list[Instruction], elements: int) -> int | None:
    """From the last matrix instruction to the last store, on the shortest path that loads something, and adds to,
    converts and stores each of the thread's elements. None if every such path goes round a loop.

    Arguments decide the branches, so the path is known by its work. One for another type of D converts nothing to f16,
    one without a bias loads nothing, and one with more steps is longer. The count is a lower bound, since the path
    may take branches that no arguments would take together.
    """
    blocks = basic_blocks(code)
    successors = successors_of(blocks)
    last_matrix = {start: i for start, block in blocks.items() for i, each in enumerate(block) if each.is_matrix}
    successors = {start: [each for each in targets if each not in last_matrix] for start, targets in successors.items()}
    goal = _Work(elements, elements, elements, 1)
    arrivals: dict[int, dict[_Work, int]] = {start: {_Work(): 0} for start in last_matrix}
    lengths = []
    for start in _in_order(successors, list(last_matrix)):
        paths = arrivals.pop(start, {})
        done = 0
        for done, instruction in enumerate(blocks[start][last_matrix.get(start, -1) + 1:], 1):
            if any(step := _work_of(instruction)):
                paths = _shortest([(_Work(*(min(a + b, c) for a, b, c in zip(work, step, goal))), length)
                                   for work, length in paths.items()])
                if goal in paths:
                    lengths.append(paths.pop(goal) + done)
        for successor in successors[start]:
            arrivals[successor] = _shortest([*arrivals.get(successor, {}).items(),
                                             *((work, length + done) for work, length in paths.items())])
    return min(lengths, default=None)


def _shortest(paths: list[tuple[_Work, int]]) -> dict[_Work, int]:
    """A path that has stored an element before converting it serves another type, or a split of K."""
    return {work: length for work, length in sorted(paths, key=lambda path: -path[1]) if work.stored <= work.converted}
