"""The grouped product of a mixture of experts."""

from typing import Any

from ._formats import packed_view
from ._library import call
from ._matrix import SparseMatrix
from ._memory import Array, Dense, dtype_name, memory_of, needs_gradient, uncompiled
from ._product import Activation, checked_out, epilogue_terms, new_epilogue, set_terms
from ._structs import INDEX_TYPES, choose
from ._views import input_view, memory_beside, output_view


def _new_zeros(x: Array, rows: int, dtype: str) -> Array:
    """It lies in x's order, so that tokens which come as rows leave as rows."""
    memory = memory_of(x, "x")
    strided = memory.strided(x)
    if strided is not None and strided.strides[0] < strided.strides[1]:
        return memory.full((x.shape[1], rows), dtype, 0).T
    return memory.full((rows, x.shape[1]), dtype, 0)


@uncompiled
def grouped(
    a: SparseMatrix,
    x: Dense,
    ends: Array,
    *,
    out: Dense | None = None,
    dtype: Any = None,
    activation: Activation | None = None,
    p: float | None = None,
    q: float | None = None,
    **terms: Any,
) -> Dense:
    """Multiplies each matrix of a batch by its own range of x's columns, in one launch.

    Args:
        a: A batch of 2:4 matrices or bitmaps, which may be quantised.
        x: A matrix with a column for each token. If the tokens are rows, pass `x.T`, and transpose the result.
        ends: One int32 or int64 for each matrix, on its device: `a[g]` takes the columns from `ends[g - 1]`, or 0, up
            to `ends[g]`. Later columns of the result are 0, and those of `out` are left alone.
        out, dtype, activation, p, q, terms: As in `SparseMatrix.matmul`. A term with three axes has an item for each
            matrix, so the experts' biases have the shape (experts, rows, 1).
    """
    columns: Array = x
    layout, memory = a._layout, memory_of(x, "x")
    terms = epilogue_terms(**terms)
    if needs_gradient(x, out, *a._arrays, *terms.values()):
        raise RuntimeError("the grouped product has no gradient: multiply by each matrix in turn, or use no_grad()")
    if columns.ndim != 2 or columns.shape[0] != layout.cols:
        raise ValueError(f"x has the shape {tuple(columns.shape)}, but must be a matrix of {layout.cols} rows")
    ends_memory = memory_beside(a._memory, ends, "ends")
    if tuple(ends.shape) != (layout.batch_count,):
        raise ValueError(f"ends has the shape {tuple(ends.shape)}, but must have ({layout.batch_count},)")
    ends_type = choose(INDEX_TYPES, dtype_name(ends.dtype), "the dtype of ends")
    ends = ends_memory.packed(ends)
    if out is None:
        result: Dense = _new_zeros(x, layout.rows, dtype_name(columns.dtype if dtype is None else dtype))
    else:
        result = checked_out(out, (layout.rows, columns.shape[1]), dtype)
    epilogue = new_epilogue(activation, p, q)
    set_terms(epilogue, terms, a._memory, result)
    sparse, pointer = a._sparse(), packed_view(ends_memory, ends, "ends").pointer
    views = input_view(x, "x", a._memory), output_view(result, "out", a._memory)
    with memory.product_handle() as handle:
        call("spmm_grouped", handle, sparse, pointer, ends_type, *views, epilogue)
    return result
