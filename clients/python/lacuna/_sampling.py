"""SDDMM: a dense product at the places that a sparse matrix stores."""

from typing import Any

import numpy as np

from ._errors import NotSupportedError
from ._library import call
from ._matrix import SparseMatrix
from ._memory import Array, dtype_name, memory_of, needs_gradient, uncompiled
from ._views import input_view, output_view


def _batch(x: Array, y: Array, pattern: SparseMatrix) -> tuple[int, ...]:
    shapes = tuple(x.shape), tuple(y.shape), pattern.shape
    are_factors = {x.ndim, y.ndim} <= {2, 3} and x.shape[-1] == y.shape[-2]
    if not are_factors or (x.shape[-2], y.shape[-1]) != pattern.shape[-2:]:
        raise ValueError("x, y and the pattern have the shapes {}, {} and {}, which make no product".format(*shapes))
    return np.broadcast_shapes(*(shape[:-2] for shape in shapes))


def sampled_values(x: Array, y: Array, pattern: SparseMatrix, dtype: str) -> Array:
    memory = pattern._memory
    # The library leaves alone the entries that no row of a CSR matrix covers.
    values = memory.full(pattern._values_shape(_batch(x, y, pattern)), dtype, 0)
    factors = input_view(x, "x", memory), input_view(y, "y", memory)
    result = output_view(values[..., None, :] if pattern.format == "csr" else values, "values", memory)
    sparse = pattern._sparse()
    with memory.product_handle() as handle:
        call("sddmm", handle, *factors, sparse, result, None)
    return values


@uncompiled
def sddmm(x: Array, y: Array, pattern: SparseMatrix, *, dtype: Any = None) -> SparseMatrix:
    """The matrix that has the entries of `x @ y` at the places that `pattern` stores. Gradients reach x and y.

    Args:
        x, y: Matrices or batches of one dtype. Their items may share one pattern, as the heads of attention do.
        pattern: CSR, blocked-ELL or 2:4. Its values are not read.
        dtype: The result's. It is x's by default, and may be float32 if that has 16 bits.
    """
    if not isinstance(pattern, SparseMatrix):
        raise TypeError(f"pattern is a {type(pattern).__name__}, but must be a SparseMatrix")
    if pattern._layout.is_compact:
        raise NotSupportedError("pattern is a bitmap or quantised, but must be CSR, blocked-ELL or plain 2:4")
    if type(memory_of(x, "x")) is not type(memory_of(y, "y")):
        raise ValueError("x and y must be arrays of one kind, on one device")
    name = dtype_name(x.dtype if dtype is None else dtype)
    if not needs_gradient(x, y):
        return pattern.with_values(sampled_values(x, y, pattern, name))
    from ._autograd import Sample, in_torch

    pattern = in_torch(pattern)
    return pattern.with_values(Sample.apply(x, y, pattern, name))
