"""What the layers of a graph network need: a matrix of edges, reductions over neighbours, and a softmax."""

from typing import Any, Literal, overload

import numpy as np

from ._errors import InvalidError, NotSupportedError
from ._formats import FORMATS, packed_view
from ._library import new_sparse
from ._matrix import SparseMatrix
from ._memory import Array, Dense, cast_to, dtype_name, is_tensor, memory_of, uncompiled
from ._product import new_epilogue, result_shape
from ._sampling import sddmm
from ._structs import INDEX_TYPES, REDUCTIONS, TYPES, Coo, choose

Reduce = Literal["sum", "mean", "max", "min"]


def _node_counts(size: Any) -> list[int]:
    counts = size if isinstance(size, tuple | list) else (size, size)
    if len(counts) != 2 or not all(hasattr(count, "__index__") and 0 <= count < 2**63 for count in counts):
        raise ValueError(f"size is {size}, but must be the number of nodes, or those of the sources and of the targets")
    return [int(count) for count in counts]


@uncompiled
def from_edge_index(edge_index: Array, size: int | tuple[int, int], edge_weight: Array = None) -> SparseMatrix:
    """A CSR matrix with a row for each target and a column for each source, so `a @ x` sums what each node receives.

    It has an entry for every edge, repeats and self loops too, and adds none.

    Args:
        edge_index: 2 x E integers, as PyTorch Geometric has them: the sources, and then the targets.
        size: The number of nodes, or for a bipartite graph those of the sources and of the targets.
        edge_weight: As in `SparseMatrix.with_edge_weights`. Without it the matrix stores no values, and all are 1.
    """
    if hasattr(edge_index, "as_tensor"):  # PyTorch Geometric's EdgeIndex
        edge_index = edge_index.as_tensor()
    memory = memory_of(edge_index, "edge_index")
    if edge_index.ndim != 2 or edge_index.shape[0] != 2:
        raise ValueError(f"edge_index has the shape {tuple(edge_index.shape)}, but must have two rows")
    sources, targets = _node_counts(size)
    edges = memory.packed(edge_index)
    coo = Coo(
        type=TYPES["float32"],
        index_type=choose(INDEX_TYPES, dtype_name(edges.dtype), "the dtype of edge_index"),
        rows=targets,
        cols=sources,
        entries=edges.shape[1],
        batch_count=1,
        col_indices=packed_view(memory, edges[0], "edge_index").pointer,
        row_indices=packed_view(memory, edges[1], "edge_index").pointer,
    )
    edge_ids = memory.empty((coo.entries,), "int64")
    try:
        by_target = new_sparse("sparse_from_coo", memory.handle(), coo, packed_view(memory, edge_ids, "").pointer)
    except InvalidError as error:
        message = str(error).replace("col_indices", "edge_index[0]").replace("row_indices", "edge_index[1]")
        raise InvalidError(f"{message}, for a size of {size}") from None
    layout, arrays = FORMATS["csr"].copy_arrays(memory, by_target, ())
    a = SparseMatrix(layout.without_values(), arrays[-2:], edge_ids)
    return a if edge_weight is None else a.with_edge_weights(edge_weight)


def _require_csr(a: SparseMatrix) -> None:
    if not isinstance(a, SparseMatrix) or a.format != "csr":
        raise NotSupportedError(f"a must be a CSR matrix, but is {a if isinstance(a, SparseMatrix) else type(a)}")


@overload
def aggregate(a: SparseMatrix, x: Dense, reduce: Reduce = ..., *, winners: Literal[False] = ...) -> Dense: ...
@overload
def aggregate(a: SparseMatrix, x: Dense, reduce: Reduce, *, winners: Literal[True]) -> tuple[Dense, Dense]: ...
@uncompiled
def aggregate(a: SparseMatrix, x: Array, reduce: Reduce = "sum", *, winners: bool = False) -> Any:
    """`a @ x` for a CSR matrix, with the mean, the largest or the least of each row's terms in the place of their sum.

    An empty row gives 0. Gradients reach x and the values, and terms that tie for max or min share theirs evenly.

    Args:
        winners: For max and min, also gives the place along `a.values` of the entry that won each element of the
            result. That is the first of equals, and -1 in an empty row.
    """
    _require_csr(a)
    choose(REDUCTIONS, reduce, "reduce")
    if winners and reduce not in ("max", "min"):
        raise ValueError(f"a {reduce} has no winners: only max and min do")
    memory = memory_of(x, "x")
    places = memory.empty(result_shape(a._layout, x), "int64") if winners else None
    y = a._multiply(x, None, None, new_epilogue(), {}, reduce, places)
    return (y, places) if winners else y


@uncompiled
def softmax(a: SparseMatrix) -> SparseMatrix:
    """The CSR matrix with a softmax over the stored entries of each row. Gradients reach a's values."""
    _require_csr(a)
    dtype = dtype_name(a.dtype)
    if a.values is None or dtype not in ("float16", "bfloat16", "float32", "float64"):
        raise NotSupportedError(f"a softmax needs real values of 16 bits or more, but was given {a}")
    wide = "float64" if dtype == "float64" else "float32"
    ones = a._memory.full((a.shape[-1], 1), wide, 1)

    def over_its_row(reduce: Reduce, values: Array) -> Array:
        """For each entry. Products do this without the atomic sums of a scatter, so results repeat to the bit."""
        return sddmm(aggregate(a.with_values(values), ones, reduce), ones.T, a).values

    scores = cast_to(a.values, wide)
    shifted = scores - over_its_row("max", scores.detach() if is_tensor(scores) else scores)
    powers = shifted.exp() if is_tensor(shifted) else np.exp(shifted)
    return a.with_values(cast_to(powers / over_its_row("sum", powers), dtype))
