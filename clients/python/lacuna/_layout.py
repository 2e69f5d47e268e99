"""All that the arrays of a matrix leave unsaid."""

import math
from typing import Literal, NamedTuple

FormatName = Literal["2:4", "csr", "blocked-ell", "bitmap"]
Codes = Literal["int4", "int8", "e4m3"]

# Those that say where the values lie.
PATTERN_ARRAYS = {
    "2:4": ("positions",),
    "csr": ("indices", "offsets"),
    "blocked-ell": ("indices",),
    "bitmap": ("mask", "offsets"),
}


def ceil_div(count: int, unit: int) -> int:
    return -(-count // unit)


class Layout(NamedTuple):
    format: str
    rows: int
    cols: int
    block_size: int = 0
    batch: tuple[int, ...] = ()  # empty, or the number of matrices
    codes: str = ""  # empty unless the matrix is quantised
    group_size: int = 0  # 0 for a whole row
    zero_points: bool = False
    dtype: str = ""  # of the weights that codes stand for, if it is not the scales'; or of values that are absent
    has_values: bool = True  # those of a CSR matrix without any are all 1

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.batch, self.rows, self.cols)

    @property
    def batch_count(self) -> int:
        return self.batch[0] if self.batch else 1

    @property
    def is_compact(self) -> bool:
        return bool(self.codes) or self.format == "bitmap"

    @property
    def array_names(self) -> tuple[str, ...]:
        """In the order of the arrays, as a file names them."""
        quantization = ("scales", "zero_points")[: bool(self.codes) + self.zero_points]
        return (*["values"] * self.has_values, *PATTERN_ARRAYS[self.format], *quantization)

    @property
    def cuts(self) -> tuple[int, int]:
        """A shard's rows and columns begin at multiples of these."""
        if self.block_size:
            return self.block_size, self.block_size
        return 1, 1 if self.format == "csr" else math.lcm(8, self.group_size or 1)

    @property
    def transposed(self) -> "Layout":
        return self._replace(rows=self.cols, cols=self.rows)

    def without_values(self, dtype: str = "float32") -> "Layout":
        return self._replace(has_values=False, dtype=dtype)

    def of_rows(self, width: int) -> tuple[int, ...]:
        """The shape of an array with so many elements for each row."""
        return (*self.batch, self.rows, width)
