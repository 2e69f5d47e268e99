"""Finds a product kernel's main loop."""

from control_flow import basic_blocks, successors_of
from kernel import Instruction


def _back_edges(successors: dict[int, list[int]]) -> list[tuple[int, int]]:
    """Each (latch, header). A jump to a lower address need not be one: the compiler moves blocks out of line."""
    entry = min(successors)
    path = {entry: iter(successors[entry])}
    seen = {entry}
    edges = []
    while path:
        block = next(reversed(path))
        successor = next(path[block], None)
        if successor is None:
            path.popitem()
        elif successor in path:
            edges.append((block, successor))
        elif successor not in seen:
            seen.add(successor)
            path[successor] = iter(successors[successor])
    return edges


def _loops(successors: dict[int, list[int]]) -> dict[int, set[int]]:
    """The blocks of each loop, by its header."""
    predecessors: dict[int, list[int]] = {block: [] for block in successors}
    for block, targets in successors.items():
        for target in targets:
            predecessors[target].append(block)
    loops: dict[int, set[int]] = {}
    for latch, header in _back_edges(successors):
        body = loops.setdefault(header, {header})
        pending = [latch]
        while pending:
            if (block := pending.pop()) not in body:
                body.add(block)
                pending += predecessors[block]
    return loops


def main_loop(code: list[Instruction]) -> list[Instruction]:
    """The loop with the fewest branches among those that both load and multiply; empty if there is none.

    The loop for the edges of a matrix multiplies too, but guards each load or takes single bytes. So does the
    epilogue, on the vector units. An inner loop that does not multiply serves an edge, and is left out.
    """
    blocks = basic_blocks(code)
    on_matrix_cores = any(instruction.is_matrix for instruction in code)
    found = []
    bodies = _loops(successors_of(blocks)).values()
    edges = [body for body in bodies if not any(each.multiplies for start in body for each in blocks[start])]
    for whole in bodies:
        body = whole.difference(*(edge for edge in edges if edge < whole))
        loop = [instruction for start in sorted(body) for instruction in blocks[start]]
        loads = [each.mnemonic for each in loop if each.is_load]
        if loads and any(each.is_matrix if on_matrix_cores else each.multiplies for each in loop):
            takes_bytes = any(load.endswith(("byte", "_u8")) for load in loads)
            found.append(((len(whole), takes_bytes), loop))
    return min(found, key=lambda each: each[0])[1] if found else []
