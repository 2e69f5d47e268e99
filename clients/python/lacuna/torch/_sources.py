"""Finds which tensors of a checkpoint make which sparse weights of a model, by transformers' own conversions."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn
from transformers.core_model_loading import (
    Transpose,
    WeightConverter,
    WeightRenaming,
    dot_natural_key,
    rename_source_key,
)

from .._files import File, TensorInfo
from ._checkpoint import is_weight_of
from ._stacks import is_experts, weight_names
from ._stored import GatheredWeight, StoredWeight, all_rows, layout_of

# The tensors of which transformers makes a parameter, by the pattern of its converter that they match, if any.
Sources = dict[str | None, list[TensorInfo]]


def find_sources(model: Any, file: File, conversions: list[Any]) -> dict[str, Sources]:
    """For each of the model's names, in the loader's order and by its renaming."""
    renamings = [each for each in conversions if isinstance(each, WeightRenaming)]
    converters = [each for each in conversions if isinstance(each, WeightConverter)]
    state = model.state_dict()
    sources: dict[str, Sources] = {}
    for name in sorted(file.tensors, key=dot_natural_key):
        target, pattern = rename_source_key(name, renamings, converters, model.base_model_prefix, state)
        if target not in state and name in state:
            target, pattern = name, None
        if target in state:
            sources.setdefault(target, {}).setdefault(pattern, []).append(file.tensors[name])
    return sources


def _owner(model: nn.Module, name: str) -> tuple[nn.Module, str]:
    path, _, key = name.rpartition(".")
    return nn.Module.get_submodule(model, path), key


def _transposed(info: TensorInfo, operation: Any, wanted: torch.Size) -> TensorInfo:
    """The same matrix, as the tensor that the operation would make."""
    if operation.check_dims and info.shape == wanted:
        return info
    axes = list(range(len(info.shape)))
    axes[operation.dim0], axes[operation.dim1] = axes[operation.dim1], axes[operation.dim0]
    shape = tuple(info.shape[axis] for axis in axes)
    return dataclasses.replace(info, shape=shape, axes=tuple(axes[axis] for axis in info.axes))


def _converted(model: Any, file: File, converter: Any, target: str, sources: Sources) -> dict[str, StoredWeight]:
    """The weights that a converter makes if it only moves whole rows, as in splitting a fused q, k and v. Else none."""
    infos = [info for each in sources.values() for info in each]
    if len(infos) == 1 and [type(each) for each in converter.operations] == [Transpose]:
        wanted = getattr(*_owner(model, target)).shape
        return {target: StoredWeight(file, _transposed(infos[0], converter.operations[0], wanted))}
    if any(info.shape != info.matrix_shape or list(info.axes) != sorted(info.axes) for info in infos):
        return {}
    if len({layout_of(info)._replace(rows=0, batch=()) for info in infos}) > 1:
        return {}
    # It is shown two columns of labels in the place of each tensor, and every pair must stay together.
    converter, first = copy.deepcopy(converter), 0
    for pattern, each in sources.items():
        for info in each:
            labels = torch.arange(first, first := first + 2 * all_rows(info), device="cpu").view(*info.shape[:-1], 2)
            converter.add_tensor(target, info.name, pattern, labels.clone)
    try:
        results = converter.convert(target, model=model, config=model.config)
    except (RuntimeError, ValueError):  # it needs the true width
        return {}
    weights: dict[str, StoredWeight] = {}
    for name, result in results.items():
        labels = result[0] if isinstance(result, list) else result
        if labels.ndim < 2 or labels.shape[-1] != 2 or (labels[..., 0] % 2).any() or (labels.diff() != 1).any():
            return {}
        weights[name] = GatheredWeight(file, infos, labels[..., 0] // 2)
    return weights


def _weights_of(
    model: Any, file: File, target: str, sources: Mapping[str, Sources], converters: Sequence[Any]
) -> dict[str, StoredWeight]:
    """The sparse weights that the target's tensors give, by the model's names. None unless sparse modules hold all."""
    ties, group = model.all_tied_weights_keys, sources[target]
    root = ties.get(target, target)
    tied = {root, *(name for name, source in ties.items() if source == root)}
    owner, key = _owner(model, target)
    if None in group:  # sparse weights are frozen, so tied layers stay equal with a copy each
        found = dict.fromkeys({target, *(tied - sources.keys())}, StoredWeight(file, group[None][0]))
    elif (key == "weight" or is_experts(owner)) and len(tied) == 1:
        converter = next(each for each in converters if group.keys() <= set(each.source_patterns))
        found = _converted(model, file, converter, target, group)
    else:
        return {}
    wanted = dict.fromkeys(tied, found.get(target)) | found
    return found if all(each and is_weight_of(*_owner(model, n), each.info) for n, each in wanted.items()) else {}


def find_weights(
    model: Any, file: File, sources: Mapping[str, Sources], converters: Sequence[Any]
) -> dict[str, dict[str, StoredWeight]]:
    """For each target that has a sparse source, the weights that it gives: none if it must become dense."""
    found = {
        target: _weights_of(model, file, target, sources, converters)
        for target, group in sources.items()
        if any(info.format for each in group.values() for info in each)
    }
    names = {name for weights in found.values() for name in weights}

    def is_complete(name: str) -> bool:
        owner, key = _owner(model, name)
        return not is_experts(owner) or all(name.removesuffix(key) + each in names for each in weight_names(owner))

    return {target: weights if all(map(is_complete, weights)) else {} for target, weights in found.items()}
