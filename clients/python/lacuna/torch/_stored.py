"""A layer's sparse weight in a file, which may store it fused with others or in pieces."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._files import WHOLE, File, TensorInfo
from .._layout import Layout, ceil_div
from .._matrix import SparseMatrix
from ._pieces import take_rows


def layout_of(info: TensorInfo) -> Layout:
    *batch, rows, cols = info.matrix_shape
    layout = Layout(info.format or "", rows, cols, info.block_size or 0, tuple(batch))
    return layout._replace(codes=info.codes or "", group_size=info.group_size or 0, zero_points=bool(info.zero_points))


def all_rows(info: TensorInfo) -> int:
    return math.prod(info.matrix_shape[:-1])


class StoredWeight:
    """One whole tensor."""

    def __init__(self, file: File, info: TensorInfo) -> None:
        self.file, self.info = file, info

    def read(self, rows: slice = WHOLE, cols: slice = WHOLE, *, dtype: Any, device: Any) -> SparseMatrix:
        matrix: SparseMatrix = self.file.load(self.info.name, rows=rows, cols=cols, dtype=dtype, device=device)
        return matrix


class GatheredWeight(StoredWeight):
    """Rows of one or more tensors of one format and width.

    `order` counts their rows one tensor after the other. With two axes it makes a batch, as of stacked experts.
    """

    def __init__(self, file: File, sources: Sequence[TensorInfo], order: Tensor) -> None:
        shape = *order.shape, sources[0].shape[-1]
        nbytes = sum(each.nbytes for each in sources) * order.numel() // sum(map(all_rows, sources))
        axes = tuple(range(len(shape)))
        super().__init__(
            file, dataclasses.replace(sources[0], shape=shape, axes=axes, matrix_shape=shape, nbytes=nbytes)
        )
        self._sources, self._order = sources, order

    def read(self, rows: slice = WHOLE, cols: slice = WHOLE, *, dtype: Any, device: Any) -> SparseMatrix:
        unit = layout_of(self.info).cuts[0]
        order = self._order[..., rows]
        parts: list[SparseMatrix] = []
        places, first, held = torch.empty_like(order), 0, 0
        for source in self._sources:
            own = (order >= first) & (order < first + all_rows(source))
            if len(wanted := order[own] - first):
                span = slice(0, None)
                if len(source.matrix_shape) == 2:
                    span = slice(int(wanted.min()) // unit * unit, ceil_div(int(wanted.max()) + 1, unit) * unit)
                places[own] = wanted - span.start + held
                parts.append(self.file.load(source.name, rows=span, cols=cols, dtype=dtype, device="cpu"))
                held += math.prod(parts[-1].shape[:-1])
            first += all_rows(source)
        if self.info.format != "blocked-ell":
            return take_rows(parts, places).to(device)
        gathered = take_rows([part.convert("csr") for part in parts], places)
        return gathered.convert("blocked-ell", block_size=self.info.block_size).to(device)
