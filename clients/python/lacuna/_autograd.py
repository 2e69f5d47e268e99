"""The gradients of products. Each is made of differentiable steps, so it has a gradient of its own."""

from typing import Any

import torch
from torch import Tensor

from ._extremes import extreme_gradients
from ._matrix import SparseMatrix
from ._product import new_epilogue
from ._sampling import sampled_values, sddmm
from ._transposition import by_columns, entry_coordinates, transposed


def in_torch(a: SparseMatrix) -> SparseMatrix:
    if a.device is not None:
        return a
    moved = a.to("cpu")
    moved._derived = a._derived
    return moved


def transposed_product(a: SparseMatrix, x: Tensor) -> Tensor:
    a = in_torch(a)
    if a.format in ("csr", "blocked-ell"):
        return transposed(a) @ x
    # The transpose of 2:4 is not 2:4, and sorting it into CSR would cost more than the dense product does.
    with torch.autocast(x.device.type, enabled=False):  # which leaves the other formats' products alone too
        y: Tensor = a.to_dense().mT @ x
    return y


def _without_broadcast(gradient: Tensor) -> Tensor:
    """The gradient of a sum is one number with strides of 0, and the fast kernels need whole lines."""
    return gradient.contiguous() if 0 in gradient.stride() else gradient


def _of_values(a: SparseMatrix, gradient: Tensor, x: Tensor) -> Tensor:
    """The axes over which the matrix was broadcast join the columns, so that one product sums over them all."""
    summed = range(gradient.ndim - (2 if a._layout.batch_count == 1 else 3))
    behind_rows = tuple(axis - len(summed) - 1 for axis in summed)
    left, right = (
        each.expand(*gradient.shape[:-2], -1, -1).movedim(tuple(summed), behind_rows).flatten(-len(summed) - 1)
        for each in (gradient, x)
    )
    values: Tensor = sddmm(left, right.mH, a, dtype=a.dtype).values
    return values


def _of_sums(a: SparseMatrix, gradient: Tensor) -> Tensor:
    """From the gradient of the rows' means. A count may be too large for 16 bits."""
    rows = a.shape[-2:-1] if a._has_one_pattern else a.shape[:-1]
    counts = a.arrays["offsets"].diff().clamp(min=1).view(*rows, 1)
    quotient: Tensor = gradient.to(torch.promote_types(gradient.dtype, torch.float32)) / counts
    return quotient.to(gradient.dtype)


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, values: Any, a: SparseMatrix, reduce: str, winners: Tensor | None) -> Tensor:
        ctx.a, ctx.reduce, ctx.is_vector = a, reduce, x.ndim == 1
        needs_x = ctx.needs_input_grad[1] or reduce in ("max", "min")
        # The backward pass reads the values through the matrix. Saving them makes it an error to change them before.
        is_watched = isinstance(values, Tensor) and not values.is_inference()
        ctx.save_for_backward(x if needs_x else None, values if is_watched else None)
        y: Tensor = a._multiply(x, None, None, new_epilogue(), {}, reduce, winners)
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        a, (x, _), gradient = in_torch(ctx.a), ctx.saved_tensors, _without_broadcast(gradients[0])
        needs_x, needs_values = ctx.needs_input_grad[:2]
        if ctx.is_vector:
            x, gradient = None if x is None else x[:, None], gradient[..., None]
        if ctx.reduce in ("max", "min"):
            of_x, of_values = extreme_gradients(a, x, gradient, ctx.reduce, needs_values)
        else:
            gradient = _of_sums(a, gradient) if ctx.reduce == "mean" else gradient
            of_x = transposed_product(a, gradient.conj()).conj() if needs_x else None
            of_values = _of_values(a, gradient, x) if needs_values else None
        if ctx.is_vector and of_x is not None:
            of_x = of_x[..., 0]
        return of_x, of_values, None, None, None  # autograd sums over the axes along which x was broadcast


class Sample(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, pattern: SparseMatrix, dtype: str) -> Tensor:
        ctx.pattern, ctx.dtype = pattern, x.dtype
        ctx.save_for_backward(x if ctx.needs_input_grad[1] else None, y if ctx.needs_input_grad[0] else None)
        values: Tensor = sampled_values(x, y, pattern, dtype)
        return values

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        x, y = ctx.saved_tensors
        # Only CSR multiplies features of 16 bits by values in f32.
        gradient = ctx.pattern.with_values(gradients[0] if ctx.pattern.format == "csr" else gradients[0].to(ctx.dtype))
        of_x = None if y is None else gradient @ y.mH
        of_y = None if x is None else transposed_product(gradient, x.conj()).mT
        return of_x, of_y, None, None


def _stored_columns(a: SparseMatrix) -> Tensor:
    """The column of each value of 2:4 or blocked-ELL. That of padding lies outside the matrix."""
    (pattern,), size = a._pattern, a._layout.block_size
    place = torch.arange(a.values.shape[-1], device=a.device)
    columns: Tensor
    if a.format == "2:4":
        columns = place // 2 * 4 + (pattern[..., place // 4] >> place % 4 * 2 & 3)
    else:
        block_row = torch.arange(a._layout.rows, device=a.device)[:, None] // size
        columns = pattern[..., block_row, place // size].long() * size + place % size
    return columns.expand(a.values.shape)


class Expansion(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, a: SparseMatrix) -> Tensor:
        ctx.a = a
        dense: Tensor = a.to_dense()
        return dense

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        a, gradient, cols = ctx.a, gradients[0], ctx.a.shape[-1]
        if a.format != "csr":
            columns = _stored_columns(a)
            padded = torch.nn.functional.pad(gradient, (0, 1))
            return padded.gather(-1, torch.where(columns < 0, cols, columns.clamp(max=cols))), None
        rows, columns = entry_coordinates(a)
        tall = gradient.flatten(a.values.ndim - 1, -2)
        entries = tall[..., rows, columns % max(cols, 1)]
        return torch.zeros_like(a.values).index_copy(-1, by_columns(a).places, entries), None
