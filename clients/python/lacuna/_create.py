"""The ways to make a sparse matrix."""

import copy
from collections.abc import Sequence
from typing import Any

from ._formats import FORMATS, STRUCTURED, conversion_to, quantization_to
from ._layout import Codes, FormatName, Layout
from ._library import call, new_sparse
from ._matrix import Prune, SparseMatrix
from ._memory import NUMPY, Array, dtype_name, is_tensor, memory_of, memory_on, uncompiled
from ._structs import choose
from ._views import input_view


def _layout(format: str, shape: Sequence[int], block_size: int | None = None) -> Layout:
    if len(shape) not in (2, 3):
        raise ValueError(f"the shape is {tuple(shape)}, but must be that of a matrix or of a batch of matrices")
    *batch, rows, cols = map(int, shape)
    return Layout(format, rows, cols, block_size or 0, tuple(batch))


@uncompiled
def from_dense(
    dense: Array,
    format: FormatName = "2:4",
    *,
    prune: Prune | None = None,
    sparsity: float | None = None,
    by_row: bool = False,
    block_size: int | None = None,
) -> SparseMatrix:
    """Compresses a copy of a NumPy array or torch tensor of two axes, or of three for a batch, on its own device.

    Nothing but zeros is dropped unless you ask, so without `prune` a matrix that is not 2:4 raises `Not24Error`.

    Args:
        format: "2:4", "csr", "blocked-ell" or "bitmap".
        prune: "strip" keeps the two largest of each four along a row. "tile" makes the transpose 2:4 too.
        sparsity: For all formats but 2:4, the share of the blocks to drop, the lightest first.
        by_row: Drops that share of each row of blocks.
        block_size: The side of those blocks: by default 16 for blocked-ELL, else 1.
    """
    memory = memory_of(dense, "dense")
    layout = _layout(format, dense.shape)
    conversion = conversion_to(format, prune, sparsity, by_row, block_size)
    view = input_view(dense, "dense", memory)
    if format != "2:4":
        converted = new_sparse("sparse_convert_dense", memory.handle(), view, conversion)
        return SparseMatrix._adopt(memory, converted, layout.batch)
    arrays = STRUCTURED.empty_arrays(memory, layout, dtype_name(dense.dtype))
    call("2_4_compress", memory.handle(), view, conversion.prune, STRUCTURED.describe(memory, layout, arrays), None)
    return SparseMatrix(layout, arrays)


@uncompiled
def from_arrays(
    format: FormatName,
    shape: Sequence[int],
    *,
    block_size: int | None = None,
    codes: Codes | None = None,
    group_size: int | None = None,
    dtype: Any = None,
    **arrays: Array,
) -> SparseMatrix:
    """Checks contiguous arrays, and wraps them without a copy. They have the shapes that they have in a file.

    Beside `values`, 2:4 takes `positions`, CSR `indices` and `offsets`, blocked-ELL `indices`, and a bitmap `mask` and
    `offsets`. With `codes` come `scales`, and `zero_points` if there are any. CSR without `values` has all ones.

    Args:
        codes, group_size: As in `SparseMatrix.quantize`.
        dtype: That of the weights that codes stand for. It is the scales' by default, and may differ if they are f32.
    """
    choose(FORMATS, format, "format")
    layout = _layout(format, shape, block_size)
    if block_size is not None and format != "blocked-ell":
        raise ValueError(f"{format} takes no block_size")
    if codes is not None:
        if format not in ("2:4", "bitmap"):
            raise ValueError(f"{format} takes no codes: only 2:4 and bitmaps are quantised")
        layout = layout._replace(
            codes=codes,
            group_size=quantization_to(codes, group_size, False).group_size,
            zero_points="zero_points" in arrays,
            dtype="" if dtype is None else dtype_name(dtype),
        )
    elif group_size is not None or dtype is not None:
        raise ValueError("group_size and dtype describe codes, but none were named")
    if format == "csr" and "values" not in arrays:
        layout = layout.without_values()
    names = layout.array_names
    if set(arrays) != set(names):
        raise TypeError(f"{format} has the arrays {', '.join(names)}, but was given {', '.join(arrays) or 'none'}")
    matrix = SparseMatrix(layout, [arrays[name] for name in names])
    matrix.validate()
    return matrix


@uncompiled
def from_sparse(
    sparse: Any, format: FormatName = "csr", *, block_size: int | None = None, dtype: Any = None
) -> SparseMatrix:
    """Takes a SciPy or torch matrix in any sparse layout.

    The result shares the arrays of a CSR matrix, unless the dtype changes or SciPy has yet to sort or sum its entries.

    Args:
        format: The result's, for which nothing but zeros is dropped.
        block_size: For blocked-ELL; 16 by default.
        dtype: The result's, if it is to differ.
    """
    if is_tensor(sparse) and str(sparse.layout).startswith("torch.sparse"):
        if sparse.ndim != 2 or sparse.dense_dim():
            raise ValueError(f"sparse has the shape {tuple(sparse.shape)}, but must have two axes, both sparse")
        csr = sparse.detach()
        if str(csr.layout) != "torch.sparse_csr":
            csr = csr.to_sparse_coo().to_sparse_csr()  # torch turns blocks into nothing else
        memory, values, indices, offsets = memory_on(csr.device), csr.values(), csr.col_indices(), csr.crow_indices()
    elif hasattr(sparse, "tocsr"):
        csr = sparse.tocsr()
        memory, values, indices, offsets = NUMPY, csr.data, csr.indices, csr.indptr
    else:
        raise TypeError(f"sparse is a {type(sparse).__name__}, but must be a sparse matrix of SciPy's or torch's")
    values, indices, offsets = memory.packed_together((values, indices, offsets), dtype)
    matrix = from_arrays("csr", csr.shape, values=values, indices=indices, offsets=offsets)
    if format != "csr":
        return matrix.convert(format, block_size=block_size)
    # SciPy sorts and sums such entries in place, even for a call that only reads, such as max().
    return matrix if getattr(csr, "has_canonical_format", True) else copy.deepcopy(matrix)
