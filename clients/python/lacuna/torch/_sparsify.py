"""From a model to a sparse one."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from .._formats import FormatName
from .._structs import choose
from ._calibration import Calibration
from ._linear import SparseLinear, dense_matrix, dense_tensor, is_conv1d, is_dense_layer
from ._pruning import Pattern, output_error, sparsegpt, wanda
from ._report import LayerReport, Report
from ._selection import Selection, replace_modules

Method = Literal["sparsegpt", "wanda", "magnitude"]
_NEEDS_CALIBRATION = {None: False, "sparsegpt": True, "wanda": True, "magnitude": False}


def sparsify(
    model: nn.Module,
    format: FormatName = "2:4",
    *,
    calibration: Iterable[Any] | None = None,
    method: Method | None = None,
    masks: Mapping[str, Tensor] | None = None,
    sparsity: float | None = None,
    block_size: int | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    device: Any = None,
    progress: bool = True,
) -> Report:
    """Prunes a model's linear layers in place, and replaces each with a `SparseLinear`.

    Heads, embeddings, routers and stacked experts stay exact. Bad arguments are refused before the model is changed.

    Args:
        format: "2:4", "csr" or "blocked-ell".
        calibration: Batches of typical inputs. A mapping is passed as `model(**batch)`, a tuple or list as
            `model(*batch)`, and anything else as `model(batch)`. Tokens whose `attention_mask` is 0 do not count.
        method: "sparsegpt", which is the default with calibration, "wanda" or "magnitude". With neither a method nor
            calibration, the weights must fit the pattern already.
        masks: By layers' names, tensors of their weights' shapes that are non-zero where a weight stays. Exactly these
            layers are pruned, unless `include` is given. The kept weights change only with `method="sparsegpt"`.
        sparsity: For CSR and blocked-ELL, the share of the blocks to drop.
        block_size: Their side: by default 16 for blocked-ELL, else 1.
        include: Globs of layers' names. Exactly these are pruned, even heads and routers.
        exclude: Globs of layers that stay exact.
        device: Where each block is computed in its turn, if the whole model does not fit there.
        progress: Whether to show a progress bar.

    Returns:
        Each weight's bytes and output error, or the reason why it stays exact.
    """
    if not isinstance(model, nn.Module) or is_dense_layer(model):
        raise TypeError("sparsify replaces the layers within an nn.Module: for one layer, use SparseLinear.from_dense")
    pattern = Pattern(format, sparsity, block_size)
    if choose(_NEEDS_CALIBRATION, method, "method") and calibration is None:
        raise ValueError(f"method={method!r} needs calibration")
    if device is not None and calibration is None:
        raise ValueError("device is for calibration: without it, each layer is packed where it lies")
    named_masks = {
        name.removesuffix(".weight_mask").removesuffix(".weight"): mask for name, mask in (masks or {}).items()
    }
    if masks is not None and include is None:
        include = [glob.escape(name) for name in named_masks]
    selection = Selection(model, None if include is None else _globs(include), _globs(exclude))
    pruner = _Pruner(model, pattern, method, named_masks)
    pruner.check(selection, has_calibration=calibration is not None)
    names = list(selection.layers)
    reports = {name: _unchanged(name, reason, weight) for name, (reason, weight) in selection.exact.items()}
    order = [name for name, _ in model.named_modules()]
    del selection  # it would keep every dense layer alive

    # Tensors that are made in inference mode could never take part in a backward pass.
    with (
        torch.inference_mode(False),
        torch.no_grad(),
        tqdm(desc="Sparsifying", total=len(names), disable=not progress) as bar,
    ):
        if calibration is None:
            for name in names:
                reports[name] = pruner.prune(name, None)
                bar.update()
        else:
            with Calibration(model, names, calibration, device) as passes:
                bar.reset(passes.passes)
                for hessians in passes.hessians(bar.update):
                    while hessians:
                        name = next(iter(hessians))
                        bar.set_postfix_str(name)
                        reports[name] = pruner.prune(name, hessians.pop(name))
    place = {name: index for index, name in enumerate(order)}
    return Report(dict(sorted(reports.items(), key=lambda r: place.get(r[0], place[r[0].rpartition(".")[0]]))))


def _globs(globs: str | Sequence[str]) -> list[str]:
    return [each.removesuffix(".weight") for each in ([globs] if isinstance(globs, str) else globs)]


def _unchanged(name: str, reason: str, weight: Tensor | SparseLinear) -> LayerReport:
    if isinstance(weight, SparseLinear):
        matrix = weight.weight.matrix
        return LayerReport(name, matrix.shape, matrix.format, reason, matrix.nbytes, matrix.nbytes, 0.0)
    return LayerReport(name, tuple(weight.shape), None, reason, weight.nbytes, weight.nbytes, 0.0)


class _Pruner:
    def __init__(self, model: nn.Module, pattern: Pattern, method: Method | None, masks: Mapping[str, Tensor]) -> None:
        self._model, self._pattern, self._method, self._masks = model, pattern, method, masks
        self._default: Method | None = None

    def check(self, selection: Selection, has_calibration: bool) -> None:
        self._default = "sparsegpt" if has_calibration else None
        if not selection.layers:
            reasons = dict.fromkeys(reason for reason, _ in selection.exact.values())
            raise ValueError(f"the model has no layer to prune, for these reasons: {'; '.join(reasons)}")
        for name in self._masks:
            if name not in selection.layers and selection.exact.get(name, ("",))[0] not in (
                "excluded",
                "already sparse",
            ):
                raise ValueError(f"masks names {name}, which is not among the layers to prune")
        for name, layer in selection.layers.items():
            weight = dense_matrix(layer)
            if weight.is_meta:
                raise ValueError(f"{name} is on the meta device: load the model without offloading, and pass device=")
            if name in self._masks:
                mask = self._mask(name, layer)
                if self._pattern.format == "2:4" and not self._pattern.fits(mask.to(torch.int8)):
                    raise ValueError(f"the mask of {name} keeps more than two of four neighbouring inputs")
            elif self._method or has_calibration:
                if self._pattern.format != "2:4" and self._pattern.sparsity is None:
                    raise ValueError(f"pruning to {self._pattern.format} needs a sparsity, such as 0.5")
            elif not self._pattern.fits(weight):
                raise ValueError(
                    f"{name} does not fit the {self._pattern.format} pattern. Pass calibration=batches to prune the "
                    'model well, method="magnitude" if you will retrain it, or exclude= to leave such layers exact'
                )

    def _mask(self, name: str, layer: nn.Module) -> Tensor:
        mask, weight = torch.as_tensor(self._masks[name]), dense_tensor(layer, "weight")
        if mask.shape != weight.shape:
            raise ValueError(
                f"the mask of {name} has the shape {tuple(mask.shape)}, but its weight {tuple(weight.shape)}"
            )
        kept = mask.to(weight.device) != 0
        return kept.T if is_conv1d(layer) else kept

    def prune(self, name: str, hessian: Tensor | None) -> LayerReport:
        layer = self._model.get_submodule(name)
        weight = dense_matrix(layer)
        mask = self._mask(name, layer) if name in self._masks else None
        method = self._method or self._default
        if mask is not None and self._method != "sparsegpt":
            pruned, result = weight.masked_fill(~mask, 0), "mask"
        elif method is None:
            pruned, result = weight, "packed as it was"
        elif method == "magnitude":
            pruned, result = self._pattern.largest(weight), method
        elif hessian is None:
            return _unchanged(name, "no batch of the calibration calls it", weight)
        elif not (hessian.isfinite().all() and weight.isfinite().all()):
            raise ValueError(f"the weight or the calibration's inputs of {name} are not all finite")
        elif method == "wanda":
            pruned, result = wanda(weight, hessian, self._pattern), method
        else:
            pruned, result = sparsegpt(weight, hessian, self._pattern, mask), method
            if not pruned.isfinite().all():
                raise ValueError(f"SparseGPT takes a weight of {name} out of the range of {weight.dtype}")
        matrix = self._pattern.pack(pruned)
        error = output_error(weight, pruned, hessian)
        sparse = SparseLinear(matrix, dense_tensor(layer, "bias"), transposed=is_conv1d(layer))
        replace_modules(self._model, {layer: sparse})
        return LayerReport(name, matrix.shape, matrix.format, result, weight.nbytes, matrix.nbytes, error)
