"""What sparsify has done."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from torch import Tensor

from .._matrix import SparseMatrix


@dataclass(frozen=True)
class LayerReport:
    """One weight of the model.

    Attributes:
        shape: For a linear layer, out_features and in_features. For experts, their number comes first.
        format: The sparse format, or None if the weight is dense.
        result: How it was pruned, or why it was left as it was.
        error: The norm of the change in the layer's output over the norm of that output, without the bias. The inputs
            are the calibration's, or else white noise.
        codes: "int4", "int8" or "e4m3", or None if the weight is not quantised.
    """

    name: str
    shape: tuple[int, ...]
    format: str | None
    result: str
    bytes_before: int
    bytes_after: int
    error: float
    codes: str | None = None


def unchanged(name: str, reason: str, weight: Tensor | SparseMatrix) -> LayerReport:
    format, codes = (None, None) if isinstance(weight, Tensor) else (weight.format, weight.codes)
    return LayerReport(name, tuple(weight.shape), format, reason, weight.nbytes, weight.nbytes, 0.0, codes)


def changed(name: str, result: str, weight: Tensor, matrix: SparseMatrix, squares: Tensor) -> LayerReport:
    """`squares` has the squared norms of the change in the output, and of the output."""
    error = float((squares[0] / squares[1]).sqrt()) if squares[0] else 0.0
    return LayerReport(name, matrix.shape, matrix.format, result, weight.nbytes, matrix.nbytes, error, matrix.codes)


class Report(Mapping[str, LayerReport]):
    """Each weight's `LayerReport` by its name, in the model's order. It prints as a table."""

    def __init__(self, layers: Mapping[str, LayerReport]) -> None:
        self._layers = dict(layers)

    def __getitem__(self, name: str) -> LayerReport:
        return self._layers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    @property
    def bytes_before(self) -> int:
        """Of all these weights. A tied one counts under each of its names."""
        return sum(layer.bytes_before for layer in self.values())

    @property
    def bytes_after(self) -> int:
        """Likewise."""
        return sum(layer.bytes_after for layer in self.values())

    def __repr__(self) -> str:
        rows = [("layer", "shape", "bytes before", "bytes after", "error", "result")]
        for each in self.values():
            shape = "x".join(map(str, each.shape))
            numbers = str(each.bytes_before), str(each.bytes_after), f"{each.error:.1%}"
            form = f"{each.format} in {each.codes}" if each.codes else each.format or "exact"
            rows.append((each.name, shape, *numbers, f"{form}: {each.result}"))
        rows.append(("total", "", str(self.bytes_before), str(self.bytes_after), "", ""))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>><", widths, strict=True)).rstrip()
            for row in rows
        )
