"""From a model to a sparse one."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from tqdm.auto import tqdm

from .._structs import choose
from ._calibration import Calibration
from ._linear import is_dense_layer
from ._pattern import Pattern
from ._pruner import Method, Pruner
from ._quantization import Bits, Quantization
from ._report import Report, unchanged
from ._selection import Selection
from ._stacks import is_dense_experts
from ._swiglu import fuse_gated_mlps

_NEEDS_CALIBRATION = {None: False, "sparsegpt": True, "wanda": True, "magnitude": False}


def sparsify(
    model: nn.Module,
    format: str = "2:4",
    *,
    calibration: Iterable[Any] | None = None,
    method: Method | None = None,
    bits: Bits | None = None,
    group_size: int | None = None,
    zero_points: bool | None = None,
    masks: Mapping[str, Tensor] | None = None,
    sparsity: float | None = None,
    block_size: int | None = None,
    include: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    device: Any = None,
    progress: bool = True,
) -> Report:
    """Prunes a model's linear layers in place, and replaces each with a `SparseLinear`.

    Stacked experts become `SparseExperts`. Heads, embeddings and routers stay exact. Bad arguments are refused before
    the model is changed.

    Args:
        format: "2:4"; a percentage such as "50%" or another N:M such as "6:8", which are stored as bitmaps; or
            "bitmap", "csr" or "blocked-ell".
        calibration: Batches of typical inputs. A mapping is passed as `model(**batch)`, a tuple or list as
            `model(*batch)`, and anything else as `model(batch)`. Tokens whose `attention_mask` is 0 do not count.
        method: "sparsegpt", which is the default with calibration, "wanda" or "magnitude". With neither a method nor
            calibration, the weights must fit the pattern already.
        bits: Quantises the kept weights: 8 or "fp8", or for 2:4 also 4. SparseGPT makes up for the rounding too.
        group_size: The inputs that share a scale: a power of two from 32 on, or 0 for all. By default 128 for 4 bits,
            and else 0.
        zero_points: Whether integer codes span each group's own range, and not one that is symmetric about 0.
            By default they do for 4 bits.
        masks: By layers' names, tensors of their weights' shapes that are non-zero where a weight stays. Exactly these
            layers are pruned, unless `include` is given. The kept weights change only with `method="sparsegpt"`.
        sparsity: For "bitmap", "csr" and "blocked-ell", the share of the blocks to drop.
        block_size: Their side: by default 16 for blocked-ELL, else 1.
        include: Globs of layers' names. Exactly these are pruned, even heads and routers.
        exclude: Globs of layers that stay exact.
        device: Where each block is computed in its turn, if the whole model does not fit there.
        progress: Whether to show a progress bar.

    Returns:
        Each weight's bytes and output error, or the reason why it stays exact.
    """
    if not isinstance(model, nn.Module) or is_dense_layer(model) or is_dense_experts(model):
        raise TypeError("sparsify replaces the layers within an nn.Module: for one layer, use SparseLinear.from_dense")
    pattern = Pattern.parse(format, sparsity, block_size)
    quantization = Quantization.parse(pattern.format, bits, group_size, zero_points)
    if choose(_NEEDS_CALIBRATION, method, "method") and calibration is None:
        raise ValueError(f"method={method!r} needs calibration")
    if device is not None and calibration is None:
        raise ValueError("device is for calibration: without it, each layer is packed where it lies")
    named_masks = {
        name.removesuffix(".weight_mask").removesuffix(".weight"): mask for name, mask in (masks or {}).items()
    }
    if masks is not None and include is None:
        include = [glob.escape(name) for name in named_masks]
    selection = Selection(model, pattern.format, None if include is None else _globs(include), _globs(exclude))
    pruner = Pruner(model, pattern, quantization, method, named_masks, has_calibration=calibration is not None)
    pruner.check(selection)
    names = list(selection.layers)
    reports = {name: unchanged(name, reason, weight) for name, (reason, weight) in selection.exact.items()}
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
                reports |= pruner.prune(name, None)
                bar.update()
        else:
            with Calibration(model, names, calibration, device) as passes:
                bar.reset(passes.passes)
                for inputs in passes.inputs(bar.update):
                    while inputs:
                        name = next(iter(inputs))
                        bar.set_postfix_str(name)
                        reports |= pruner.prune(name, inputs.pop(name))
    fuse_gated_mlps(model)
    place = {name: index for index, name in enumerate(order)}
    return Report(dict(sorted(reports.items(), key=lambda r: place.get(r[0], place[r[0].rpartition(".")[0]]))))


def _globs(globs: str | Sequence[str]) -> list[str]:
    return [each.removesuffix(".weight") for each in ([globs] if isinstance(globs, str) else globs)]
