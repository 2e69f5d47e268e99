"""The paths through a kernel's code."""

import re

from kernel import Instruction

Blocks = dict[int, list[Instruction]]  # by their first address, in ascending order


def basic_blocks(code: list[Instruction]) -> Blocks:
    destinations = {instruction.destination for instruction in code}
    blocks: Blocks = {}
    block: list[Instruction] = []
    for instruction in code:
        if not block or instruction.address in destinations or block[-1].ends_block:
            block = blocks[instruction.address] = []
        block.append(instruction)
    return blocks


def successors_of(blocks: Blocks) -> dict[int, list[int]]:
    successors: dict[int, list[int]] = {}
    for start, following in zip(blocks, [*list(blocks)[1:], None]):
        last = blocks[start][-1]
        candidates = (last.destination, following if last.falls_through else None)
        successors[start] = [candidate for candidate in candidates if candidate is not None]
    return successors


def can_skip(code: list[Instruction], step: str, *, after: str, before: str) -> bool:
    """Whether some path leads from `after` to `before` without `step`. All three are patterns of instructions."""
    index_of = {instruction.address: index for index, instruction in enumerate(code)}
    starts = re.compile(after)
    pending = [index + 1 for index, instruction in enumerate(code) if starts.match(instruction.text)]
    seen = {len(code)}
    while pending:
        if (index := pending.pop()) in seen:
            continue
        seen.add(index)
        instruction = code[index]
        if re.match(before, instruction.text):
            return True
        if instruction.destination is not None:
            pending.append(index_of[instruction.destination])
        if instruction.falls_through and not re.match(step, instruction.text):
            pending.append(index + 1)
    return False
