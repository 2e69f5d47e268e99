"""Prunes one module of a model, and puts the sparse one in its place."""

from collections.abc import Mapping
from typing import Any, Literal

import torch
from torch import Tensor, nn

from .._matrix import SparseMatrix
from ._experts import SparseExperts
from ._linear import SparseLinear, dense_matrix, dense_tensor, is_conv1d
from ._ops import COMPACT_DTYPES
from ._pattern import Pattern
from ._pieces import joined
from ._pruning import compensated_steps, inverse_factor, sparsegpt, squared_outputs, wanda
from ._quantization import Quantization
from ._report import LayerReport, changed, unchanged
from ._routing import RoutedTokens
from ._selection import Selection, replace_modules
from ._stacks import dense_matrices, is_dense_experts, traits_of, weight_names
from ._weight import SparseWeight

Method = Literal["sparsegpt", "wanda", "magnitude"]


def _weights(name: str, module: nn.Module) -> dict[str, Tensor]:
    """By their names in the report, as a matrix or a batch of them, with the inputs along the rows."""
    if is_dense_experts(module):
        return {f"{name}.{key}": dense_matrices(module, key) for key in weight_names(module)}
    return {name: dense_matrix(module)}


class Pruner:
    def __init__(
        self,
        model: nn.Module,
        pattern: Pattern,
        quantization: Quantization | None,
        method: Method | None,
        masks: Mapping[str, Tensor],
        has_calibration: bool,
    ) -> None:
        self._model, self._pattern, self._quantization, self._masks = model, pattern, quantization, masks
        self._method = method or ("sparsegpt" if has_calibration else None)
        self._mends_masks = method == "sparsegpt"

    def check(self, selection: Selection) -> None:
        if not selection.layers:
            reasons = dict.fromkeys(reason for reason, _ in selection.exact.values())
            raise ValueError(f"the model has no layer to prune, for these reasons: {'; '.join(reasons)}")
        known = {name for name, (reason, _) in selection.exact.items() if reason in ("excluded", "already sparse")}
        known.update(name for path, module in selection.layers.items() for name in _weights(path, module))
        for name in self._masks.keys() - known:
            raise ValueError(f"masks names {name}, which is not among the layers to prune")
        for path, module in selection.layers.items():
            for name, weight in _weights(path, module).items():
                self._check_weight(name, weight, module)

    def _check_weight(self, name: str, weight: Tensor, module: nn.Module) -> None:
        pattern = self._pattern
        if weight.is_meta:
            raise ValueError(f"{name} is on the meta device: load the model without offloading, and pass device=")
        if (self._quantization or pattern.format == "bitmap") and weight.dtype not in COMPACT_DTYPES:
            raise ValueError(f"{name} is {weight.dtype}, but bitmaps and codes need float16, bfloat16 or float32")
        if self._quantization and not weight.isfinite().all():
            raise ValueError(f"the weights of {name} are not all finite, so they cannot be quantised")
        if (mask := self._mask(name, weight, module)) is not None:
            if pattern.run and not pattern.fits(mask.flatten(0, -2)):
                raise ValueError(f"the mask of {name} keeps more than {pattern.kept} of {pattern.run} neighbours")
        elif self._method:
            if not pattern.run and pattern.sparsity is None:
                raise ValueError(f"pruning to {pattern.name} needs a sparsity, such as 0.5")
        elif not all(map(pattern.fits, weight if weight.ndim > 2 else [weight])):
            raise ValueError(
                f"{name} does not fit the {pattern.name} pattern. Pass calibration=batches to prune the "
                'model well, method="magnitude" if you will retrain it, or exclude= to leave such layers exact'
            )

    def _mask(self, name: str, weight: Tensor, module: Any) -> Tensor | None:
        if name not in self._masks:
            return None
        is_transposed = traits_of(module).is_transposed if weight.ndim > 2 else is_conv1d(module)
        mask, shape = torch.as_tensor(self._masks[name]), (weight.mT if is_transposed else weight).shape
        if mask.shape != shape:
            raise ValueError(f"the mask of {name} has the shape {tuple(mask.shape)}, but its weight {tuple(shape)}")
        kept = mask.to(weight.device) != 0
        return kept.mT if is_transposed else kept

    def _result(self, name: str) -> str:
        return "mask" if name in self._masks and not self._mends_masks else self._method or "packed as it was"

    def prune(self, path: str, inputs: Tensor | RoutedTokens | None) -> dict[str, LayerReport]:
        """`inputs` is what the calibration has collected: a Hessian for a layer, and the tokens for experts."""
        module = self._model.get_submodule(path)
        weights = _weights(path, module)
        if inputs is None and any(self._result(name) in ("sparsegpt", "wanda") for name in weights):
            return {name: unchanged(name, "no batch of the calibration calls it", w) for name, w in weights.items()}
        if is_dense_experts(module):
            assert not isinstance(inputs, Tensor)
            return self._prune_experts(path, module, inputs)
        assert not isinstance(inputs, RoutedTokens)
        weight = weights[path]
        matrix = self._compress(path, weight, inputs, self._mask(path, weight, module))
        report = changed(path, self._result(path), weight, matrix, squared_outputs(weight, matrix.to_dense(), inputs))
        sparse = SparseLinear(matrix, dense_tensor(module, "bias"), transposed=is_conv1d(module))
        replace_modules(self._model, {module: sparse})
        return {path: report}

    def _prune_experts(self, path: str, experts: Any, tokens: RoutedTokens | None) -> dict[str, LayerReport]:
        reports, sparse = {}, {}
        for key, (name, weights) in zip(weight_names(experts), _weights(path, experts).items(), strict=True):
            masks, pieces, squares = self._mask(name, weights, experts), [], []
            for expert, weight in enumerate(weights):
                own, hessian = tokens.hessians(experts, key, expert) if tokens else (None, None)
                matrix = self._compress(name, weight, hessian, None if masks is None else masks[expert])
                pieces.append(matrix._arrays)
                squares.append(squared_outputs(weight, matrix.to_dense(), own))
            matrix = joined(matrix._layout._replace(batch=(len(weights),)), pieces)
            sparse[key] = SparseWeight(matrix, traits_of(experts).is_transposed)
            reports[name] = changed(name, self._result(name), weights, matrix, torch.stack(squares).sum(0))
        replace_modules(self._model, {experts: SparseExperts(experts, sparse)})
        return reports

    def _compress(self, name: str, weight: Tensor, hessian: Tensor | None, mask: Tensor | None) -> SparseMatrix:
        pattern, method, factor = self._pattern, self._result(name), None
        needs_hessian = method in ("sparsegpt", "wanda") or self._quantization
        if needs_hessian and hessian is not None and not (hessian.isfinite().all() and weight.isfinite().all()):
            raise ValueError(f"the weight or the calibration's inputs of {name} are not all finite")
        if method == "sparsegpt" and hessian is not None:
            factor = inverse_factor(hessian)
            pruned = sparsegpt(weight, factor, pattern, mask)
            if not pruned.isfinite().all():
                raise ValueError(f"SparseGPT takes a weight of {name} out of the range of {weight.dtype}")
        elif mask is not None:
            pruned = weight.masked_fill(~mask, 0)
        elif method == "wanda" and hessian is not None:
            pruned = wanda(weight, hessian, pattern)
        else:
            pruned = pattern.largest(weight) if method == "magnitude" else weight
        if self._quantization is None:
            return pattern.pack(pruned)
        grid = self._quantization.fit(pruned, None if hessian is None else hessian.diagonal())
        steps = grid.nearest(pruned) if factor is None else compensated_steps(pruned, factor, grid)
        matrix = grid.pack(steps, pattern.format, weight.dtype)
        if not matrix.to_dense().isfinite().all():
            raise ValueError(f"quantising takes a weight of {name} out of the range of {weight.dtype}")
        return matrix
