"""Loading and saving, through lacuna::io."""

import contextlib
import ctypes
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from . import _structs
from ._errors import FileError, NotSupportedError
from ._formats import COMPACT, FORMAT_OF_CODE, STRUCTURED
from ._layout import Codes, FormatName, Layout
from ._library import Owner, call, new_sparse
from ._matrix import SparseMatrix
from ._memory import Array, dtype_name, memory_of, memory_on
from ._structs import CODE_NAMES, TYPE_NAMES, type_code
from ._views import input_view, output_view

PathLike = str | os.PathLike[str]
WHOLE = slice(None)


@dataclass(frozen=True)
class TensorInfo:
    """What the header of a file says of a tensor."""

    name: str
    format: FormatName | None
    """None for a dense tensor."""
    dtype: str
    """As NumPy and torch name it, or as safetensors does if Lacuna has no such type. With codes, the weights'."""
    shape: tuple[int, ...]
    """That of the dense tensor."""
    axes: tuple[int, ...]
    """The tensor's axes in the matrix's order: (1, 0) is a weight that is stored as [in, out]."""
    matrix_shape: tuple[int, ...]
    """That of the matrix, or the batch of them, that a sparse tensor or a shard loads as."""
    block_size: int | None
    nbytes: int
    path: Path
    """The file, or the shard of a checkpoint, that holds its values."""
    codes: Codes | None = None
    """Those of a quantised tensor. The fields below are of such a tensor alone."""
    group_size: int | None = None
    """0 if a whole row shares a scale."""
    scale_dtype: str | None = None
    zero_points: bool = False


def _tensor_info(info: _structs.TensorInfo) -> TensorInfo:
    return TensorInfo(
        name=info.name.decode(errors="surrogateescape"),
        format=FORMAT_OF_CODE[info.format].name if info.format else None,
        dtype=TYPE_NAMES.get(info.type) or info.dtype.decode(),
        shape=tuple(info.shape[: info.rank]),
        axes=tuple(info.axes[: info.rank] if info.axes else range(info.rank)),
        matrix_shape=(*[info.batch_count] * info.batch_rank, info.rows, info.cols),
        block_size=info.block_size or None,
        nbytes=info.stored_bytes,
        path=Path(os.fsdecode(info.path)),
        codes=cast("Codes", CODE_NAMES[info.codes]) or None,
        group_size=info.group_size if info.codes else None,
        scale_dtype=TYPE_NAMES.get(info.scale_type),
        zero_points=bool(info.zero_points),
    )


def _c_string(text: str | bytes) -> bytes:
    encoded = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


def _range(part: slice, extent: int, name: str) -> range:
    chosen = range(extent)[part]
    if not isinstance(chosen, range) or chosen.step != 1:
        raise ValueError(f"{name} is {part}, but must be a slice without a step")
    return chosen


def _checkpoint_in(folder: Path) -> Path:
    for name in ("model.safetensors", "model.safetensors.index.json"):
        if (folder / name).exists():
            return folder / name
    raise FileError(f"{folder}: it has no model.safetensors or model.safetensors.index.json")


class File(contextlib.AbstractContextManager["File"]):
    """An open file of any kind that Lacuna reads, or a model's folder. Opening a checkpoint reads only its header.

    Attributes:
        tensors: Each tensor's `TensorInfo`, by name.
        metadata: The checkpoint's own strings.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = _checkpoint_in(Path(path)) if os.path.isdir(path) else Path(path)
        self._file = Owner("file_close")
        self._open(_c_string(os.fsencode(self.path)))
        contents, info = _structs.FileInfo(), _structs.TensorInfo()
        call("file_get_info", self._file, contents)
        self.metadata: dict[str, str] = {
            contents.metadata_keys[i].decode(): contents.metadata_values[i].decode()
            for i in range(contents.metadata_count)
        }
        self.tensors: dict[str, TensorInfo] = {}
        for index in range(contents.tensor_count):
            call("file_get_tensor", self._file, index, info)
            tensor = _tensor_info(info)
            self.tensors[tensor.name] = tensor

    def _open(self, path: bytes) -> None:
        call("file_open", self._file.out, path)

    def close(self) -> None:
        """What has been loaded stays valid."""
        self._file.close()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def load(
        self,
        name: str | None = None,
        *,
        rows: slice = WHOLE,
        cols: slice = WHOLE,
        dtype: Any = None,
        device: Any = None,
    ) -> Any:
        """Gives a `SparseMatrix` for a sparse tensor, and an array for a dense one.

        Args:
            name: May be left out if the file has one tensor, or is an archive with a main matrix.
            rows, cols: A shard of the matrix, of which no more is read. 2:4 and bitmaps are cut at multiples of 8
                columns, or of their group size, and blocked-ELL between blocks.
            dtype: Rounds the values, and refuses one that the type cannot hold. Codes stay as they are.
            device: A torch device. Without one, the arrays are NumPy's.
        """
        if not self._file._as_parameter_:
            raise ValueError(f"{self.path} has been closed")
        found = _structs.TensorInfo()
        call("file_find_tensor", self._file, None if name is None else _c_string(name), found)
        info = _tensor_info(found)
        if dtype is None and not found.type:
            raise NotSupportedError(f"{info.name} is {info.dtype}, which Lacuna lacks: pass a dtype to load it as")
        type_name = info.dtype if dtype is None else dtype_name(dtype)
        code = type_code(type_name, "dtype")
        row_range, col_range = _range(rows, found.rows, "rows"), _range(cols, found.cols, "cols")
        shard = _structs.Shard(
            first_row=row_range.start, rows=len(row_range), first_col=col_range.start, cols=len(col_range)
        )
        memory = memory_on(device)
        source = (memory.handle(), self._file, found.name, shard)
        layout = Layout(info.format or "", len(row_range), len(col_range), batch=info.matrix_shape[:-2])
        if info.format is None:
            dense = memory.empty(layout.shape, type_name)
            call("load_dense", *source, output_view(dense, "dense", memory))
            return dense.reshape(_dense_shape(info.shape, layout) if cols == WHOLE else layout.shape)
        if info.codes or info.format == "bitmap":
            stored = _structs.Compact()
            call("file_get_compact", *source[1:], code, stored)
            layout, arrays = COMPACT.empty_arrays(memory, stored, layout.batch, info.zero_points)
            call("load_compact", *source, COMPACT.describe(memory, layout, arrays))
            return SparseMatrix(layout, arrays)
        if info.format == "2:4":
            arrays = STRUCTURED.empty_arrays(memory, layout, type_name)
            call("load_2_4", *source, STRUCTURED.describe(memory, layout, arrays))
            return SparseMatrix(layout, arrays)
        return SparseMatrix._adopt(memory, new_sparse("load_sparse", *source, code, None), layout.batch)


def _dense_shape(stored: tuple[int, ...], shard: Layout) -> tuple[int, ...]:
    return (shard.rows, *stored[1:]) if stored or shard.rows != 1 else ()


def load(
    path: PathLike,
    name: str | None = None,
    *,
    rows: slice = WHOLE,
    cols: slice = WHOLE,
    dtype: Any = None,
    device: Any = None,
) -> Any:
    """Loads one tensor from safetensors, .npy, .npz, Matrix Market or an archive. `File.load` has the arguments."""
    with File(path) as file:
        return file.load(name, rows=rows, cols=cols, dtype=dtype, device=device)


def _add(writer: Owner, name: str, tensor: SparseMatrix | Array) -> None:
    memory = tensor._memory if isinstance(tensor, SparseMatrix) else memory_of(tensor, name)
    shape = tuple(tensor.shape)
    extents = len(shape), (ctypes.c_int64 * len(shape))(*shape)
    if isinstance(tensor, SparseMatrix):
        handle, batch_rank = memory.handle(), len(shape) - 2
        call("writer_add_permuted", handle, writer, _c_string(name), tensor._sparse(), *extents, None, batch_rank)
        return
    matrix = memory.packed(tensor).reshape(math.prod(shape[:1]), math.prod(shape[1:]))
    call("writer_add_dense", memory.handle(), writer, _c_string(name), input_view(matrix, name, memory), *extents)


def save(
    path: PathLike,
    tensors: SparseMatrix | Array | Mapping[str, SparseMatrix | Array],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Writes one matrix, or sparse matrices and dense arrays by name. A failure leaves an earlier file as it was.

    A .safetensors file takes any of them and metadata, an .mtx file one matrix, and an .npy file one dense array.
    """
    named = tensors if isinstance(tensors, Mapping) else {"matrix": tensors}
    with contextlib.closing(Owner("writer_destroy")) as writer:
        call("writer_create", writer.out, _c_string(os.fsencode(path)))
        for key, value in (metadata or {}).items():
            call("writer_add_metadata", writer, _c_string(key), _c_string(value))
        for name, tensor in named.items():
            _add(writer, name, tensor)
        call("writer_commit", writer)
