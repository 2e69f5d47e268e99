"""Each sparse format, described once. Its arrays have the names, order and shapes that they have in a file."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from . import _structs
from ._library import Owner, call, new_sparse
from ._memory import Array, Memory, Strided
from ._structs import INDEX_TYPE_NAMES, INDEX_TYPES, TYPE_NAMES, Struct, choose, type_code

FormatName = Literal["2:4", "csr", "blocked-ell"]


class Layout(NamedTuple):
    """All that the arrays of a matrix leave unsaid."""

    format: str
    rows: int
    cols: int
    block_size: int = 0
    batch: tuple[int, ...] = ()  # empty, or the number of matrices

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.batch, self.rows, self.cols)

    @property
    def batch_count(self) -> int:
        return self.batch[0] if self.batch else 1


def ceil_div(count: int, unit: int) -> int:
    return -(-count // unit)


def _copy(memory: Memory, pointer: int | None, shape: Sequence[int], dtype: str) -> Array:
    array = memory.empty(shape, dtype)
    call("copy", memory.handle(), packed_view(memory, array, "").pointer, pointer, array.nbytes)
    return array


def packed_view(memory: Memory, array: Array, name: str) -> Strided:
    strided = memory.strided(array)
    if strided is None or not (array.flags.c_contiguous if memory.device is None else array.is_contiguous()):
        raise ValueError(f"{name} must be contiguous")
    return strided


def _require(array: Strided, name: str, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"{name} has the shape {array.shape}, but must have {shape}")


def _index_type(array: Strided, name: str) -> int:
    return choose(INDEX_TYPES, array.dtype, f"the dtype of {name}")


class Format(ABC):
    name: ClassVar[FormatName]
    code: ClassVar[int]
    array_names: ClassVar[tuple[str, ...]]
    suffix: ClassVar[str]  # of its calls

    @abstractmethod
    def _describe(self, layout: Layout, arrays: Sequence[Strided]) -> Struct:
        """Checks the arrays' shapes, which the library cannot see."""

    @abstractmethod
    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        """Those of a matrix that the library has made."""

    @abstractmethod
    def cuts(self, block_size: int) -> tuple[int, int]:
        """A shard's rows and columns begin at multiples of these."""

    def describe(self, memory: Memory, layout: Layout, arrays: Sequence[Array]) -> Struct:
        views = [packed_view(memory, array, name) for name, array in zip(self.array_names, arrays, strict=True)]
        struct = self._describe(layout, views)
        struct.type = type_code(views[0].dtype, "the matrix's dtype")
        struct.rows, struct.cols, struct.batch_count = layout.rows, layout.cols, layout.batch_count
        for name, view in zip(self.array_names, views, strict=True):
            setattr(struct, name, view.pointer)
        return struct

    def wrap(self, memory: Memory, handle: ctypes.c_void_p, layout: Layout, arrays: Sequence[Array]) -> Owner:
        """It holds the arrays' addresses, and does not keep them alive."""
        return new_sparse(f"sparse_wrap_{self.suffix}", handle, self.describe(memory, layout, arrays))


class Structured(Format):
    name = "2:4"
    code = 1
    array_names = ("values", "positions")
    suffix = "2_4"

    @staticmethod
    def _widths(cols: int) -> tuple[int, int]:
        return 2 * ceil_div(cols, 4), ceil_div(cols, 8)

    def empty_arrays(self, memory: Memory, layout: Layout, dtype: str) -> list[Array]:
        values, positions = ((*layout.batch, layout.rows, width) for width in self._widths(layout.cols))
        return [memory.empty(values, dtype), memory.empty(positions, "uint8")]

    def _describe(self, layout: Layout, arrays: Sequence[Strided]) -> Struct:
        values, positions = self._widths(layout.cols)
        _require(arrays[0], "values", (*layout.batch, layout.rows, values))
        _require(arrays[1], "positions", (*layout.batch, layout.rows, positions))
        choose({"uint8": None}, arrays[1].dtype, "the dtype of positions")
        return _structs.Structured(
            values_row_stride=values,
            values_batch_stride=layout.rows * values,
            positions_row_stride=positions,
            positions_batch_stride=layout.rows * positions,
        )

    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        stored = _structs.Structured()
        call("sparse_get_2_4", sparse, stored)
        padded = (
            _copy(memory, stored.values, (*batch, stored.rows, stored.values_row_stride), TYPE_NAMES[stored.type]),
            _copy(memory, stored.positions, (*batch, stored.rows, stored.positions_row_stride), "uint8"),
        )
        arrays = [memory.packed(each[..., :n]) for each, n in zip(padded, self._widths(stored.cols), strict=True)]
        return Layout(self.name, stored.rows, stored.cols, 0, batch), arrays

    def cuts(self, block_size: int) -> tuple[int, int]:
        return 1, 8


class Csr(Format):
    """A batch is stacked as one tall matrix."""

    name = "csr"
    code = 2
    array_names = ("values", "indices", "offsets")
    suffix = "csr"

    def _describe(self, layout: Layout, arrays: Sequence[Strided]) -> Struct:
        values, indices, offsets = arrays
        entries = values.shape[0] if values.shape else 0
        _require(values, "values", (entries,))
        _require(indices, "indices", (entries,))
        _require(offsets, "offsets", (layout.batch_count * layout.rows + 1,))
        return _structs.Csr(
            entries=entries,
            index_type=_index_type(indices, "indices"),
            offset_type=_index_type(offsets, "offsets"),
            offsets_batch_stride=layout.rows,
        )

    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        stored = _structs.Csr()
        call("sparse_get_csr", sparse, stored)
        return Layout(self.name, stored.rows, stored.cols, 0, batch), [
            _copy(memory, stored.values, (stored.entries,), TYPE_NAMES[stored.type]),
            _copy(memory, stored.indices, (stored.entries,), INDEX_TYPE_NAMES[stored.index_type]),
            _copy(
                memory, stored.offsets, (stored.batch_count * stored.rows + 1,), INDEX_TYPE_NAMES[stored.offset_type]
            ),
        ]

    def cuts(self, block_size: int) -> tuple[int, int]:
        return 1, 1


class BlockedEll(Format):
    name = "blocked-ell"
    code = 3
    array_names = ("values", "indices")
    suffix = "blocked_ell"

    @staticmethod
    def _shapes(layout: Layout, width: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        size = layout.block_size
        return (*layout.batch, layout.rows, width * size), (*layout.batch, ceil_div(layout.rows, size), width)

    def _describe(self, layout: Layout, arrays: Sequence[Strided]) -> Struct:
        if layout.block_size < 1:
            raise ValueError(f"block_size is {layout.block_size}, but blocked-ELL needs a positive one")
        width = arrays[1].shape[-1] if arrays[1].shape else 0
        values, indices = self._shapes(layout, width)
        _require(arrays[0], "values", values)
        _require(arrays[1], "indices", indices)
        return _structs.BlockedEll(
            block_size=layout.block_size,
            width=width,
            index_type=_index_type(arrays[1], "indices"),
            values_batch_stride=values[-2] * values[-1],
            indices_batch_stride=indices[-2] * indices[-1],
        )

    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        stored = _structs.BlockedEll()
        call("sparse_get_blocked_ell", sparse, stored)
        layout = Layout(self.name, stored.rows, stored.cols, stored.block_size, batch)
        values, indices = self._shapes(layout, stored.width)
        return layout, [
            _copy(memory, stored.values, values, TYPE_NAMES[stored.type]),
            _copy(memory, stored.indices, indices, INDEX_TYPE_NAMES[stored.index_type]),
        ]

    def cuts(self, block_size: int) -> tuple[int, int]:
        return block_size, block_size


STRUCTURED = Structured()
FORMATS: dict[str, Format] = {each.name: each for each in (STRUCTURED, Csr(), BlockedEll())}
FORMAT_OF_CODE = {each.code: each for each in FORMATS.values()}


def conversion_to(
    format: str, prune: str | None, sparsity: float | None, by_row: bool, block_size: int | None
) -> _structs.Conversion:
    if format == "2:4" and (sparsity is not None or block_size is not None):
        raise ValueError("2:4 takes no sparsity or block_size: choose its rule with prune")
    return _structs.Conversion(
        format=choose(FORMATS, format, "format").code,
        prune=choose(_structs.PRUNE_RULES, prune, "prune"),
        block_size=block_size or 0,
        sparsity=sparsity or 0,
        sparsity_by_row=by_row,
    )
