"""Follows a main loop's loads from their issue to the wait that covers them. These are counts, not timings."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from kernel import Instruction

_TURNS = 6  # enough to fill a ring of four stages


@dataclass(frozen=True)
class Moment:
    """Just after one instruction."""

    instruction: Instruction
    in_flight: list[Instruction]
    covers: list[float]  # of each load that it awaited: the multiplies since its issue, as a share of one turn's


def _loads_allowed(instruction: Instruction) -> int | None:
    """How many a wait leaves in flight."""
    if wait := re.search(r"vmcnt\((\d+)\)", instruction.text):
        return int(wait[1])
    if wait := re.fullmatch(r"s_wait_loadcnt(_dscnt)? (\w+)", instruction.text):
        return int(wait[2], 0) >> (8 if wait[1] else 0)
    return None


def _steady_turn(loop: list[Instruction]) -> Iterator[Moment]:
    """Loads complete in order, and no main loop stores to global memory."""
    in_flight: deque[tuple[Instruction, int]] = deque()
    on_matrix_cores = any(instruction.is_matrix for instruction in loop)
    multiplies = [each.is_matrix if on_matrix_cores else each.multiplies for each in loop]
    per_turn, done = sum(multiplies), 0
    for turn in range(_TURNS):
        for instruction, counts in zip(loop, multiplies):
            done += counts
            covers = []
            if instruction.is_load:
                in_flight.append((instruction, done))
            elif (allowed := _loads_allowed(instruction)) is not None:
                covers = [(done - in_flight.popleft()[1]) / per_turn for _ in range(len(in_flight) - allowed)]
            if turn == _TURNS - 1:
                yield Moment(instruction, [load for load, _ in in_flight], covers)


def load_cover(loop: list[Instruction]) -> float:
    """The least share of a turn's multiplies that lies between a global load and the wait for it."""
    return min((cover for moment in _steady_turn(loop) for cover in moment.covers), default=0)


def drains_before_barrier(loop: list[Instruction]) -> bool:
    """Whether a barrier finds no load in flight, because the last was awaited within half a stage's multiplies.

    A loop of two stages may rightly await everything before its barrier, but only after multiplying a stage.
    """
    barriers = sum(instruction.is_barrier for instruction in loop)
    last_cover = 1.0
    for moment in 2 * list(_steady_turn(loop)):
        last_cover = moment.covers[-1] if moment.covers else last_cover
        # A turn may hold several stages, and a stage has one barrier or two.
        if moment.instruction.is_barrier and not moment.in_flight and last_cover * max(barriers / 2, 1) < 0.5:
            return True
    return False


def _registers(operands: str) -> list[str]:
    runs = re.findall(r"\b([av])(?:(\d+)|\[(\d+):(\d+)\])", operands)
    return [f"{file}{n}" for file, only, first, last in runs for n in range(int(only or first), int(only or last) + 1)]


def _loads_of_a(loop: list[Instruction]) -> set[Instruction]:
    """Those whose data reaches a matrix instruction as its first operand or as the positions."""
    origins: dict[str, set[Instruction]] = {}
    found: set[Instruction] = set()

    def origins_of(operands: list[str]) -> set[Instruction]:
        return {load for register in _registers(",".join(operands)) for load in origins.get(register, ())}

    for instruction in 2 * loop:
        for half in instruction.text.split("::"):  # RDNA issues two instructions as one
            result, *sources = half.split(",")
            if instruction.is_matrix:
                found |= origins_of(sources[::2])
            elif instruction.is_load:
                origins |= dict.fromkeys(_registers(result), {instruction})
            elif not instruction.text.startswith(("ds_write", "ds_store")):
                origins |= dict.fromkeys(_registers(result), origins_of(sources))
    return found


def _loads_of_bitmap_values(loop: list[Instruction]) -> set[Instruction]:
    """They reach the matrix instruction through LDS, but only their addresses depend on a count of bits."""
    counted: set[str] = set()
    found = set()
    for instruction in 2 * loop:
        for half in instruction.text.split("::"):
            result, *sources = half.split(",")
            depends = half.startswith("v_bcnt") or not counted.isdisjoint(_registers(",".join(sources)))
            if instruction.is_load and depends:
                found.add(instruction)
            if not instruction.text.startswith(("ds_write", "ds_store")):
                written = set(_registers(result))
                counted = counted | written if depends and not instruction.is_load else counted - written
    return found


def bytes_of_a_in_flight(loop: list[Instruction], is_bitmap: bool = False) -> int:
    """The fewest that a lane has asked for and not yet awaited, in a loop that loads A straight into registers.

    A bitmap asks for five chunks where its values could be. With half of its weights stored, they fill two.
    """
    of_a = _loads_of_bitmap_values(loop) if is_bitmap else _loads_of_a(loop)
    least = min(sum(load.access_bytes for load in moment.in_flight if load in of_a) for moment in _steady_turn(loop))
    return least * 2 // 5 if is_bitmap else least
