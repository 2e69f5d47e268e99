"""What a product kernel's symbol says of it: the arguments of Config, in library/kernels/shared/instances.hpp."""

import re
from dataclasses import dataclass
from pathlib import Path


def _enumerators(header: str, name: str) -> list[str]:
    """A symbol holds only an enumerator's number."""
    text = (Path(__file__).parents[2] / "library/arch" / header).read_text()
    return re.findall(r"\w+", re.findall(rf"enum class {name} .*?{{(.*?)}}", text, re.DOTALL)[0])


_CHIPS = _enumerators("chips.hpp", "Chip")
_OPERANDS = _enumerators("operands.hpp", "Operands")
_ROUTES = {1: "2:4", 3: "blocked-ELL", 4: "dense", 5: "bitmap"}  # the public header fixes these numbers

_FULL_PRECISION_BYTES = {"f32": 4, "f64": 8, "c32": 8, "c64": 16}

_SYMBOL = re.compile(r"<lacuna::Config<lacuna::(\w+)::\w+, \(lacuna::Chip\)(\d+), \(lacuna::Operands\)(\d+), "
                     r"\(lacuna_route\)(\d+), (true|false), (true|false), ([\d, ]+)")


@dataclass(frozen=True)
class Product:
    family: str
    chip: str
    operands: str
    route: str
    a_along_k: bool
    b_along_k: bool
    m: int
    n: int
    k: int
    waves_m: int
    stages: int
    blocks: int  # that are meant to share a compute unit

    def __str__(self) -> str:
        layouts = f"{'' if self.a_along_k else 'A along M, '}B along {'K' if self.b_along_k else 'N'}"
        return f"{self.family} {self.route} {self.operands} {self.m}x{self.n}x{self.k}, {layouts}"

    @property
    def multiplied_as(self) -> str:
        if self.family == "decoding":
            return self.operands.rpartition("_")[2]
        return "bf16" if self.operands == "widened" else self.operands

    @property
    def value_bits(self) -> int:
        """Of a kernel for compact matrices."""
        return {"i4": 4, "i8": 8, "e4m3": 8}.get(self.operands.partition("_")[0], 16)

    @property
    def wide_bytes(self) -> int:
        """The load of a lane that fills 16 bytes of LDS, or that takes one element of full precision."""
        return 8 if self.operands == "widened" else _FULL_PRECISION_BYTES.get(self.operands, 16)

    @property
    def streams(self) -> bool:
        """Whether each lane loads the part of A that it multiplies."""
        return self.family in ("stream", "decoding")

    @property
    def splits_k(self) -> bool:
        return self.family not in ("paced", "sample")

    @property
    def decodes(self) -> bool:
        return self.streams and self.n <= 16


def product_named(symbol: str) -> Product | None:
    if not (match := _SYMBOL.search(symbol)):
        return None
    family, chip, operands, route, a_along_k, b_along_k, numbers = match.groups()
    m, n, k, waves_m, _waves_n, _waves_k, stages, blocks, *_ = map(int, re.findall(r"\d+", numbers))
    return Product(family, _CHIPS[int(chip)], _OPERANDS[int(operands)], _ROUTES[int(route)], a_along_k == "true",
                   b_along_k == "true", m, n, k, waves_m, stages, blocks)
