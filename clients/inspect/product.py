"""What a product kernel's symbol says of it: the arguments of Config, in library/kernels/structured/config.hpp."""

import re
from dataclasses import dataclass

# In the order of the library's enums.
_CHIPS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx12")
_OPERANDS = ("f16", "bf16", "i8", "e4m3", "e5m2", "e4m3_e5m2", "e5m2_e4m3", "widened")

_SYMBOL = re.compile(r"structured_product<lacuna::Config<\(lacuna::Chip\)(\d+), \(lacuna::Family\)\d+, "
                     r"\(lacuna::Operands\)(\d+), (true|false), (\d+), (\d+), (\d+),")


@dataclass(frozen=True)
class Product:
    chip: str
    operands: str
    b_along_k: bool
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"2:4 {self.operands} {self.m}x{self.n}x{self.k}, B along {'K' if self.b_along_k else 'N'}"

    @property
    def multiplied_as(self) -> str:
        return "bf16" if self.operands == "widened" else self.operands

    @property
    def wide_bytes(self) -> int:
        """The load of a lane that fills 16 bytes of LDS."""
        return 8 if self.operands == "widened" else 16

    @property
    def is_throughput_kernel(self) -> bool:
        """MI300's large tile in f16, whose main loop is held to targets."""
        return (self.chip, self.operands, self.m, self.n) == ("gfx942", "f16", 256, 256)


def product_named(symbol: str) -> Product | None:
    if not (match := _SYMBOL.search(symbol)):
        return None
    chip, operands, along_k, m, n, k = match.groups()
    return Product(_CHIPS[int(chip)], _OPERANDS[int(operands)], along_k == "true", int(m), int(n), int(k))
