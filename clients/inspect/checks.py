"""The rules that every compiled kernel obeys. Each yields the faults that it finds."""

from collections.abc import Iterator

from chips import Chip
from control_flow import can_skip
from kernel import Instruction, Kernel
from product import Product

_LOAD, _STORE, _ATOMIC = (rf"(global|flat|buffer)_{access}" for access in ("load", "store", "atomic"))
_BARRIER = "s_barrier(_signal|$)"


def resources(kernel: Kernel, chip: Chip) -> Iterator[str]:
    if kernel.vector_spills:
        yield f"spills {kernel.vector_spills} vector registers"
    if kernel.scalar_spills:
        yield f"spills {kernel.scalar_spills} scalar registers"
    if kernel.scratch_bytes:
        yield f"uses {kernel.scratch_bytes} bytes of scratch memory a lane"
    if kernel.lds_bytes > chip.block_lds_bytes:
        yield f"needs {kernel.lds_bytes} bytes of LDS, but a block may have {chip.block_lds_bytes}"


def barriers(kernel: Kernel) -> Iterator[str]:
    """wavesim sees a barrier that the source lacks, but not a wait that the compiler has dropped."""
    wait = r"s_waitcnt .*lgkmcnt\(0\)|s_wait_\w*dscnt 0x0$"
    if can_skip(kernel.code, (wait,), after="ds_(write|store)", before=_BARRIER):
        yield "a path leads from a store to LDS to a barrier without a wait"


def matrix_instruction(kernel: Kernel, chip: Chip, product: Product | None) -> Iterator[str]:
    found = {instruction.mnemonic for instruction in kernel.code if instruction.is_matrix}
    intended = {name} if product and (name := chip.instruction_for(product)) else set()
    if found != intended:
        yield f"its matrix instructions are {sorted(found)}, but should be {sorted(intended)}"


def wide_loads(kernel: Kernel, product: Product, loop: list[Instruction]) -> Iterator[str]:
    """Narrower loads may take a slot's index for each operand, or the positions: by rows, or in equal shares."""
    row_bytes = product.k // 8 if product.route == "2:4" else 0
    share_words = -(-product.m * row_bytes // (4 * kernel.threads))
    if product.family == "paced" and product.chip in ("gfx90a", "gfx1100"):
        share_words *= 2  # a thread that expands 16-bit values needs only half of each word that it loads
    narrow = [each.access_bytes for each in loop if each.is_load and each.access_bytes < product.wide_bytes]
    positions = [row_bytes] * -(-product.m // kernel.threads)
    indices = [[4], [4, 4]] if product.route == "blocked-ELL" else []
    if sum(narrow) > 4 * share_words and narrow not in (positions, *indices):
        yield f"the main loop has loads of {narrow} bytes, but a wide one is {product.wide_bytes}"


def split_fences(kernel: Kernel, chip: Chip) -> Iterator[str]:
    """Blocks store their sums, count their arrival with an atomic, and the last one loads the others' sums."""
    if not any("_atomic" in instruction.mnemonic for instruction in kernel.code):
        yield "has no atomic to count the splits"
    if can_skip(kernel.code, chip.release, after=_STORE, before=_ATOMIC):
        yield f"lacks a release: a path leads from a store to the counter without {', '.join(chip.release)}"
    # A release ends with the wait for the wave's own stores. One wave releases for all, so the others wait before that.
    if can_skip(kernel.code, (chip.release[-1], _BARRIER), after=_STORE, before=_ATOMIC):
        yield "a path leads from a store to the counter without a wait for it and then a barrier"
    if can_skip(kernel.code, chip.acquire, after=_ATOMIC, before=_LOAD):
        yield f"lacks an acquire: a path leads from the counter to a load without {', '.join(chip.acquire)}"
