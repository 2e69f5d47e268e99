"""Where a pruned weight's zeros must be."""

import re
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from .._create import from_dense
from .._formats import FORMATS, conversion_to
from .._layout import FormatName
from .._matrix import SparseMatrix

LEAST_SPARSITY = 0.1  # of a weight that counts as pruned already, if no sparsity is given


@dataclass(frozen=True)
class Pattern:
    name: str
    format: FormatName
    sparsity: float | None
    block_size: int | None
    kept: int = 0  # N of the pattern N:M
    run: int = 0  # M, or 0 if a sparsity decides

    @classmethod
    def parse(cls, name: str, sparsity: float | None, block_size: int | None) -> "Pattern":
        ratio, percent = re.fullmatch(r"(\d+):(\d+)", str(name)), re.fullmatch(r"(\d+\.?\d*)%", str(name))
        if not (ratio or percent or name in FORMATS):
            formats = ", ".join(map(repr, FORMATS))
            raise ValueError(f"format is {name!r}, but must be one of {formats}, or such as '50%' or '6:8'")
        if (ratio or percent) and (sparsity is not None or block_size is not None):
            raise ValueError(f"{name} takes no sparsity or block_size")
        format = cast("FormatName", name if name in FORMATS else "bitmap")
        sparsity = float(percent[1]) / 100 if percent else sparsity
        conversion_to(format, None, sparsity, False, block_size)
        if sparsity is not None and not 0 < sparsity < 1:
            raise ValueError(f"sparsity is {sparsity}, but must lie between 0 and 1")
        if block_size is not None and block_size < 1:
            raise ValueError(f"block_size is {block_size}, but must be positive")
        if ratio and not 0 < int(ratio[1]) < int(ratio[2]):
            raise ValueError(f"format is {name!r}, but N:M keeps N of M weights, at least one and not all")
        return cls(name, format, sparsity, block_size, *map(int, ratio.groups() if ratio else ()))

    @property
    def block(self) -> int:
        return self.block_size or (16 if self.format == "blocked-ell" else 1)

    def pack(self, weight: Tensor) -> SparseMatrix:
        return from_dense(weight, self.format, block_size=self.block_size)

    def _runs(self, matrix: Tensor) -> Tensor:
        runs: Tensor = nn.functional.pad(matrix, (0, -matrix.shape[1] % self.run)).unflatten(1, (-1, self.run))
        return runs

    def fits(self, weight: Tensor) -> bool:
        if self.run:
            return bool((self._runs(weight != 0).sum(2, dtype=torch.int32) <= self.kept).all())
        blocks = nn.functional.max_pool2d((weight != 0).float()[None], self.block, ceil_mode=True)
        # Whole blocks, of whole rows, seldom make up a share exactly.
        return int((blocks == 0).sum()) >= max(1, int((self.sparsity or LEAST_SPARSITY) * blocks.numel()))

    def largest(self, matrix: Tensor, by_row: bool = False) -> Tensor:
        """The matrix with zeros in the place of its smallest magnitudes."""
        if self.format == "2:4":
            pruned = from_dense(matrix, "2:4", prune="strip")
        elif self.run:
            runs = self._runs(matrix)
            smallest = runs.abs().argsort(dim=2, descending=True, stable=True)[..., self.kept :]
            return runs.scatter(2, smallest, 0).flatten(1)[:, : matrix.shape[1]]
        else:  # blocked-ELL stores as many blocks for every row as for the fullest
            by_row = by_row or self.format == "blocked-ell"
            pruned = from_dense(matrix, "csr", sparsity=self.sparsity, by_row=by_row, block_size=self.block)
        dense: Tensor = pruned.to_dense()
        return dense

    def keep(self, scores: Tensor, by_row: bool = False) -> Tensor:
        return self.largest(scores.clamp(min=torch.finfo(scores.dtype).tiny), by_row) != 0
