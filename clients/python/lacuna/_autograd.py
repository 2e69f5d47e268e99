"""Lets gradients pass through `a @ x` to a torch tensor x."""

from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from ._matrix import SparseMatrix


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, a: "SparseMatrix") -> torch.Tensor:
        ctx.a, ctx.is_vector = a, x.ndim == 1
        return a @ x

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        gradient = gradients[0][..., None] if ctx.is_vector else gradients[0]
        result = (ctx.a.T @ gradient.conj()).conj()
        return (result[..., 0] if ctx.is_vector else result), None  # autograd sums over a broadcast batch
