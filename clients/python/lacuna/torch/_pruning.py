"""The methods of pruning. Each takes a weight as out_features x in_features, and gives a dense one with zeros.

The Hessian is the mean of x x^T over the layer's inputs x.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .._create import from_dense
from .._errors import Not24Error
from .._formats import FormatName, conversion_to
from .._matrix import SparseMatrix

LAZY_COLUMNS = 128  # SparseGPT updates the rest of the matrix once for so many
DAMPINGS = (0.01, 0.1, 1.0)  # shares of the Hessian's mean diagonal; the first that makes it invertible is taken
LEAST_SPARSITY = 0.1  # of a weight that counts as pruned already, if no sparsity is given


@dataclass(frozen=True)
class Pattern:
    """Where the zeros must be."""

    format: FormatName
    sparsity: float | None
    block_size: int | None

    def __post_init__(self) -> None:
        conversion_to(self.format, None, self.sparsity, False, self.block_size)
        if self.sparsity is not None and not 0 < self.sparsity < 1:
            raise ValueError(f"sparsity is {self.sparsity}, but must lie between 0 and 1")
        if self.block_size is not None and self.block_size < 1:
            raise ValueError(f"block_size is {self.block_size}, but must be positive")

    @property
    def block(self) -> int:
        return self.block_size or (16 if self.format == "blocked-ell" else 1)

    def pack(self, weight: Tensor) -> SparseMatrix:
        return from_dense(weight, self.format, block_size=self.block_size)

    def fits(self, weight: Tensor) -> bool:
        if self.format != "2:4":
            blocks = nn.functional.max_pool2d((weight != 0).float()[None], self.block, ceil_mode=True)
            # Whole blocks, of whole rows, seldom make up a share exactly.
            return int((blocks == 0).sum()) >= max(1, int((self.sparsity or LEAST_SPARSITY) * blocks.numel()))
        try:
            self.pack(weight)
        except Not24Error:
            return False
        return True

    def largest(self, matrix: Tensor, by_row: bool = False) -> Tensor:
        """The matrix with zeros in the place of its smallest magnitudes."""
        if self.format == "2:4":
            pruned = from_dense(matrix, "2:4", prune="strip")
        else:  # blocked-ELL stores as many blocks for every row as for the fullest
            by_row = by_row or self.format == "blocked-ell"
            pruned = from_dense(matrix, "csr", sparsity=self.sparsity, by_row=by_row, block_size=self.block)
        dense: Tensor = pruned.to_dense()
        return dense

    def keep(self, scores: Tensor, by_row: bool = False) -> Tensor:
        return self.largest(scores.clamp(min=torch.finfo(scores.dtype).tiny), by_row) != 0


def wanda(weight: Tensor, hessian: Tensor, pattern: Pattern) -> Tensor:
    """Keeps, in each row, the weights whose magnitude times the norm of their input is largest (Sun et al., 2023)."""
    return weight * pattern.keep(weight.abs() * hessian.diagonal().sqrt(), by_row=True)


def _inverse_factor(hessian: Tensor) -> Tensor:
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


def sparsegpt(weight: Tensor, hessian: Tensor, pattern: Pattern, mask: Tensor | None) -> Tensor:
    """Prunes column by column, and changes the later columns to make up for it (Frantar and Alistarh, 2023)."""
    factor = _inverse_factor(hessian)
    pivots = factor.diagonal()[:, None]
    columns = weight.T.to(hessian.dtype, memory_format=torch.contiguous_format, copy=True)
    if mask is None and pattern.block > 1:
        mask = pattern.keep((columns / pivots).square().T)
    dropped = torch.zeros_like(columns, dtype=torch.bool) if mask is None else ~mask.T
    for start in range(0, len(columns), LAZY_COLUMNS):
        end = min(start + LAZY_COLUMNS, len(columns))
        if mask is None and pattern.format != "2:4":
            dropped[start:end] = ~pattern.keep((columns[start:end] / pivots[start:end]).square())
        errors = torch.empty_like(columns[start:end])
        for j in range(start, end):
            if mask is None and pattern.format == "2:4" and j % 4 == 0 and end - j > 2:
                scores = (columns[j : j + 4] / pivots[j : j + 4]).abs()
                dropped[j : j + 4].scatter_(0, scores.topk(len(scores) - 2, dim=0, largest=False).indices, True)
            error = torch.div(columns[j] * dropped[j], pivots[j], out=errors[j - start])
            columns[j + 1 : end].addr_(factor[j, j + 1 : end], error, alpha=-1)
        columns[end:].addmm_(factor[start:end, end:].T, errors, alpha=-1)
    return columns.masked_fill_(dropped, 0).T.to(weight.dtype)


def output_error(weight: Tensor, pruned: Tensor, hessian: Tensor | None) -> float:
    def norm(matrix: Tensor) -> Tensor:
        return ((matrix if hessian is None else matrix @ hessian) * matrix).sum().clamp(min=0).sqrt()

    wide = weight.to(torch.promote_types(weight.dtype, torch.float32))
    change = norm(wide - pruned)
    return float(change / norm(wide)) if change else 0.0
