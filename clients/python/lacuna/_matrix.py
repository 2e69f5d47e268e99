"""The sparse matrix."""

from typing import Any, Literal

import numpy as np

from ._errors import NotSupportedError
from ._formats import COMPACT, FORMAT_OF_CODE, conversion_to, quantization_to
from ._layout import Codes, FormatName
from ._library import Owner, call, new_sparse
from ._memory import (
    NUMPY,
    Array,
    Dense,
    Memory,
    dtype_name,
    is_array,
    is_tensor,
    memory_of,
    memory_on,
    needs_gradient,
    uncompiled,
)
from ._product import Activation, epilogue_terms, multiply, new_epilogue
from ._storage import Storage
from ._structs import Epilogue, SparseInfo
from ._transposed import Transposed, swapped
from ._views import output_view

Prune = Literal["strip", "tile"]


class SparseMatrix(Storage):
    """A 2:4, CSR, blocked-ELL or bitmap matrix, or a batch of them, held in NumPy arrays or in torch tensors.

    Make one with `from_dense`, `from_sparse`, `from_arrays` or `load`, and multiply with `a @ x` or `x @ a.T`.
    """

    __array_ufunc__ = None  # so that NumPy leaves `x @ a` to this class

    @classmethod
    def _adopt(cls, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> "SparseMatrix":
        info = SparseInfo()
        call("sparse_get_info", sparse, info)
        return cls(*(COMPACT if info.codes else FORMAT_OF_CODE[info.format]).copy_arrays(memory, sparse, batch))

    @property
    def T(self) -> Transposed:
        """The transpose, for products. `x @ a.T` copies nothing."""
        return Transposed(self)

    @uncompiled
    def matmul(
        self,
        x: Dense,
        *,
        out: Dense | None = None,
        dtype: Any = None,
        alpha: Any = 1,
        beta: Any = None,
        c: Any = None,
        bias: Any = None,
        row_scale: Any = None,
        col_scale: Any = None,
        scale_d: Any = None,
        residual: Any = None,
        activation: Activation | None = None,
        p: float | None = None,
        q: float | None = None,
    ) -> Dense:
        """scale_d * activation(alpha * row_scale[i] * col_scale[j] * (self @ x) + beta * c + bias) + residual.

        Args:
            x: A vector, a matrix or a batch, on the matrix's device and in its dtype, or in 16 bits for CSR in float32.
                It decides whether the result is a NumPy array or a torch tensor.
            out: Receives the result. It may be `c`, `scale_d` or `residual`, but must not overlap another argument.
            dtype: The result's. By default x's, but int32 for int8 and float32 for FP8.
            alpha, beta: Numbers, or arrays of one element. `beta` is 1 if only `c` is given.
            c, bias, scale_d, residual: They broadcast as in `a @ x + bias`, so a bias for each row of a matrix has the
                shape (rows, 1).
            row_scale, col_scale: Numbers or vectors.
            activation, p, q: The activation and its parameters, as in the C API.

        Gradients reach x and the values through a plain product. With an epilogue or `out` they are an error.
        """
        scales = {"row_scale": row_scale, "col_scale": col_scale, "scale_d": scale_d}
        terms = epilogue_terms(alpha=alpha, beta=beta, c=c, bias=bias, residual=residual, **scales)
        result: Dense = self._multiply(x, out, dtype, new_epilogue(activation, p, q), terms)
        return result

    def _multiply(
        self,
        x: Array,
        out: Array | None,
        dtype: Any,
        epilogue: Epilogue,
        terms: dict[str, Array],
        reduce: str = "sum",
        winners: Array | None = None,
    ) -> Array:
        memory_of(x, "x")
        if self._needs_gradient(x, out, *terms.values()):
            if terms or epilogue.activation or out is not None or dtype is not None:
                raise RuntimeError("an epilogue has no gradient: use `a @ x` and torch's operators, or no_grad()")
            if not is_tensor(x):
                raise TypeError("the matrix's values require a gradient, so x must be a torch tensor")
            from ._autograd import Product

            return Product.apply(x, self.values, self, reduce, winners)
        a, own, given = self, self._layout.dtype, dtype_name(x.dtype)
        if self.values is None and given != own and (own != "float32" or given not in ("float16", "bfloat16")):
            a = SparseMatrix(self._layout.without_values(given), self._arrays)  # ones are the same in every type
        return multiply(a._sparse(), a._layout, a._memory, x, out, dtype, epilogue, terms, reduce, winners)

    def _needs_gradient(self, *operands: Array) -> bool:
        if self._layout.is_compact:
            self._refuse_gradient("a bitmap or a quantised matrix")
        return needs_gradient(self.values, *operands)

    def _refuse_gradient(self, what: str) -> None:
        if needs_gradient(*self._arrays):
            raise RuntimeError(f"{what} passes no gradient to the matrix's arrays: use `a.detach()`, or no_grad()")

    def __matmul__(self, x: Dense) -> Dense:
        return self.matmul(x) if is_array(x) else NotImplemented

    def __rmatmul__(self, x: Dense) -> Dense:
        rows: Array = x
        if not is_array(rows):
            return NotImplemented
        if not self._needs_gradient(rows):
            return x @ self._transposed_copy().T
        result: Dense = self.T @ rows if rows.ndim < 2 else swapped(self.T @ rows.swapaxes(-1, -2))
        return result

    @uncompiled
    def with_values(self, values: Array) -> "SparseMatrix":
        """The matrix with this pattern and other values, which gradients reach. It copies only values with gaps.

        They lie as `a.values` does, in any dtype. One more axis in front makes a batch that shares the pattern.
        """
        if self._layout.is_compact:
            raise NotSupportedError("a bitmap or a quantised matrix takes no other values: convert it first")
        memory = memory_of(values, "values")
        batch, pattern = self._layout.batch, self._pattern
        shape, own = tuple(values.shape), self._values_shape(batch)
        if shape != own:
            axes = 1 if self.format == "csr" else 2
            batch = shape[:-axes]
            if not self._has_one_pattern or len(batch) > 1 or shape[-axes:] != own[-axes:]:
                raise ValueError(f"values has the shape {shape}, but the matrix's have {own}")
            pattern = [array.reshape(array.shape[-axes:]) for array in pattern]
        values = values.resolve_conj().resolve_neg().contiguous() if is_tensor(values) else memory.packed(values)
        layout = self._layout._replace(batch=batch, has_values=True, dtype="")
        matrix = SparseMatrix(layout, [values, *pattern], self.edge_ids)
        matrix._derived = self._derived
        return matrix

    @uncompiled
    def with_edge_weights(self, weights: Array) -> "SparseMatrix":
        """As `with_values`, for a matrix of `from_edge_index`'s and a copy of weights in the order of those edges.

        They have the shape (E,), or (heads, E) for a batch.
        """
        ids = self.edge_ids
        if ids is None:
            raise ValueError("the matrix was not made by from_edge_index, so it has no order of edges")
        if memory_of(weights, "the edges' weights") is not self._memory:
            raise ValueError("the edges and their weights must be arrays of one kind, on one device")
        if weights.ndim not in (1, 2) or weights.shape[-1] != len(ids):
            raise ValueError(f"the weights have the shape {tuple(weights.shape)}, but need {len(ids)} in the last axis")
        if not is_tensor(weights):
            return self.with_values(np.take(weights, ids, -1))
        # Autograd saves the indices, which it cannot do with a tensor that was made for inference.
        return self.with_values(weights.index_select(-1, ids.clone() if ids.is_inference() else ids))

    @uncompiled
    def detach(self) -> "SparseMatrix":
        """The matrix in the same memory, which no gradient reaches."""
        return SparseMatrix(self._layout, [self._memory.packed(array) for array in self._arrays], self.edge_ids)

    @uncompiled
    def to_dense(self) -> Array:
        """A new dense array of the matrix's shape."""
        if self._needs_gradient():
            from ._autograd import Expansion

            return Expansion.apply(self.values, self)
        dense = self._memory.empty(self.shape, dtype_name(self.dtype))
        sparse = self._sparse()
        with self._memory.product_handle() as handle:
            call("sparse_to_dense", handle, sparse, output_view(dense, "dense", self._memory))
        return dense

    def to(self, device: Any = None, dtype: Any = None) -> "SparseMatrix":
        """The matrix on a torch device, or in another dtype. The arrays are shared if none needs a change."""
        if dtype is None and not isinstance(device, str | int) and type(device).__name__ not in ("device", "NoneType"):
            device, dtype = None, device
        return self._moved(self._memory if device is None else memory_on(device), dtype)

    def numpy(self) -> "SparseMatrix":
        """The matrix in NumPy's arrays, which share the memory of tensors on the CPU."""
        return self._moved(NUMPY, None)

    @uncompiled
    def _moved(self, memory: Memory, dtype: Any) -> "SparseMatrix":
        layout, cast = self._layout, 0
        if dtype is not None and dtype_name(dtype) == dtype_name(self.dtype):
            dtype = None
        elif dtype is not None and self.values is None:
            layout, dtype = layout._replace(dtype=dtype_name(dtype)), None
        elif dtype is not None and self.codes:  # scales in f32 serve every type, and are not rounded again
            layout, dtype, cast = (
                layout._replace(dtype=dtype_name(dtype)),
                "float32",
                layout.array_names.index("scales"),
            )
        arrays = memory.packed_together(self._arrays, dtype, cast)
        if memory is not NUMPY and self._needs_gradient():
            arrays[0] = self.values.to(arrays[0])
        return SparseMatrix(layout, arrays, None if self.edge_ids is None else memory.packed(self.edge_ids))

    @uncompiled
    def convert(
        self,
        format: FormatName,
        *,
        prune: Prune | None = None,
        sparsity: float | None = None,
        by_row: bool = False,
        block_size: int | None = None,
    ) -> "SparseMatrix":
        """A copy in any format, pruned as by `from_dense`.

        Repeated entries add up, zeros are dropped, and codes become the weights that they stand for.
        """
        self._refuse_gradient("a conversion")
        conversion = conversion_to(format, prune, sparsity, by_row, block_size)
        converted = new_sparse("sparse_convert", self._memory.handle(), self._sparse(), conversion)
        return self._adopt(self._memory, converted, self._layout.batch)

    @uncompiled
    def quantize(self, codes: Codes, *, group_size: int | None = None, zero_points: bool = False) -> "SparseMatrix":
        """A copy of a 2:4 matrix or a bitmap with the nearest code for each value. It keeps its dtype, which x has too.

        Args:
            codes: "int4", for 2:4 alone, "int8" or "e4m3".
            group_size: The columns that share a scale: a power of two from 32 on, or 0 for a whole row. By default 128
                for int4, and else 0.
            zero_points: Lets integer codes span each group's own range, and not one that is symmetric about 0.
        """
        self._refuse_gradient("quantising")
        quantization = quantization_to(codes, group_size, zero_points)
        quantized = new_sparse("sparse_quantize", self._memory.handle(), self._sparse(), quantization)
        return self._adopt(self._memory, quantized, self._layout.batch)

    @uncompiled
    def transpose(self) -> "SparseMatrix":
        """A transposed copy in the same format. That of a 2:4 matrix must be 2:4 too, as after `prune="tile"`."""
        if self.format != "2:4" and self._needs_gradient():
            from ._transposition import transposed

            return transposed(self)
        self._refuse_gradient("a transposed copy of 2:4")
        copy = new_sparse("sparse_transpose", self._memory.handle(), self._sparse(), 0, None)
        return self._adopt(self._memory, copy, self._layout.batch)

    def _transposed_copy(self) -> "SparseMatrix":
        return (self.convert("csr") if self.format in ("2:4", "bitmap") else self).transpose()
