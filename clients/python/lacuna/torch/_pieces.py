"""Takes matrices apart by rows and joins them, without expanding any. The rows of a batch's items follow each other."""

import bisect
import itertools
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .._layout import Layout
from .._matrix import SparseMatrix
from .._memory import dtype_name


def row_range(layout: Layout, arrays: Sequence[Tensor], start: int, stop: int) -> list[Tensor]:
    """The arrays of one matrix that has these rows. The format is any but blocked-ELL."""
    named = dict(zip(layout.array_names, arrays, strict=True))
    piece = {name: array.flatten(0, -2)[start:stop] for name, array in named.items() if array.ndim > 1}
    if "offsets" in named:
        for_each_row = (len(named["offsets"]) - 1) // (layout.batch_count * layout.rows)
        offsets = named["offsets"][start * for_each_row : stop * for_each_row + 1]
        first, last = int(offsets[0]), int(offsets[-1])
        piece = {name: array[first:last] for name, array in named.items()} | piece | {"offsets": offsets - first}
    return [piece[name] for name in named]


def joined(layout: Layout, pieces: Sequence[Sequence[Tensor]]) -> SparseMatrix:
    """The matrix or the batch of this layout that has the pieces' rows."""
    arrays = []
    for name, parts in zip(layout.array_names, zip(*pieces, strict=True), strict=True):
        if name == "offsets":
            offsets = nn.functional.pad(torch.cat([each.diff() for each in parts]).cumsum(0), (1, 0))
            arrays.append(offsets.int() if offsets[-1] < 2**31 else offsets)
        else:
            arrays.append(torch.cat(parts))
    return SparseMatrix(layout, reshaped(layout, arrays))


def reshaped(layout: Layout, arrays: Sequence[Tensor]) -> list[Tensor]:
    """The same rows, divided among the items as the layout says."""
    return [array.view(layout.of_rows(array.shape[-1])) if array.ndim > 1 else array for array in arrays]


def take_rows(parts: Sequence[SparseMatrix], order: Tensor) -> SparseMatrix:
    """These rows of the parts, which stand one above the other. An order with two axes makes a batch."""
    firsts = [0, *itertools.accumulate(part._layout.batch_count * part._layout.rows for part in parts)]
    rows = order.flatten()
    begins_run = (rows.diff(prepend=rows[:1]) != 1) | torch.isin(rows, rows.new_tensor(firsts))
    pieces = []
    for begin, end in itertools.pairwise([*begins_run.nonzero().flatten().tolist(), len(rows)]):
        index = bisect.bisect_right(firsts, int(rows[begin])) - 1
        start = int(rows[begin]) - firsts[index]
        pieces.append(row_range(parts[index]._layout, parts[index]._arrays, start, start + end - begin))
    layout = parts[0]._layout._replace(rows=order.shape[-1], batch=tuple(order.shape[:-1]))
    if layout.codes:  # the scales of some parts may be wider
        layout = layout._replace(dtype=dtype_name(parts[0].dtype))
    return joined(layout, pieces)
