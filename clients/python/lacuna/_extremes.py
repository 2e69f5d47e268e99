"""The gradients of the largest or least term of each row of a CSR matrix.

Terms that tie share the gradient evenly, so it does not depend on the order of the edges. The library's winners name
only the first of them, so this computes the terms again.
"""

import math

import torch
from torch import Tensor

from ._layout import Layout
from ._matrix import SparseMatrix
from ._memory import dtype_name
from ._transposition import by_columns, entry_coordinates

_TERMS_AT_ONCE = 1 << 24  # all of them, one for each edge and feature, may not fit the device


def _shares(terms: Tensor, rows: Tensor, gradient: Tensor, reduce: str) -> tuple[Tensor, Tensor]:
    """Which terms won, and each one's share of its row's gradient."""
    best = terms.new_zeros(gradient.shape)
    best.scatter_reduce_(-2, rows[:, None].expand(terms.shape), terms, f"a{reduce}", include_self=False)
    won = (terms == best.index_select(-2, rows)) | terms.isnan()
    ties = torch.zeros_like(best, dtype=torch.int32).index_add_(-2, rows, won.int()).clamp_(min=1)
    return won, torch.where(won, (gradient.to(terms.dtype) / ties).index_select(-2, rows), 0)


def extreme_gradients(
    a: SparseMatrix, x: Tensor, gradient: Tensor, reduce: str, needs_values: bool
) -> tuple[Tensor | None, Tensor | None]:
    (_, offsets, places), (rows, cols) = by_columns(a), entry_coordinates(a)
    x = x.expand(*gradient.shape[:-2], -1, -1)
    shape, wide = x.shape, torch.promote_types(x.dtype, torch.float32)
    if not a._has_one_pattern:
        x, gradient = x.flatten(-3, -2), gradient.flatten(-3, -2)
    weights = 1 if a.values is None else a.values.index_select(-1, places).to(wide)[..., None]
    # A product with this matrix adds up each column's entries in a fixed order, which a GPU's scatter would not.
    layout = Layout("csr", x.shape[-2], len(places)).without_values(dtype_name(wide))
    sums = SparseMatrix(layout, [torch.arange(len(places), device=x.device), offsets])

    of_x, of_entries = [], x.new_zeros((*x.shape[:-2], len(places)), dtype=wide)
    step = max(_TERMS_AT_ONCE // max(math.prod(of_entries.shape), 1), 1)
    for x_part, gradient_part in zip(x.split(step, -1), gradient.split(step, -1), strict=True):
        features = x_part.index_select(-2, cols).to(wide)
        won, shares = _shares((features * weights).detach(), rows, gradient_part, reduce)
        of_x.append(sums @ torch.where(won, shares * weights, 0))
        if needs_values:
            of_entries = of_entries + (shares * torch.where(won, features, 0)).sum(-1)
    of_values = None
    if needs_values:
        of_entries = of_entries.sum_to_size(*a.values.shape[:-1], len(places))
        of_values = of_entries.new_zeros(a.values.shape).index_copy(-1, places, of_entries)
    return torch.cat(of_x, -1).view(shape), of_values
