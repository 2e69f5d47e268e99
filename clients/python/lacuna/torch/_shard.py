"""One rank's part of a layer."""

import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from torch import Tensor, nn

from .._layout import Layout, ceil_div
from .._matrix import SparseMatrix
from . import _ops
from ._linear import SparseLinear
from ._stored import StoredWeight, layout_of

Split = Literal["rows", "columns"]


def share(extent: int, rank: int, ranks: int) -> range:
    """A rank's part, as torch.chunk and DTensor cut it."""
    size = ceil_div(extent, ranks)
    return range(extent)[rank * size : (rank + 1) * size]


class Part(NamedTuple):
    """A format cannot be cut everywhere, so the matrix may reach past the rank's share by a margin on either side."""

    matrix: SparseMatrix
    margins: tuple[int, int]


def cut(
    read: Callable[[slice, slice], SparseMatrix],
    layout: Layout,
    split: Split,
    rank: int,
    ranks: int,
) -> Part:
    """Reads the least rows and columns that hold a rank's share."""
    if split not in ("rows", "columns"):
        raise ValueError(f"split is {split!r}, but must be 'rows' or 'columns'")
    axis, shape = int(split == "columns"), (layout.rows, layout.cols)
    if not share(shape[axis], ranks - 1, ranks):
        raise ValueError(f"{shape[axis]} {split} leave none for the last of {ranks} ranks")
    own, unit = share(shape[axis], rank, ranks), layout.cuts[axis]
    held = slice(own.start // unit * unit, min(ceil_div(own.stop, unit) * unit, shape[axis]))
    matrix = read(slice(None), held) if axis else read(held, slice(None))
    return Part(matrix, (own.start - held.start, held.stop - own.stop))


def read_part(stored: StoredWeight, split: Split, rank: int, ranks: int, dtype: Any, device: Any) -> Part:
    return cut(functools.partial(stored.read, dtype=dtype, device=device), layout_of(stored.info), split, rank, ranks)


class SparseShard(SparseLinear):
    """Multiplies by one rank's rows or columns, and communicates nothing. Its features are the rank's own."""

    _hf_quantized_needs_local_tp = True  # transformers then passes it plain tensors

    split: Split = "rows"
    margins = (0, 0)

    def hold(self, part: Part, split: Split) -> None:
        self.weight.hold(part.matrix)
        self.weight.is_part = True
        self.split, self.margins = split, part.margins
        self.out_features, self.in_features = part.matrix.shape
        if split == "rows":
            self.out_features -= sum(part.margins)
        else:
            self.in_features -= sum(part.margins)

    def product(self, x: Tensor, bias: Tensor | None) -> Tensor:
        before, after = self.margins
        if not (before or after):
            return _ops.linear(x, self.weight.arrays, bias, self.weight.layout)
        if self.split == "columns":
            return _ops.linear(nn.functional.pad(x, self.margins), self.weight.arrays, bias, self.weight.layout)
        bias = None if bias is None else nn.functional.pad(bias, self.margins)
        y = _ops.linear(x, self.weight.arrays, bias, self.weight.layout)
        return y[..., before : before + self.out_features].contiguous()

    def forward(self, input: Tensor) -> Tensor:
        return self.product(input, self.bias)
