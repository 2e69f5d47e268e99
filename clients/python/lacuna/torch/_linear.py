"""The sparse layer."""

import sys
from typing import Any

import torch
from torch import Tensor, nn

from .._create import from_dense
from .._layout import FormatName
from .._matrix import SparseMatrix
from . import _ops
from ._modules import SparseModule
from ._weight import DTYPES, SparseWeight

_PLAIN_LAYERS = ("transformers.pytorch_utils.Conv1D", "transformers.models.falcon.modeling_falcon.FalconLinear")
# With those of torch.nn.utils.prune and parametrize.
_PLAIN_PARTS = {"weight", "bias", "weight_orig", "weight_mask", "bias_orig", "bias_mask", "parametrizations"}


def is_conv1d(module: nn.Module) -> bool:
    """Whether it is transformers' Conv1D: a linear layer whose weight is [in, out]."""
    utilities = sys.modules.get("transformers.pytorch_utils")
    return utilities is not None and isinstance(module, utilities.Conv1D)


def is_dense_layer(module: nn.Module) -> bool:
    return isinstance(module, nn.Linear) or is_conv1d(module)


def peculiarity(layer: nn.Module) -> str | None:
    """What a dense layer has that a SparseLinear in its place would lose."""
    kind = next(kind for kind in type(layer).__mro__ if "forward" in vars(kind))
    is_patched = "forward" in vars(layer) and not hasattr(layer, "_hf_hook")  # accelerate's only moves tensors
    if is_patched or not (kind is nn.Linear or f"{kind.__module__}.{kind.__name__}" in _PLAIN_LAYERS):
        return f"{type(layer).__name__} has a forward pass of its own"
    parts = [name for name in (*layer._parameters, *layer._buffers, *layer._modules) if name not in _PLAIN_PARTS]
    return f"it also holds {', '.join(parts)}" if parts else None


def is_replaceable(module: nn.Module) -> bool:
    return is_dense_layer(module) and not peculiarity(module)


def dense_shape(layer: nn.Module) -> torch.Size:
    """That of a dense or sparse layer's weight, which is [in, out] for a Conv1D."""
    shape: torch.Size = dense_tensor(layer, "weight").shape
    return shape


def dense_tensor(layer: nn.Module, name: str) -> Any:
    """A layer's weight or bias. torch.nn.utils.prune brings the attribute itself up to date only in a forward pass."""
    if hasattr(layer, f"{name}_orig") and hasattr(layer, f"{name}_mask"):
        return getattr(layer, f"{name}_orig") * getattr(layer, f"{name}_mask")
    return getattr(layer, name)


def dense_matrix(layer: nn.Module) -> Tensor:
    """The weight as out_features x in_features."""
    weight: Tensor = dense_tensor(layer, "weight").detach()
    return weight.T if is_conv1d(layer) else weight


class SparseLinear(SparseModule):
    """A linear layer with a sparse weight: y = x @ W.T + bias, for x with any leading axes.

    Gradients reach the input and the bias, and after `weight.requires_grad_()` the weight's values. The layer holds the
    matrix's arrays and no dense copy.

    Args:
        matrix: out_features x in_features, in float16, bfloat16, float32 or float64, in any format, and perhaps
            quantised. Its tensors are shared. Values that require a gradient become a parameter.
        bias: One value for each output. A Parameter is shared too.
        transposed: Whether the dense weight was [in, out], as Conv1D's is. Files record that.
    """

    weight: SparseWeight
    bias: nn.Parameter | None

    def __init__(self, matrix: SparseMatrix | SparseWeight, bias: Tensor | None = None, *, transposed: bool = False):
        super().__init__()
        self.weight = matrix if isinstance(matrix, SparseWeight) else _weight_of(matrix, transposed)
        self.out_features, self.in_features = self.weight.layout.rows, self.weight.layout.cols
        if bias is not None and not isinstance(bias, nn.Parameter):
            bias = nn.Parameter(bias.detach())
        self.register_parameter("bias", bias)

    @classmethod
    def from_dense(cls, layer: nn.Module, format: FormatName = "2:4", **pruning: Any) -> "SparseLinear":
        """From an nn.Linear or a Conv1D, whose bias it shares. The other arguments are `lacuna.from_dense`'s."""
        if fault := peculiarity(layer) if is_dense_layer(layer) else f"it is a {type(layer).__name__}":
            raise TypeError(f"layer must be a plain nn.Linear or Conv1D, but {fault}")
        matrix = from_dense(dense_matrix(layer), format, **pruning)
        return cls(matrix, dense_tensor(layer, "bias"), transposed=is_conv1d(layer)).train(layer.training)

    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight
        return _ops.linear(input, weight.arrays, self.bias, weight.layout)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, bias={self.bias is not None}"


def _weight_of(matrix: SparseMatrix, transposed: bool) -> SparseWeight:
    if not isinstance(matrix, SparseMatrix):
        raise TypeError(f"matrix is a {type(matrix).__name__}: make one with lacuna.from_dense or lacuna.load")
    if matrix.device is None:
        matrix = matrix.to(torch.device("cpu"))
    if len(matrix.shape) != 2 or matrix.dtype not in DTYPES:
        raise ValueError(f"a layer needs one matrix of 16-, 32- or 64-bit real numbers, but was given {matrix}")
    if matrix.values is None:
        raise ValueError(f"a layer needs a matrix with values, but was given {matrix}")
    is_trained = any(array.requires_grad for array in matrix._arrays)
    weight = SparseWeight(matrix if isinstance(matrix.values, nn.Parameter) else matrix.detach(), transposed)
    return weight.requires_grad_(is_trained)
