"""The sparse matrix."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeVar, cast

from ._formats import COMPACT, FORMAT_OF_CODE, FORMATS, conversion_to, packed_view, quantization_to, weight_dtype
from ._layout import Codes, FormatName, Layout
from ._library import Owner, call, new_sparse
from ._memory import (
    NUMPY,
    Array,
    Memory,
    dtype_name,
    is_array,
    is_tensor,
    memory_of,
    memory_on,
    needs_gradient,
    uncompiled,
)
from ._product import Activation, epilogue_terms, multiply, new_epilogue, new_result
from ._structs import ROUTE_NAMES, ROUTES, Optimization, RouteInfo, SparseInfo, choose
from ._views import output_view

Dense = TypeVar("Dense")
Prune = Literal["strip", "tile"]
Route = Literal[FormatName, "dense"]


class SparseMatrix:
    """A 2:4, CSR, blocked-ELL or bitmap matrix, or a batch of them, held in NumPy arrays or in torch tensors.

    Make one with `from_dense`, `from_sparse`, `from_arrays` or `load`, and multiply with `a @ x` or `x @ a.T`.
    """

    __array_ufunc__ = None  # so that NumPy leaves `x @ a` to this class

    def __init__(self, layout: Layout, arrays: Sequence[Array]) -> None:
        self._layout = layout
        self._format = FORMATS[layout.format]
        self._arrays = tuple(arrays)
        self._memory = memory_of(arrays[0], "values")
        for name, array in self.arrays.items():
            if memory_of(array, name) is not self._memory:
                raise ValueError(f"{name} and values must be arrays of one kind, on one device")
        self._wrapped: tuple[list[int], Owner] | None = None
        self._sparse()

    @classmethod
    def _adopt(cls, memory: Memory, sparse: Owner, batch: tuple[int, ...]) -> "SparseMatrix":
        info = SparseInfo()
        call("sparse_get_info", sparse, info)
        return cls(*(COMPACT if info.codes else FORMAT_OF_CODE[info.format]).copy_arrays(memory, sparse, batch))

    def _sparse(self) -> Owner:
        # A tensor's memory can move, as it does when another process comes to share it.
        addresses = [packed_view(self._memory, array, name).pointer for name, array in self.arrays.items()]
        if self._wrapped is None or self._wrapped[0] != addresses:
            with self._memory.product_handle() as handle:
                self._wrapped = addresses, self._format.wrap(self._memory, handle, self._layout, self._arrays)
        return self._wrapped[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseMatrix, (self._layout, self._arrays)

    def __repr__(self) -> str:
        device = "" if self.device is None else f", device={self.device}"
        codes = f", codes={self.codes!r}, group_size={self.group_size}" if self.codes else ""
        return f"SparseMatrix({self.format!r}, shape={self.shape}, dtype={self.dtype}{codes}{device})"

    @property
    def format(self) -> FormatName:
        """The name of the format."""
        return self._format.name

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows and columns, after the number of matrices if this is a batch."""
        return self._layout.shape

    @property
    def block_size(self) -> int | None:
        """The side of blocked-ELL's blocks."""
        return self._layout.block_size or None

    @property
    def codes(self) -> Codes | None:
        """What a quantised matrix stores in the place of each value."""
        return cast("Codes", self._layout.codes) or None

    @property
    def group_size(self) -> int | None:
        """The columns of a quantised matrix that share a scale, or 0 if a whole row does."""
        return self._layout.group_size if self.codes else None

    @property
    def dtype(self) -> Any:
        """The NumPy or torch dtype of the values, or of the weights that codes stand for."""
        return self._memory.dtype(weight_dtype(self._layout, self._arrays))

    @property
    def device(self) -> Any:
        """The arrays' torch device, or None if they are NumPy's."""
        return self._memory.device

    @property
    def arrays(self) -> dict[str, Array]:
        """The arrays themselves, by their names in the file format. Products read them as they are then."""
        return dict(zip(self._layout.array_names, self._arrays, strict=True))

    @property
    def nbytes(self) -> int:
        """The size of the arrays."""
        return sum(int(array.nbytes) for array in self._arrays)

    @property
    def T(self) -> "Transposed":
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
            x: A vector, a matrix or a batch, in the matrix's dtype and on its device. It decides whether the result
                is a NumPy array or a torch tensor.
            out: Receives the result. It may be `c`, `scale_d` or `residual`, but must not overlap another argument.
            dtype: The result's. By default x's, but int32 for int8 and float32 for FP8.
            alpha, beta: Numbers, or arrays of one element. `beta` is 1 if only `c` is given.
            c, bias, scale_d, residual: They broadcast as in `a @ x + bias`, so a bias for each row of a matrix has the
                shape (rows, 1).
            row_scale, col_scale: Numbers or vectors.
            activation, p, q: The activation and its parameters, as in the C API.

        Gradients reach a torch tensor x through a plain product. With an epilogue or `out` they are an error.
        """
        scales = {"row_scale": row_scale, "col_scale": col_scale, "scale_d": scale_d}
        terms = epilogue_terms(alpha=alpha, beta=beta, c=c, bias=bias, residual=residual, **scales)
        if needs_gradient(x, out, *terms.values()):
            if terms or any(each is not None for each in (out, dtype, activation)):
                raise RuntimeError("an epilogue has no gradient: use `a @ x` and torch's operators, or no_grad()")
            from ._autograd import Product

            result: Dense = Product.apply(x, self)
            return result
        epilogue = new_epilogue(activation, p, q)
        result = multiply(self._sparse(), self._layout, self._memory, x, out, dtype, epilogue, terms)
        return result

    def __matmul__(self, x: Dense) -> Dense:
        return self.matmul(x) if is_array(x) else NotImplemented

    def __rmatmul__(self, x: Dense) -> Dense:
        return x @ self._transposed_copy().T if is_array(x) else NotImplemented

    @uncompiled
    def to_dense(self) -> Array:
        """A new dense array of the matrix's shape."""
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
        layout = self._layout
        if not self.codes or dtype is None or dtype_name(dtype) == dtype_name(self.dtype):
            return SparseMatrix(layout, memory.packed_together(self._arrays, None if self.codes else dtype))
        # Scales in f32 serve every type, and are not rounded again.
        arrays = memory.packed_together(self._arrays, "float32", layout.array_names.index("scales"))
        return SparseMatrix(layout._replace(dtype=dtype_name(dtype)), arrays)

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
        quantization = quantization_to(codes, group_size, zero_points)
        quantized = new_sparse("sparse_quantize", self._memory.handle(), self._sparse(), quantization)
        return self._adopt(self._memory, quantized, self._layout.batch)

    @uncompiled
    def transpose(self) -> "SparseMatrix":
        """A transposed copy in the same format. That of a 2:4 matrix must be 2:4 too, as after `prune="tile"`."""
        transposed = new_sparse("sparse_transpose", self._memory.handle(), self._sparse(), 0, None)
        return self._adopt(self._memory, transposed, self._layout.batch)

    def _transposed_copy(self) -> "SparseMatrix":
        return (self.convert("csr") if self.format in ("2:4", "bitmap") else self).transpose()

    def optimize(self, columns: int = 128, memory_limit: int | None = None, route: Route | None = None) -> None:
        """Picks the fastest kernels for an x of about so many columns, or those of the format that `route` names.

        It may keep a repacked copy of at most `memory_limit` bytes, so call it again after changing the arrays.
        """
        limit = 2**63 - 1 if memory_limit is None else memory_limit
        optimization = Optimization(expected_n=columns, memory_limit_bytes=limit, route=choose(ROUTES, route, "route"))
        call("sparse_optimize", self._memory.handle(), self._sparse(), optimization)

    @property
    def route(self) -> Route:
        """The format whose kernels multiply the matrix: its own, unless `optimize` has picked another."""
        info = RouteInfo()
        call("sparse_get_route", self._sparse(), info)
        return cast("Route", ROUTE_NAMES[info.route])

    def validate(self) -> None:
        """Raises `InvalidError` at the first bad offset, index or position. It waits for a GPU."""
        call("sparse_validate", self._memory.handle(), self._sparse(), None)


class Transposed:
    """What `a.T` gives. `a.T @ x` transposes a copy each time, so for many such products keep `a.transpose()`."""

    __array_ufunc__ = None

    def __init__(self, matrix: SparseMatrix) -> None:
        self.T = matrix
        self.shape = (*matrix.shape[:-2], matrix.shape[-1], matrix.shape[-2])

    def __matmul__(self, x: Dense) -> Dense:
        return self.T._transposed_copy() @ x if is_array(x) else NotImplemented

    def __rmatmul__(self, x: Dense) -> Dense:
        if not is_array(x):
            return NotImplemented
        result: Dense = self._times_rows(x)
        return result

    @uncompiled
    def _times_rows(self, x: Array) -> Array:
        a = self.T
        if x.ndim < 2:
            return a @ x
        if len(a.shape) > 2 or needs_gradient(x):
            y = (a @ x.swapaxes(-1, -2)).swapaxes(-1, -2)
            return y.contiguous() if is_tensor(y) else NUMPY.packed(y)
        tokens = math.prod(x.shape[:-1])
        y = new_result(x, (*x.shape[:-1], a.shape[0]))
        a.matmul(x.reshape(tokens, x.shape[-1]).T, out=y.reshape(tokens, a.shape[0]).T)
        return y
