"""The methods of pruning. Each takes a weight as out_features x in_features, and gives a dense one with zeros.

The Hessian is the mean or the sum of x x^T over the layer's inputs x.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ._pattern import Pattern
from ._quantization import Grid, decoded

LAZY_COLUMNS = 128  # SparseGPT updates the rest of the matrix once for so many
DAMPINGS = (0.01, 0.1, 1.0)  # shares of the Hessian's mean diagonal; the first that makes it invertible is taken


def wanda(weight: Tensor, hessian: Tensor, pattern: Pattern) -> Tensor:
    """Keeps, in each row, the weights whose magnitude times the norm of their input is largest (Sun et al., 2023)."""
    return weight * pattern.keep(weight.abs() * hessian.diagonal().sqrt(), by_row=True)


def inverse_factor(hessian: Tensor) -> Tensor:
    """The upper Cholesky factor of the inverse. Row j tells how the later columns best make up for column j."""
    scale = float(hessian.diagonal().mean()) or 1.0
    for damping in DAMPINGS:
        # Factoring the reversed matrix gives this with one factorisation and one triangular solve.
        reverse = hessian.flip(0, 1).div_(scale)
        reverse.diagonal().add_(damping)
        lower, failed = torch.linalg.cholesky_ex(reverse)
        if not failed:
            identity = reverse.zero_().fill_diagonal_(1)
            factor: Tensor = torch.linalg.solve_triangular(lower, identity, upper=False).flip(0, 1)
            return factor
    raise ValueError("the Hessian of its inputs cannot be inverted")


def _columns(weight: Tensor, factor: Tensor) -> Tensor:
    return weight.T.to(factor.dtype, memory_format=torch.contiguous_format, copy=True)


def _compensate(columns: Tensor, factor: Tensor, lazy: int, loss_of: Callable[[int], Tensor]) -> None:
    """Asks what each column in turn loses, and changes the later ones to make up for it.

    At a multiple of `lazy`, all later columns are up to date, and in between those before the next multiple are.
    """
    for start in range(0, len(columns), lazy):
        end = min(start + lazy, len(columns))
        errors = torch.empty_like(columns[start:end])
        for j in range(start, end):
            error = torch.div(loss_of(j), factor[j, j], out=errors[j - start])
            columns[j + 1 : end].addr_(factor[j, j + 1 : end], error, alpha=-1)
        columns[end:].addmm_(factor[start:end, end:].T, errors, alpha=-1)


def sparsegpt(weight: Tensor, factor: Tensor, pattern: Pattern, mask: Tensor | None) -> Tensor:
    """Prunes column by column, and changes the later columns to make up for it (Frantar and Alistarh, 2023)."""
    columns, pivots = _columns(weight, factor), factor.diagonal()[:, None]
    if mask is None and pattern.block > 1:
        mask = pattern.keep((columns / pivots).square().T)
    dropped = torch.zeros_like(columns, dtype=torch.bool) if mask is None else ~mask.T
    chosen_at_once = pattern.run or LAZY_COLUMNS

    def loss_of(j: int) -> Tensor:
        if mask is None and j % chosen_at_once == 0:
            part = slice(j, j + chosen_at_once)
            scores = columns[part] / pivots[part]
            if not pattern.run:
                dropped[part] = ~pattern.keep(scores.square())
            elif len(scores) > pattern.kept:
                smallest = scores.abs().topk(len(scores) - pattern.kept, dim=0, largest=False).indices
                dropped[part].scatter_(0, smallest, True)
        return columns[j] * dropped[j]

    _compensate(columns, factor, max(LAZY_COLUMNS // chosen_at_once, 1) * chosen_at_once, loss_of)
    return columns.masked_fill_(dropped, 0).T.to(weight.dtype)


def compensated_steps(pruned: Tensor, factor: Tensor, grid: Grid) -> Tensor:
    """Rounds column by column, with the same compensation, which is linear and so adds to that of the pruning.

    In a sweep of its own, the grid can fit the weights that pruning has kept and changed.
    """
    columns, kept = _columns(pruned, factor), (pruned != 0).T.contiguous()
    scales, zero_points = grid.scales.T.contiguous(), grid.zero_points.T.contiguous()
    steps = torch.empty_like(columns)

    def loss_of(j: int) -> Tensor:
        group = j // (grid.quantization.group_size or len(columns))
        steps[j] = grid.quantization.steps(columns[j] * kept[j], scales[group], zero_points[group])
        return columns[j] - decoded(steps[j], scales[group])

    _compensate(columns, factor, LAZY_COLUMNS, loss_of)
    return steps.T


def squared_outputs(weight: Tensor, pruned: Tensor, hessian: Tensor | None) -> Tensor:
    """The squared norms of the change in the layer's output, and of that output."""
    wide = weight.to(torch.promote_types(weight.dtype, torch.float32))
    squares = [((each if hessian is None else each @ hessian) * each).sum() for each in (wide - pruned, wide)]
    return torch.stack(squares).clamp(min=0)
