"""The shortest way from a layer's tensors to the library. Eager decoding is bound by the time that this takes."""

import ctypes
import itertools
import struct
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .._formats import FORMATS
from .._layout import Layout
from .._library import call, fail, function
from .._memory import dtype_name
from .._product import new_epilogue
from .._structs import INDEX_TYPES, Dense, Epilogue, type_code
from .._torch_memory import torch_memory
from .._views import input_view, output_view
from ._pieces import reshaped, row_range

# A lacuna_dense, several times as fast as ctypes makes one.
_pack_dense = struct.Struct("NPii6q").pack
_DENSE_BYTES = ctypes.sizeof(Dense)
_MOST_LAUNCHERS = 1 << 14


def dtype_of(arrays: Sequence[Tensor], layout: Layout) -> torch.dtype:
    """That of the weights. The layout of a quantised layer always names it."""
    dtype: torch.dtype = getattr(torch, layout.dtype) if layout.codes else arrays[0].dtype
    return dtype


class _Launcher:
    """All that products with one set of tensors share. It holds their addresses, and so keeps no memory alive."""

    def __init__(self, x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout, silu: bool) -> None:
        for tensor in (*arrays, x if bias is None else bias):
            if tensor.device != x.device:
                raise RuntimeError(f"the input is on {x.device}, but the layer is on {tensor.device}")
        if x.dtype != dtype_of(arrays, layout):
            raise RuntimeError(f"the input's dtype is {x.dtype}, but the layer's is {dtype_of(arrays, layout)}")
        self.memory = torch_memory(x.device)
        self.type = type_code(dtype_name(x.dtype), "the layer's dtype")
        self.multiply = function("spmm_grouped" if layout.batch else "spmm")
        with self.memory.lent_handle() as handle:
            self.sparse = FORMATS[layout.format].wrap(self.memory, handle, layout, arrays)
        self.epilogue = new_epilogue("silu" if silu else None)
        if bias is not None:
            if bias.shape != layout.shape[:-1]:
                raise ValueError(f"the bias has the shape {tuple(bias.shape)}, but must have {layout.shape[:-1]}")
            view = Dense(data=bias.data_ptr(), rows=layout.rows, cols=1, row_stride=bias.stride(-1))
            view.type = type_code(dtype_name(bias.dtype), "the bias's dtype")
            view.batch_count, view.batch_stride = layout.batch_count, bias.stride(0) if layout.batch else 0
            self.epilogue.bias = ctypes.pointer(view)


# A key holds all that its launcher has read of the tensors, so a launcher is right for whichever tensors match it.
_launchers: dict[tuple[object, ...], _Launcher] = {}


def launch(
    x: Tensor,
    arrays: Sequence[Tensor],
    bias: Tensor | None,
    layout: Layout,
    lend: bool,
    *,
    ends: Tensor | None = None,
    silu: bool = False,
    gate: Tensor | None = None,
) -> Tensor:
    """x @ W.T + bias.

    Args:
        lend: The call leaves nothing allocated but its result.
        ends: Where the tokens of each of a batch's items end, in contiguous int32.
        silu: Applies SiLU to the result.
        gate: An earlier result, which is multiplied by this one in place.
    """
    rows, cols = layout.rows, layout.cols
    *leading, features = x.shape
    if features != cols:
        raise RuntimeError(f"the input has the shape {tuple(x.shape)}, but its last axis must have {cols} features")
    facts: list[object] = [layout, x.dtype, x.device, silu]
    for tensor in arrays if bias is None else (*arrays, bias):
        facts += tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride()
    key = tuple(facts)
    launcher = _launchers.get(key)
    if launcher is None:
        if len(_launchers) >= _MOST_LAUNCHERS:
            _launchers.clear()
        launcher = _launchers[key] = _Launcher(x, arrays, bias, layout, silu)

    if gate is not None:
        y = gate
    elif ends is None or silu:
        y = x.new_empty(*leading, rows)
    else:  # the library leaves alone the tokens that no expert takes
        y = x.new_zeros(*leading, rows)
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
    epilogue = launcher.epilogue
    if gate is not None:  # in a copy, since threads share the launcher
        epilogue = Epilogue.from_buffer_copy(epilogue)
        epilogue.scale_d = ctypes.pointer(Dense.from_buffer_copy(d))
    operands = (b, d) if ends is None else (ends.data_ptr(), INDEX_TYPES["int32"], b, d)
    memory = launcher.memory
    if lend or memory.needs_lent_handle():
        with memory.lent_handle() as handle:
            status = launcher.multiply(handle, launcher.sparse, *operands, ctypes.byref(epilogue))
    else:
        status = launcher.multiply(memory.handle(), launcher.sparse, *operands, ctypes.byref(epilogue))
    if status:
        fail(status)
    return y


def swiglu(
    x: Tensor,
    gate: Sequence[Tensor],
    gate_bias: Tensor | None,
    up: Sequence[Tensor],
    up_bias: Tensor | None,
    layout: Layout,
    lend: bool,
) -> Tensor:
    return launch(x, up, up_bias, layout, lend, gate=launch(x, gate, gate_bias, layout, lend, silu=True))


def grouped(
    x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, ends: Tensor, is_swiglu: bool, layout: Layout, lend: bool
) -> Tensor:
    """With `is_swiglu`, each item's first half of the rows is the gate of its second."""
    if (ends.shape, ends.dtype, ends.device) != (layout.batch, torch.int32, x.device):
        raise ValueError(f"ends must have the shape {layout.batch} and be int32 on {x.device}")
    if not is_swiglu:
        return launch(x, arrays, bias, layout, lend, ends=ends.contiguous())
    # Each half becomes an item, so nothing is copied. The other half's items get no tokens.
    halves = layout._replace(batch=(2 * len(ends),), rows=layout.rows // 2)
    arrays, bias = reshaped(halves, arrays), None if bias is None else bias.reshape(halves.shape[:-1])
    bounds = nn.functional.pad(ends[:, None].expand(-1, 2).flatten(), (1, 0))
    gate = launch(x, arrays, bias, halves, lend, ends=bounds[1:], silu=True)
    return launch(x, arrays, bias, halves, lend, ends=bounds[:-1], gate=gate)


def expand(arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    memory = torch_memory(arrays[0].device)
    dense = arrays[0].new_empty(layout.shape, dtype=dtype_of(arrays, layout))
    with memory.lent_handle() as handle:
        sparse = FORMATS[layout.format].wrap(memory, handle, layout, arrays)
        call("sparse_to_dense", handle, sparse, output_view(dense, "dense", memory))
    return dense


def grouped_gradient(gradient: Tensor, arrays: Sequence[Tensor], ends: Tensor, layout: Layout) -> Tensor:
    """That of x. It waits for the ends, so that only one expert at a time is dense."""
    of_x = gradient.new_zeros(len(gradient), layout.cols)
    for item, (start, end) in enumerate(itertools.pairwise([0, *ends.tolist()])):
        if start < end:
            own = row_range(layout, arrays, item * layout.rows, (item + 1) * layout.rows)
            torch.mm(gradient[start:end], expand(own, layout._replace(batch=())), out=of_x[start:end])
    return of_x


def values_gradient(gradient: Tensor, x: Tensor, arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    """gradient.T @ x, at the places that the matrix stores."""
    memory, of_values = torch_memory(x.device), torch.zeros_like(arrays[0])
    left = input_view(gradient.reshape(-1, layout.rows).contiguous().T, "the gradient", memory)
    right = input_view(x.reshape(-1, layout.cols).contiguous(), "the input", memory)
    with memory.lent_handle() as handle:
        pattern = FORMATS[layout.format].wrap(memory, handle, layout, arrays)
        call("sddmm", handle, left, right, pattern, output_view(of_values, "values", memory), None)
    return of_values
