"""Each sparse format, described once. Its arrays have the names, order and shapes that they have in a file."""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from . import _structs
from ._layout import FormatName as FormatName
from ._layout import Layout as Layout
from ._layout import ceil_div as ceil_div
from ._library import Owner, call, new_sparse
from ._memory import Array, Memory, Strided, dtype_name
from ._structs import CODE_NAMES, CODES, INDEX_TYPE_NAMES, INDEX_TYPES, TYPE_NAMES, Struct, choose, type_code

Views = Mapping[str, Strided]

_SEGMENT = 256  # LACUNA_BITMAP_SEGMENT
# The package makes the first of each. As bytes, FP8 codes need no ml_dtypes, and a cast of a module leaves them alone.
_CODE_DTYPES = {"int4": ("uint8", "int8"), "int8": ("int8",), "e4m3": ("uint8", "float8_e4m3fn")}


def weight_dtype(layout: Layout, arrays: Sequence[Array]) -> str:
    return layout.dtype or dtype_name(arrays[layout.array_names.index("scales") if layout.codes else 0].dtype)


def _fill(memory: Memory, array: Array, pointer: int | None) -> Array:
    call("copy", memory.handle(), packed_view(memory, array, "").pointer, pointer, array.nbytes)
    return array


def _copy(memory: Memory, pointer: int | None, shape: Sequence[int], dtype: str) -> Array:
    return _fill(memory, memory.empty(shape, dtype), pointer)


def packed_view(memory: Memory, array: Array, name: str) -> Strided:
    strided = memory.strided(array)
    if strided is None or not (array.flags.c_contiguous if memory.device is None else array.is_contiguous()):
        raise ValueError(f"{name} must be contiguous")
    return strided


def _require(arrays: Views, name: str, shape: tuple[int, ...], dtypes: Sequence[str] = ()) -> None:
    if arrays[name].shape != shape:
        raise ValueError(f"{name} has the shape {arrays[name].shape}, but must have {shape}")
    if dtypes:
        choose(dict.fromkeys(dtypes), arrays[name].dtype, f"the dtype of {name}")


def _index_type(arrays: Views, name: str) -> int:
    return choose(INDEX_TYPES, arrays[name].dtype, f"the dtype of {name}")


def _pattern_stride(arrays: Views, name: str, shape: tuple[int, ...], dtypes: Sequence[str] = ()) -> int:
    """The items of a batch share a pattern that has no axis for them."""
    is_shared = len(arrays[name].shape) == 2
    _require(arrays, name, shape[-2:] if is_shared else shape, dtypes)
    return 0 if is_shared and len(shape) > 2 else shape[-2] * shape[-1]


def _last_extent(array: Strided) -> int:
    return array.shape[-1] if array.shape else 0


class Format(ABC):
    name: ClassVar[FormatName]
    code: ClassVar[int]
    suffix: ClassVar[str]  # of its calls

    @abstractmethod
    def _describe(self, layout: Layout, arrays: Views) -> Struct:
        """Checks the arrays' shapes, which the library cannot see."""

    @abstractmethod
    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        """Those of a matrix that the library has made."""

    def describe(self, memory: Memory, layout: Layout, arrays: Sequence[Array]) -> Struct:
        views = {name: packed_view(memory, array, name) for name, array in zip(layout.array_names, arrays, strict=True)}
        struct = self._describe(layout, views)
        struct.type = type_code(weight_dtype(layout, arrays), "the matrix's dtype")
        struct.rows, struct.cols, struct.batch_count = layout.rows, layout.cols, layout.batch_count
        for name, view in views.items():
            setattr(struct, "pattern" if layout.is_compact and name in ("positions", "mask") else name, view.pointer)
        return struct

    def wrap(self, memory: Memory, handle: ctypes.c_void_p, layout: Layout, arrays: Sequence[Array]) -> Owner:
        """It holds the arrays' addresses, and does not keep them alive."""
        format = COMPACT if layout.is_compact else self
        return new_sparse(f"sparse_wrap_{format.suffix}", handle, format.describe(memory, layout, arrays))


class Structured(Format):
    name = "2:4"
    code = 1
    suffix = "2_4"

    @staticmethod
    def _widths(cols: int) -> tuple[int, int]:
        return 2 * ceil_div(cols, 4), ceil_div(cols, 8)

    def empty_arrays(self, memory: Memory, layout: Layout, dtype: str) -> list[Array]:
        values, positions = map(layout.of_rows, self._widths(layout.cols))
        return [memory.empty(values, dtype), memory.empty(positions, "uint8")]

    def _describe(self, layout: Layout, arrays: Views) -> Struct:
        values, positions = self._widths(layout.cols)
        _require(arrays, "values", layout.of_rows(values))
        return _structs.Structured(
            values_row_stride=values,
            values_batch_stride=layout.rows * values,
            positions_row_stride=positions,
            positions_batch_stride=_pattern_stride(arrays, "positions", layout.of_rows(positions), ["uint8"]),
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


class Csr(Format):
    """A batch is stacked as one tall matrix, or has one pattern and a row of values for each item."""

    name = "csr"
    code = 2
    suffix = "csr"

    def _describe(self, layout: Layout, arrays: Views) -> Struct:
        entries = _last_extent(arrays["indices"])
        is_shared = layout.has_values and len(arrays["values"].shape) == 2
        if layout.has_values:
            _require(arrays, "values", (*layout.batch, entries) if is_shared else (entries,))
        _require(arrays, "indices", (entries,))
        _require(arrays, "offsets", ((1 if is_shared else layout.batch_count) * layout.rows + 1,))
        return _structs.Csr(
            entries=entries,
            index_type=_index_type(arrays, "indices"),
            offset_type=_index_type(arrays, "offsets"),
            offsets_batch_stride=0 if is_shared else layout.rows,
            values_batch_stride=entries if is_shared else 0,
        )

    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        stored = _structs.Csr()
        call("sparse_get_csr", sparse, stored)
        layout, dtype = Layout(self.name, stored.rows, stored.cols, 0, batch), TYPE_NAMES[stored.type]
        if stored.entries and not stored.values:
            layout = layout.without_values(dtype)
        return layout, [
            *([_copy(memory, stored.values, (stored.entries,), dtype)] if layout.has_values else []),
            _copy(memory, stored.indices, (stored.entries,), INDEX_TYPE_NAMES[stored.index_type]),
            _copy(
                memory, stored.offsets, (stored.batch_count * stored.rows + 1,), INDEX_TYPE_NAMES[stored.offset_type]
            ),
        ]


class BlockedEll(Format):
    name = "blocked-ell"
    code = 3
    suffix = "blocked_ell"

    @staticmethod
    def _shapes(layout: Layout, width: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        size = layout.block_size
        return layout.of_rows(width * size), (*layout.batch, ceil_div(layout.rows, size), width)

    def _describe(self, layout: Layout, arrays: Views) -> Struct:
        if layout.block_size < 1:
            raise ValueError(f"block_size is {layout.block_size}, but blocked-ELL needs a positive one")
        width = _last_extent(arrays["indices"])
        values, indices = self._shapes(layout, width)
        _require(arrays, "values", values)
        return _structs.BlockedEll(
            block_size=layout.block_size,
            width=width,
            index_type=_index_type(arrays, "indices"),
            values_batch_stride=values[-2] * values[-1],
            indices_batch_stride=_pattern_stride(arrays, "indices", indices),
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


class Compact(Format):
    """Bitmaps. The library describes quantised 2:4 in the same way."""

    name = "bitmap"
    code = 4
    suffix = "compact"

    @staticmethod
    def _shapes(layout: Layout, entries: int) -> dict[str, tuple[int, ...]]:
        stored = ceil_div(layout.cols, 4) * (1 if layout.codes == "int4" else 2)
        pattern = layout.of_rows(ceil_div(layout.cols, 8))
        groups = layout.of_rows(ceil_div(layout.cols, layout.group_size) if layout.group_size else 1)
        return {
            "values": (entries,) if layout.format == "bitmap" else layout.of_rows(stored),
            "positions": pattern,
            "mask": pattern,
            "offsets": (layout.batch_count * layout.rows * ceil_div(layout.cols, _SEGMENT) + 1,),
            "scales": groups,
            "zero_points": groups,
        }

    @staticmethod
    def _dtypes(layout: Layout) -> dict[str, tuple[str, ...]]:
        fixed = {"positions": ("uint8",), "mask": ("uint8",), "zero_points": ("int8",)}
        return {**fixed, "values": _CODE_DTYPES.get(layout.codes, ())}

    def _describe(self, layout: Layout, arrays: Views) -> Struct:
        is_bitmap = layout.format == "bitmap"
        entries = _last_extent(arrays["values"]) if is_bitmap else 0
        shapes, dtypes = self._shapes(layout, entries), self._dtypes(layout)
        for name in arrays:
            _require(arrays, name, shapes[name], dtypes.get(name, ()))
        return _structs.Compact(
            format=FORMATS[layout.format].code,
            codes=CODES.get(layout.codes, 0),
            scale_type=type_code(arrays["scales" if layout.codes else "values"].dtype, "the matrix's dtype"),
            offset_type=_index_type(arrays, "offsets") if is_bitmap else INDEX_TYPES["int32"],
            group_size=layout.group_size,
            entries=entries,
        )

    def empty_arrays(
        self, memory: Memory, stored: _structs.Compact, batch: tuple[int, ...], zero_points: bool
    ) -> tuple[Layout, list[Array]]:
        layout = Layout(FORMAT_OF_CODE[stored.format].name, stored.rows, stored.cols, 0, batch)
        if stored.codes:
            layout = layout._replace(
                codes=CODE_NAMES[stored.codes],
                group_size=stored.group_size,
                zero_points=zero_points,
                dtype="" if stored.scale_type == stored.type else TYPE_NAMES[stored.type],
            )
        dtypes = {
            "values": TYPE_NAMES[stored.type],
            "offsets": INDEX_TYPE_NAMES.get(stored.offset_type, ""),
            "scales": TYPE_NAMES.get(stored.scale_type, ""),
            **{name: choices[0] for name, choices in self._dtypes(layout).items() if choices},
        }
        shapes = self._shapes(layout, stored.entries)
        return layout, [memory.empty(shapes[name], dtypes[name]) for name in layout.array_names]

    def copy_arrays(self, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> tuple[Layout, list[Array]]:
        stored = _structs.Compact()
        call("sparse_get_compact", sparse, stored)
        layout, arrays = self.empty_arrays(memory, stored, batch, bool(stored.zero_points))
        for name, array in zip(layout.array_names, arrays, strict=True):
            _fill(memory, array, getattr(stored, name, stored.pattern))
        return layout, arrays


STRUCTURED, COMPACT = Structured(), Compact()
FORMATS: dict[str, Format] = {each.name: each for each in (STRUCTURED, Csr(), BlockedEll(), COMPACT)}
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


def quantization_to(codes: str, group_size: int | None, zero_points: bool) -> _structs.Quantization:
    if group_size is None:
        group_size = 128 if codes == "int4" else 0
    if group_size < 0:
        raise ValueError(f"group_size is {group_size}, but must be a power of two from 32 on, or 0 for a whole row")
    return _structs.Quantization(codes=choose(CODES, codes, "codes"), zero_points=zero_points, group_size=group_size)
