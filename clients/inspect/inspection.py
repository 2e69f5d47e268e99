"""Applies to each kernel the rules that hold for it."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import checks
import targets
from binary import code_objects, read_kernels
from chips import CHIP_OF_TARGET
from kernel import Kernel
from llvm import Llvm
from loops import main_loop
from product import Product, product_named


@dataclass
class Inspection:
    kernel: Kernel
    product: Product | None
    faults: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        name = self.kernel.name.removeprefix("void ").replace("(anonymous namespace)::", "").replace("lacuna::", "")
        return str(self.product or name.rsplit("(", 1)[0])

    def add(self, counts: Iterable[targets.Count]) -> None:
        for count in counts:
            self.counts.append(count.text)
            if count.missed_limit:
                self.faults.append(f"{count.text}, but the target is {count.missed_limit}")


def inspect_kernel(kernel: Kernel, product: Product | None) -> Inspection:
    chip = CHIP_OF_TARGET[kernel.target]
    result = Inspection(kernel, product)
    result.faults += checks.resources(kernel, chip)
    result.faults += checks.barriers(kernel)
    result.faults += checks.matrix_instruction(kernel, chip, product)
    if (product and product.splits_k) or "product_by_" in kernel.name:
        result.faults += checks.split_fences(kernel, chip)
    if not product:
        return result
    if not (loop := main_loop(kernel.code)):
        result.faults.append("has no loop that both loads and multiplies")
        return result
    # SDDMM's tiles read their pattern first, and also have a loop that goes element by element.
    if product.family == "sample":
        return result
    # A lane that streams loads what it multiplies, however narrow.
    if not product.streams:
        result.faults += checks.wide_loads(kernel, product, loop)
    result.add(targets.of_product(kernel, chip, product, loop))
    return result


def large_tiles(inspections: list[Inspection]) -> list[tuple[Inspection, Product]]:
    """For each target with matrix cores and each layout of B, the 2:4 f16 kernel with the largest tile.

    `tiled` takes any strides, so it gives way to another family's tile of the same size.
    """
    candidates = [(each, product) for each in inspections if (product := each.product)
                  and (product.route, product.operands) == ("2:4", "f16") and CHIP_OF_TARGET[each.kernel.target].dense]
    candidates.sort(key=lambda pair: (pair[1].m * pair[1].n, pair[1].family != "tiled"))
    return list({(each.kernel.target, product.b_along_k): (each, product) for each, product in candidates}.values())


def count_large_tiles(inspections: list[Inspection], test_data: Path | None) -> None:
    for each, product in large_tiles(inspections):
        if loop := main_loop(each.kernel.code):
            each.add(targets.of_large_tile(each.kernel, CHIP_OF_TARGET[each.kernel.target], product, loop, test_data))


def inspect_kernels(kernels: Iterable[Kernel]) -> Iterator[Inspection]:
    for kernel in kernels:
        if kernel.name.startswith("void rocprim::"):
            continue
        product = product_named(kernel.name)
        # Each target holds the other chips' products too, with empty bodies.
        if not product or product.chip == CHIP_OF_TARGET[kernel.target].name:
            yield inspect_kernel(kernel, product)


def _inspect_object(llvm: Llvm, code_object: tuple[str, bytes]) -> list[Inspection]:
    return list(inspect_kernels(read_kernels(llvm, *code_object)))


def inspect_file(llvm: Llvm, path: Path) -> list[Inspection]:
    with ProcessPoolExecutor() as pool:
        parts = pool.map(partial(_inspect_object, llvm), code_objects(path.read_bytes()))
        return [each for part in parts for each in part]


def missing_kernels(inspections: list[Inspection], built_for: list[str]) -> Iterator[str]:
    """Without this, a library whose kernels were renamed or left out would pass."""
    for target in built_for:
        products = [each.product for each in inspections if each.product and each.kernel.target == target]
        if not products:
            yield f"{target}: found no product kernel"
        elif CHIP_OF_TARGET[target].dense:
            if sum(each.kernel.target == target for each, _ in large_tiles(inspections)) < 2:
                yield f"{target}: found no 2:4 f16 kernel for one layout of B"
            if not any(product.decodes for product in products):
                yield f"{target}: found no decoding kernel"
