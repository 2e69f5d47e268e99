"""Turns the operands and the epilogue of a product into one call of the library."""

import ctypes
import math
from collections.abc import Mapping
from typing import Literal

import numpy as np

from ._formats import packed_view
from ._layout import Layout
from ._library import Owner, call
from ._memory import Array, Memory, dtype_name, is_array, memory_of
from ._structs import ACTIVATIONS, INDEX_TYPES, REDUCTIONS, Epilogue, Reduction, choose
from ._views import input_view, output_view

Activation = Literal["relu", "clipped_relu", "leaky_relu", "gelu_tanh", "gelu_erf", "silu", "abs", "sigmoid", "tanh"]

_ELEMENTWISE = ("c", "bias", "scale_d", "residual")


def new_result(x: Array, shape: tuple[int, ...], dtype: object = None) -> Array:
    name = dtype_name(x.dtype if dtype is None else dtype)
    if dtype is None and x.dtype.itemsize == 1:  # sums soon leave the 8-bit types
        name = "int32" if name == "int8" else "float32"
    return memory_of(x, "x").empty(shape, name)


def checked_out(out: Array, shape: tuple[int, ...], dtype: object) -> Array:
    if not is_array(out) or tuple(out.shape) != shape:
        raise ValueError(f"out must be an array of shape {shape}")
    if dtype is not None and dtype_name(dtype) != dtype_name(out.dtype):
        raise ValueError(f"dtype is {dtype_name(dtype)}, but out's is {dtype_name(out.dtype)}")
    return out


def new_epilogue(activation: str | None = None, p: float | None = None, q: float | None = None) -> Epilogue:
    return Epilogue(
        alpha=1,
        activation=choose(ACTIVATIONS, activation, "activation"),
        p=math.nan if p is None else p,
        q=math.nan if q is None else q,
    )


def epilogue_terms(*, alpha: Array = 1, beta: Array = None, **others: Array) -> dict[str, Array]:
    """The numbers and arrays that were given, by the names that the library has for them."""
    for name in others:
        choose(dict.fromkeys((*_ELEMENTWISE, "row_scale", "col_scale")), name, "a term of the epilogue")
    if beta is None and others.get("c") is not None:
        beta = 1
    if not is_array(alpha) and alpha == 1:
        alpha = None
    return {name: term for name, term in {"alpha": alpha, "beta": beta, **others}.items() if term is not None}


def set_terms(epilogue: Epilogue, terms: Mapping[str, Array], memory: Memory, result: Array) -> None:
    for name, term in terms.items():
        if not is_array(term):
            if name in ("alpha", "beta"):
                setattr(epilogue, name, complex(term).real)
                setattr(epilogue, f"{name}_imag", complex(term).imag)
                if complex(term).imag and "complex" not in dtype_name(result.dtype):
                    raise TypeError(f"{name} is complex, but the product is real")
                continue
            if not isinstance(term, int | float | complex | np.number):
                raise TypeError(f"{name} is a {type(term).__name__}, but must be a number or an array")
            term = memory.full((), "complex128" if np.iscomplexobj(term) else "float64", term)
        field = f"device_{name}" if name in ("alpha", "beta") else name
        setattr(epilogue, field, ctypes.pointer(input_view(term, name, memory)))


def result_shape(layout: Layout, x: Array) -> tuple[int, ...]:
    if x.ndim == 0 or x.shape[-min(x.ndim, 2)] != layout.cols:
        raise ValueError(f"a matrix of shape {layout.shape} cannot multiply x, of shape {tuple(x.shape)}")
    if x.ndim == 1:
        return (*layout.batch, layout.rows)
    return (*np.broadcast_shapes(layout.batch, tuple(x.shape[:-2])), layout.rows, x.shape[-1])


def _item(array: Array, index: tuple[int, ...]) -> Array:
    """The library takes one axis of a batch, so each index of the further ones is a product of its own."""
    if not is_array(array) or not 3 < array.ndim <= 3 + len(index):
        return array
    return array[
        tuple(0 if extent == 1 else i for i, extent in zip(index[3 - array.ndim :], array.shape, strict=False))
    ]


def _reduction(reduce: str, winners: Array | None) -> Reduction:
    reduction = Reduction(reduce=REDUCTIONS[reduce], winner_type=INDEX_TYPES["int64"])
    if winners is not None:
        rows, cols = winners.shape[-2:]
        reduction.winners = packed_view(memory_of(winners), winners, "winners").pointer
        reduction.winners_batch_stride, reduction.winners_row_stride = rows * cols, cols
        reduction.winners_col_stride = 1
    return reduction


def multiply(
    sparse: Owner,
    layout: Layout,
    home: Memory,
    x: Array,
    out: Array | None,
    dtype: object,
    epilogue: Epilogue,
    terms: dict[str, Array],
    reduce: str,
    winners: Array | None,
) -> Array:
    memory = memory_of(x, "x")
    shape = result_shape(layout, x)
    out = new_result(x, shape, dtype) if out is None else checked_out(out, shape, dtype)
    for name, term in terms.items():
        if is_array(term) and term.ndim > 3 and np.broadcast_shapes(tuple(term.shape), shape) != shape:
            raise ValueError(f"{name} has the shape {tuple(term.shape)}, but the result has {shape}")
    d = out
    if x.ndim == 1:  # the result is one column, and so is whatever is added to it
        x, d, winners = x[:, None], out[..., None], None if winners is None else winners[..., None]
        terms |= {name: terms[name][..., None] for name in _ELEMENTWISE if is_array(terms.get(name))}
    for index in np.ndindex(shape[:-3]):
        set_terms(epilogue, {name: _item(term, index) for name, term in terms.items()}, home, out)
        views = input_view(_item(x, index), "x", home), output_view(_item(d, index), "out", home)
        with memory.product_handle() as handle:
            if reduce == "sum":
                call("spmm", handle, sparse, *views, epilogue)
            else:
                call("spmm_reduce", handle, sparse, *views, _reduction(reduce, _item(winners, index)), epilogue)
    return out
