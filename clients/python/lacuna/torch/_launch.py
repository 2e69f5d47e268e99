"""The shortest way from a layer's tensors to the library. Eager decoding is bound by the time that this takes."""

import ctypes
import struct
from collections.abc import Sequence

from torch import Tensor

from .._formats import FORMATS, Layout
from .._library import call, fail, function
from .._memory import dtype_name
from .._product import new_epilogue
from .._structs import Dense, type_code
from .._torch_memory import torch_memory
from .._views import output_view

# A lacuna_dense, several times as fast as ctypes makes one.
_pack_dense = struct.Struct("NPii6q").pack
_DENSE_BYTES = ctypes.sizeof(Dense)
_MOST_LAUNCHERS = 1 << 14


class _Launcher:
    """All that products with one set of tensors share. It holds their addresses, and so keeps no memory alive."""

    def __init__(self, x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout) -> None:
        for tensor in (*arrays, x if bias is None else bias):
            if tensor.device != x.device:
                raise RuntimeError(f"the input is on {x.device}, but the layer is on {tensor.device}")
        if x.dtype != arrays[0].dtype:
            raise RuntimeError(f"the input's dtype is {x.dtype}, but the layer's is {arrays[0].dtype}")
        self.memory = torch_memory(x.device)
        self.type = type_code(dtype_name(x.dtype), "the layer's dtype")
        self.spmm = function("spmm")
        with self.memory.lent_handle() as handle:
            self.sparse = FORMATS[layout.format].wrap(self.memory, handle, layout, arrays)
        self.epilogue = None
        if bias is not None:
            if bias.shape != (layout.rows,):
                raise ValueError(f"the bias has the shape {tuple(bias.shape)}, but must have ({layout.rows},)")
            view = Dense(data=bias.data_ptr(), rows=layout.rows, cols=1, row_stride=bias.stride(0), batch_count=1)
            view.type = type_code(dtype_name(bias.dtype), "the bias's dtype")
            epilogue = new_epilogue()
            epilogue.bias = ctypes.pointer(view)
            self.epilogue = ctypes.byref(epilogue)


# A key holds all that its launcher has read of the tensors, so a launcher is right for whichever tensors match it.
_launchers: dict[tuple[object, ...], _Launcher] = {}


def launch(x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout, lend: bool) -> Tensor:
    """x @ W.T + bias. With `lend`, the call leaves nothing allocated but its result."""
    rows, cols = layout.rows, layout.cols
    *leading, features = x.shape
    if features != cols:
        raise RuntimeError(f"the input has the shape {tuple(x.shape)}, but its last axis must have {cols} features")
    facts: list[object] = [layout, x.dtype, x.device]
    for tensor in arrays if bias is None else (*arrays, bias):
        facts += tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride()
    key = tuple(facts)
    launcher = _launchers.get(key)
    if launcher is None:
        if len(_launchers) >= _MOST_LAUNCHERS:
            _launchers.clear()
        launcher = _launchers[key] = _Launcher(x, arrays, bias, layout)

    y = x.new_empty(*leading, rows)
    tokens = y.numel() // rows if rows else 0
    token_stride, feature_stride = cols, 1
    if not x.is_contiguous():
        x = x.reshape(tokens, cols)
        token_stride, feature_stride = x.stride()
        if not ((feature_stride == 1 and token_stride >= cols) or (token_stride == 1 and feature_stride >= tokens)):
            x, token_stride, feature_stride = x.contiguous(), cols, 1  # the fast kernels need whole lines

    # The library multiplies the transposes, so a token is a column.
    b = _pack_dense(_DENSE_BYTES, x.data_ptr(), launcher.type, 0, cols, tokens, feature_stride, token_stride, 1, 0)
    d = _pack_dense(_DENSE_BYTES, y.data_ptr(), launcher.type, 0, rows, tokens, 1, rows, 1, 0)
    memory = launcher.memory
    if lend or memory.needs_lent_handle():
        with memory.lent_handle() as handle:
            status = launcher.spmm(handle, launcher.sparse, b, d, launcher.epilogue)
    else:
        status = launcher.spmm(memory.handle(), launcher.sparse, b, d, launcher.epilogue)
    if status:
        fail(status)
    return y


def expand(arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    memory = torch_memory(arrays[0].device)
    dense = arrays[0].new_empty(layout.shape)
    with memory.lent_handle() as handle:
        sparse = FORMATS[layout.format].wrap(memory, handle, layout, arrays)
        call("sparse_to_dense", handle, sparse, output_view(dense, "dense", memory))
    return dense
