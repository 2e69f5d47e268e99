"""Transposes that keep the graph of a torch matrix's values. A pattern is sorted once, whichever values it has."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from ._formats import FORMATS
from ._layout import ceil_div
from ._library import new_sparse
from ._matrix import SparseMatrix

Derived = TypeVar("Derived")


def _stamp(array: Tensor) -> object:
    """It changes with the array's elements."""
    if array.is_cpu and not array.untyped_storage().resizable():  # NumPy may write to it, which torch does not count
        return zlib.crc32(array.numpy())
    return array.data_ptr(), array.is_inference() or array._version


def _derived(a: SparseMatrix, derive: Callable[[SparseMatrix], Derived]) -> Derived:
    stamp = [_stamp(array) for array in a._pattern]
    found: tuple[Any, Derived] | None = a._derived.get(derive)
    if found is None or found[0] != stamp:
        with torch.inference_mode(False):  # or no later step could save the result for its backward pass
            found = a._derived[derive] = stamp, derive(a)
    return found[1]


class Columns(NamedTuple):
    """A CSR pattern by columns. The patterns of a batch follow each other."""

    rows: Tensor
    offsets: Tensor
    places: Tensor  # of its entries in the matrix's values


def _sort_entries(a: SparseMatrix) -> Columns:
    memory, batch = a._memory, () if a._has_one_pattern else a._layout.batch
    pattern = SparseMatrix(a._layout._replace(batch=batch).without_values(), a._pattern)
    places = memory.empty(a._pattern[0].shape, "int64")
    transposed = new_sparse("sparse_transpose", memory.handle(), pattern._sparse(), 0, places.data_ptr())
    _, (*_, rows, offsets) = FORMATS["csr"].copy_arrays(memory, transposed, batch)
    return Columns(rows, offsets, places[: len(rows)])


def by_columns(a: SparseMatrix) -> Columns:
    return _derived(a, _sort_entries)


def _sort_blocks(a: SparseMatrix) -> tuple[Tensor, Tensor]:
    """The indices of the transpose, and for each of its slots the one of `a` that has its block."""
    (indices,) = a._pattern
    if a._has_one_pattern:
        indices = indices.view(indices.shape[-2:])
    block_cols, device = ceil_div(a._layout.cols, a._layout.block_size), indices.device
    columns, slots = indices.flatten(-2).long().sort(stable=True)
    each = torch.arange(block_cols + 1, device=device).repeat(*indices.shape[:-2], 1)
    starts = torch.searchsorted(columns, each)[..., None]
    counts = starts.diff(dim=-2)
    ranks = torch.arange(int(counts.max()) if counts.numel() else 0, device=device)
    is_used = ranks < counts
    slots = slots.gather(-1, ((starts[..., :-1, :] + ranks) * is_used).flatten(-2)).view(is_used.shape)
    return torch.where(is_used, slots // max(indices.shape[-1], 1), -1).to(indices.dtype), slots


def _transposed_blocks(a: SparseMatrix) -> list[Tensor]:
    indices, slots = _derived(a, _sort_blocks)
    size, (block_rows, width) = a._layout.block_size, a._pattern[0].shape[-2:]
    items = a._layout.batch_count
    padded = torch.nn.functional.pad(a.values, (0, 0, 0, -a._layout.rows % size))
    item = torch.arange(items, device=slots.device)[:, None, None]
    blocks = padded.view(items, block_rows, size, width, size).transpose(2, 3).flatten(1, 2)[item, slots]
    values = blocks.permute(0, 1, 4, 2, 3).flatten(3, 4).flatten(1, 2)[:, : a._layout.cols]
    return [values.reshape(*a._layout.batch, *values.shape[1:]).contiguous(), indices]


def transposed(a: SparseMatrix) -> SparseMatrix:
    """Of CSR or blocked-ELL. Only the first for a pattern waits for a GPU."""
    layout = a._layout.transposed
    if a.format == "blocked-ell":
        return SparseMatrix(layout, _transposed_blocks(a))
    rows, offsets, places = by_columns(a)
    values = [] if a.values is None else [a.values.index_select(-1, places)]
    return SparseMatrix(layout, [*values, rows, offsets])


def _entry_coordinates(a: SparseMatrix) -> tuple[Tensor, Tensor]:
    rows, offsets, _ = by_columns(a)
    cols = torch.searchsorted(offsets, torch.arange(len(rows), device=rows.device), right=True) - 1
    return rows + cols // max(a._layout.cols, 1) * a._layout.rows, cols


def entry_coordinates(a: SparseMatrix) -> tuple[Tensor, Tensor]:
    """The row and the column of each entry of `by_columns`, counted on through the patterns of a batch."""
    return _derived(a, _entry_coordinates)
