"""Chooses scales and zero points, rounds weights to codes, and packs exactly those.

A step is a code less its zero point, so a weight is its step times its scale, and a pruned weight's step is 0.
"""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from .._create import from_dense
from .._layout import FormatName, ceil_div
from .._matrix import SparseMatrix
from .._memory import dtype_name
from .._structs import choose

Bits = Literal[4, 8, "fp8"]

_CODES = {4: "int4", 8: "int8", "fp8": "e4m3"}
_LIMITS = {"int4": (-8, 7), "int8": (-128, 127), "e4m3": (-448, 448)}
# The shares of a group's range that its codes may span. Eight bits gain nothing by clipping.
_INT4_SPANS = [1 - 0.03 * each for each in range(12)]
_LEAST_HALF = 2.0**-24


@dataclass(frozen=True)
class Quantization:
    codes: str
    group_size: int  # 0 for a whole row
    has_zero_points: bool

    @classmethod
    def parse(
        cls, format: FormatName, bits: Bits | None, group_size: int | None, zero_points: bool | None
    ) -> "Quantization | None":
        if bits is None:
            if group_size is not None or zero_points:
                raise ValueError("group_size and zero_points need bits")
            return None
        codes = choose(_CODES, bits, "bits")
        if format not in ("2:4", "bitmap"):
            raise ValueError(f"{format} cannot be quantised: only 2:4 and bitmaps, such as '50%' and '6:8', take bits")
        if format == "bitmap" and codes == "int4":
            raise ValueError("bits is 4, which is for 2:4 alone: a bitmap takes 8 or 'fp8'")
        if zero_points and codes == "e4m3":
            raise ValueError("FP8 has no zero points")
        if group_size is None:
            group_size = 128 if codes == "int4" else 0
        if group_size and (group_size < 32 or group_size & (group_size - 1)):
            raise ValueError(f"group_size is {group_size}, but must be a power of two from 32 on, or 0 for a whole row")
        return cls(codes, group_size, codes == "int4" if zero_points is None else zero_points)

    def steps(self, weights: Tensor, scales: Tensor, zero_points: Tensor) -> Tensor:
        """The nearest, in f32."""
        lowest, highest = _LIMITS[self.codes]
        steps = (weights.float() / scales).clamp_(lowest - zero_points, highest - zero_points)
        return steps.to(torch.float8_e4m3fn).float() if self.codes == "e4m3" else steps.round_()

    def grouped(self, matrix: Tensor) -> Tensor:
        """With an axis for the groups. The last is padded with zeros."""
        size = min(self.group_size, matrix.shape[-1]) or matrix.shape[-1]
        groups: Tensor = nn.functional.pad(matrix, (0, -matrix.shape[-1] % size)).unflatten(-1, (-1, size))
        return groups

    def _spanning(self, low: Tensor, high: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        lowest, highest = _LIMITS[self.codes]
        exact = (high - low) / (highest - lowest) if self.has_zero_points else (high / highest).maximum(low / lowest)
        exact = exact.clamp(min=_LEAST_HALF if dtype == torch.float16 else torch.finfo(dtype).tiny)
        scales = exact.to(dtype)  # and upwards, since a smaller one would clip
        scales = torch.where(scales < exact, scales.nextafter(torch.full_like(scales, torch.inf)), scales)
        if not self.has_zero_points:
            return scales, torch.zeros_like(low)
        return scales, (lowest - low / scales).round().clamp(lowest, highest)

    def fit(self, weight: Tensor, costs: Tensor | None) -> "Grid":
        """For each group, the grid with the least squared error. `costs` weighs the errors of each column."""
        groups = self.grouped(weight.float())
        low, high = groups.amin(2, keepdim=True).clamp(max=0), groups.amax(2, keepdim=True).clamp(min=0)
        scales, zero_points = self._spanning(low, high, weight.dtype)
        least = torch.full_like(low, torch.inf)
        for span in _INT4_SPANS if self.codes == "int4" else ():
            tried = self._spanning(span * low, span * high, weight.dtype)
            errors = (decoded(self.steps(groups, *tried), tried[0]) - groups).square_()
            error = (errors if costs is None else errors.mul_(self.grouped(costs))).sum(2, keepdim=True)
            is_better = error < least
            least = error.where(is_better, least)
            scales, zero_points = tried[0].where(is_better, scales), tried[1].where(is_better, zero_points)
        return Grid(self, scales[..., 0], zero_points[..., 0])


def decoded(steps: Tensor, scales: Tensor) -> Tensor:
    """As the library defines a weight: the product in f32, rounded to the matrix's type."""
    return (steps * scales.float()).to(scales.dtype)


@dataclass(frozen=True)
class Grid:
    """The weights that a matrix's codes can stand for. Its tensors are rows x groups."""

    quantization: Quantization
    scales: Tensor
    zero_points: Tensor

    def nearest(self, weight: Tensor) -> Tensor:
        groups = self.quantization.grouped(weight)
        steps = self.quantization.steps(groups, self.scales[..., None], self.zero_points[..., None])
        return steps.flatten(1)[:, : weight.shape[1]]

    def pack(self, steps: Tensor, format: FormatName, dtype: torch.dtype) -> SparseMatrix:
        quantization, zero_points = self.quantization, self.zero_points.to(torch.int8)
        plain = from_dense(steps, format)
        values, *pattern = plain._arrays
        if quantization.has_zero_points:
            width = quantization.group_size or 2 * steps.shape[1] + 4  # past every place of a row
            places = torch.arange(steps.shape[1] if format == "bitmap" else values.shape[1], device=steps.device)
            if format == "bitmap":
                values += zero_points[:, places // width][steps != 0]
            else:
                values += zero_points[:, 2 * places // width]
        if quantization.codes == "e4m3":
            codes = values.to(torch.float8_e4m3fn).view(torch.uint8)
        elif quantization.codes == "int4":
            halves = values.to(torch.int8).view(torch.uint8) & 15
            codes = halves[:, ::2] | halves[:, 1::2] << 4
        else:
            codes = values.to(torch.int8)
        layout = plain._layout._replace(
            codes=quantization.codes,
            group_size=quantization.group_size,
            zero_points=quantization.has_zero_points,
            dtype=dtype_name(dtype),
        )
        arrays = [codes, *pattern, self.scales, zero_points][: len(layout.array_names)]
        return SparseMatrix(layout, [array.contiguous() for array in arrays])


def quantized_part(matrix: SparseMatrix, rows: slice, cols: slice) -> SparseMatrix:
    """A copy with the same codes. The columns begin with a group."""
    layout, scales = matrix._layout, matrix.arrays["scales"]
    unscaled = {**matrix.arrays, "scales": torch.ones_like(scales, dtype=torch.float32)}
    steps = SparseMatrix(layout._replace(dtype="float32"), list(unscaled.values())).to_dense()[rows, cols]
    start, stop, _ = cols.indices(layout.cols)
    size = layout.group_size or layout.cols
    own = rows, slice(start // size, ceil_div(stop, size))
    zero_points = matrix.arrays.get("zero_points", torch.zeros_like(scales))[own].to(torch.int8, copy=True)
    if layout.codes == "int4":  # only the low four bits count
        zero_points = zero_points << 4 >> 4
    grid = Grid(Quantization(layout.codes, layout.group_size, layout.zero_points), scales[own].clone(), zero_points)
    return grid.pack(steps, matrix.format, matrix.dtype)
