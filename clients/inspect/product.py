"""What a product kernel's symbol says of it: the arguments of Config, in library/kernels/shared/config.hpp."""

import re
from dataclasses import dataclass

# In the order of the library's enums.
_CHIPS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx12")
_OPERANDS = ("f16", "bf16", "i8", "e4m3", "e5m2", "e4m3_e5m2", "e5m2_e4m3", "widened", "f32", "f64", "c32", "c64")
_ROUTES = ("automatic", "2:4", "CSR", "blocked-ELL", "dense")

_FULL_PRECISION_BYTES = {"f32": 4, "f64": 8, "c32": 8, "c64": 16}

_SYMBOL = re.compile(r"tiled_product<lacuna::Config<\(lacuna::Chip\)(\d+), \(lacuna::Family\)\d+, "
                     r"\(lacuna::Operands\)(\d+), (true|false), (\d+), (\d+), (\d+),[\d, ]+"
                     r"\(lacuna_route\)(\d+), (true|false)>")


@dataclass(frozen=True)
class Product:
    chip: str
    operands: str
    b_along_k: bool
    m: int
    n: int
    k: int
    route: str
    a_along_k: bool

    def __str__(self) -> str:
        layouts = f"{'' if self.a_along_k else 'A along M, '}B along {'K' if self.b_along_k else 'N'}"
        return f"{self.route} {self.operands} {self.m}x{self.n}x{self.k}, {layouts}"

    @property
    def multiplied_as(self) -> str:
        return "bf16" if self.operands == "widened" else self.operands

    @property
    def wide_bytes(self) -> int:
        """The load of a lane that fills 16 bytes of LDS, or that takes one element of full precision."""
        return 8 if self.operands == "widened" else _FULL_PRECISION_BYTES.get(self.operands, 16)

    @property
    def is_throughput_kernel(self) -> bool:
        """MI300's large tile in f16, whose main loop is held to targets."""
        return (self.chip, self.route, self.operands, self.m, self.n) == ("gfx942", "2:4", "f16", 256, 256)


def product_named(symbol: str) -> Product | None:
    if not (match := _SYMBOL.search(symbol)):
        return None
    chip, operands, b_along_k, m, n, k, route, a_along_k = match.groups()
    return Product(_CHIPS[int(chip)], _OPERANDS[int(operands)], b_along_k == "true", int(m), int(n), int(k),
                   _ROUTES[int(route)], a_along_k == "true")
