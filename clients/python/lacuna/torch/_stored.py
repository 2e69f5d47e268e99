"""A layer's sparse weight in a file, which may store it fused with others or in pieces."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._files import WHOLE, File, TensorInfo
from .._formats import Layout, ceil_div
from .._matrix import SparseMatrix


class StoredWeight:
    """One whole tensor."""

    def __init__(self, file: File, info: TensorInfo) -> None:
        self.file, self.info = file, info

    def read(self, rows: slice = WHOLE, cols: slice = WHOLE, *, dtype: Any, device: Any) -> SparseMatrix:
        matrix: SparseMatrix = self.file.load(self.info.name, rows=rows, cols=cols, dtype=dtype, device=device)
        return matrix


class GatheredWeight(StoredWeight):
    """Rows of one or more tensors of one format and width. `order` counts their rows one tensor after the other."""

    def __init__(self, file: File, sources: Sequence[TensorInfo], order: Tensor) -> None:
        shape = len(order), sources[0].shape[1]
        nbytes = sum(each.nbytes for each in sources) * len(order) // sum(each.shape[0] for each in sources)
        super().__init__(file, dataclasses.replace(sources[0], shape=shape, matrix_shape=shape, nbytes=nbytes))
        self._sources, self._order = sources, order

    def read(self, rows: slice = WHOLE, cols: slice = WHOLE, *, dtype: Any, device: Any) -> SparseMatrix:
        format, block_size = self.info.format, self.info.block_size
        assert format is not None
        unit = Layout(format, 0, 0, block_size or 0).cuts[0]
        order = self._order[rows]
        parts: list[SparseMatrix] = []
        places, first = torch.empty_like(order), 0
        for source in self._sources:
            own = (order >= first) & (order < first + source.shape[0])
            if len(wanted := order[own] - first):
                span = slice(int(wanted.min()) // unit * unit, ceil_div(int(wanted.max()) + 1, unit) * unit)
                places[own] = wanted - span.start + sum(part.shape[0] for part in parts)
                parts.append(self.file.load(source.name, rows=span, cols=cols, dtype=dtype, device="cpu"))
            first += source.shape[0]
        if format == "2:4":
            arrays = [torch.cat(each)[places] for each in zip(*(part._arrays for part in parts), strict=True)]
            return SparseMatrix(parts[0]._layout._replace(rows=len(places)), arrays).to(device)
        return _csr_rows(parts, places).convert(format, block_size=block_size).to(device)


def _csr_rows(parts: Sequence[SparseMatrix], rows: Tensor) -> SparseMatrix:
    """These rows of the parts, which stand one above the other."""
    values, indices, offsets = zip(*(part.convert("csr")._arrays for part in parts), strict=True)
    lengths = torch.cat([each.long().diff() for each in offsets])
    ends, lengths = lengths.cumsum(0)[rows], lengths[rows]
    new_ends = lengths.cumsum(0)
    entries = (ends - new_ends).repeat_interleave(lengths) + torch.arange(int(new_ends[-1]), device="cpu")
    arrays = torch.cat(values)[entries], torch.cat(indices)[entries], torch.nn.functional.pad(new_ends, (1, 0))
    return SparseMatrix(Layout("csr", len(rows), parts[0].shape[1]), arrays)
