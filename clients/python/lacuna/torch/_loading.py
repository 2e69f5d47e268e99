"""Puts the sparse tensors of a folder into the model that from_pretrained builds.

transformers loads the dense tensors. The library reads the sparse ones afterwards, since it checks their arrays and
can cut a rank's part out of every format.
"""

import copy
import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers.core_model_loading import (
    ConversionOps,
    WeightConverter,
    WeightRenaming,
    dot_natural_key,
    rename_source_key,
)
from transformers.distributed.tensor_parallel import (
    ALL_PARALLEL_STYLES,
    ColwiseParallel,
    RowwiseParallel,
    _get_parameter_tp_plan,
)

from .._files import File, TensorInfo
from .._formats import Layout
from ._checkpoint import is_weight_of, load_expanded
from ._linear import SparseLinear, is_conv1d
from ._selection import inherit
from ._shard import SparseShard, Split, read_part
from ._stored import GatheredWeight, StoredWeight
from ._weight import SparseWeight

_HIDDEN = "lacuna_reads_this"

# The tensors of which transformers makes a parameter, by the pattern of its converter that they match, if any.
Sources = dict[str | None, list[TensorInfo]]


class _Hide(WeightRenaming):
    """Gives some of the checkpoint's keys a name that the loader ignores."""

    def __init__(self, keys: set[str]) -> None:
        super().__init__(_HIDDEN, _HIDDEN)
        self.keys = keys

    def rename_source_key(self, source_key: str) -> tuple[str, str | None]:
        return _HIDDEN if source_key in self.keys else source_key, None


class _Expand(ConversionOps):
    """Fills in the empty tensors that stand for sparse ones, before transformers stacks or splits them."""

    def __init__(self, file: File, sources: Mapping[str, Sources]) -> None:
        self._file, self._sources = file, sources

    def __deepcopy__(self, memo: object) -> "_Expand":
        return self

    def convert(self, input_dict: dict[str, Any], *args: Any, **kwargs: Any) -> dict[str, list[Tensor]]:
        for pattern, tensors in input_dict.items():
            for index, info in enumerate(self._sources.get(kwargs["full_layer_name"], {}).get(pattern, ())):
                if info.format:
                    tensors[index] = load_expanded(self._file, info.name, tensors[index].dtype, tensors[index].device)
        return input_dict


def _open(paths: Sequence[str] | None) -> File | None:
    if not paths or not str(paths[0]).endswith(".safetensors"):
        return None
    # The arrays of one tensor may lie in several shards, so these are read through their index.
    folder = Path(paths[0]).parent
    for index in sorted(folder.glob("*.safetensors.index*.json")):
        shards = set(json.loads(index.read_text())["weight_map"].values())
        if {folder / shard for shard in shards} == set(map(Path, paths)):
            return File(index)
    return File(paths[0])


def _ranks(model: Any) -> int:
    distributed = getattr(model.config, "distributed_config", None)
    if distributed is not None and (distributed.fsdp_size > 1 or distributed.pp_size > 1):
        raise ValueError("Lacuna's layers are split by tensor parallelism alone, and not by fsdp_size or pp_size")
    return 1 if distributed is None else int(distributed.tp_size)


def _split_of(model: Any, name: str) -> Split | None:
    plan = model.config.distributed_config.tp_plan
    style = _get_parameter_tp_plan(name, plan if isinstance(plan, dict) else model.tp_plan, is_weight=False)
    if style is None:
        return None
    splits: dict[type, Split] = {ColwiseParallel: "rows", RowwiseParallel: "columns"}
    split = splits.get(type(ALL_PARALLEL_STYLES[style]))
    if split is None:
        raise ValueError(f"the plan splits {name} as {style!r}, but a sparse layer is split colwise or rowwise")
    return split


def _skeleton(dense: nn.Module, info: TensorInfo, parts: int, dtype: torch.dtype | None) -> SparseLinear:
    """A layer without arrays. Its buffer `room` is as large as they will be, so that a device map can count it."""
    assert info.format is not None
    like = dense.get_parameter("weight").detach().to(dtype=dtype)
    names = Layout(info.format, 0, 0).array_names
    rows, cols = info.matrix_shape
    sparse = SparseWeight(Layout(info.format, rows, cols), [like.new_empty(0) for _ in names], is_conv1d(dense))
    sparse._non_persistent_buffers_set.update(names)  # transformers would load a key that the model has, hidden or not
    sparse.register_buffer("room", like.new_empty(info.nbytes // getattr(torch, info.dtype).itemsize // parts))
    layer = (SparseShard if parts > 1 else SparseLinear)(sparse, dense.bias)  # type: ignore[arg-type]
    inherit(layer, dense)
    if dtype is not None:
        layer.register_forward_pre_hook(_cast_input)
    return layer


def _cast_input(layer: SparseLinear, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """T5 casts the input of a layer that it keeps in float32 only if that layer's weight is a tensor."""
    return tuple(x.to(layer.weight.dtype) for x in args)


def _sources(model: Any, file: File, conversions: list[Any]) -> dict[str, Sources]:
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


def _converted(model: Any, file: File, converter: Any, target: str, sources: Sources) -> dict[str, StoredWeight]:
    """The weights that a converter makes if it only moves whole rows, as in splitting a fused q, k and v. Else none."""
    infos = [info for each in sources.values() for info in each]
    if any(info.axes != (0, 1) for info in infos) or len({(i.format, i.block_size, i.shape[1]) for i in infos}) > 1:
        return {}
    # It is shown two columns of labels in the place of each tensor, and every pair must stay together.
    converter, first = copy.deepcopy(converter), 0
    for pattern, each in sources.items():
        for info in each:
            labels = torch.arange(first, first := first + 2 * info.shape[0], device="cpu").view(-1, 2)
            converter.add_tensor(target, info.name, pattern, labels.clone)
    try:
        results = converter.convert(target, model=model, config=model.config)
    except (RuntimeError, ValueError):  # it needs the true width
        return {}
    weights: dict[str, StoredWeight] = {}
    for name, result in results.items():
        labels = result[0] if isinstance(result, list) else result
        if labels.shape[1:] != (2,) or (labels[:, 0] % 2).any() or (labels.diff() != 1).any():
            return {}
        weights[name] = GatheredWeight(file, infos, labels[:, 0] // 2)
    return weights


def _layer_weights(
    model: Any, file: File, target: str, sources: Mapping[str, Sources], converters: Sequence[Any]
) -> dict[str, StoredWeight]:
    """The sparse weights that the target's tensors give, by the model's names. None unless sparse layers hold all."""
    ties, group = model.all_tied_weights_keys, sources[target]
    root = ties.get(target, target)
    tied = {root, *(name for name, source in ties.items() if source == root)}

    def layer(name: str) -> nn.Module | None:
        path, _, key = name.rpartition(".")
        return nn.Module.get_submodule(model, path) if key == "weight" else None

    if None in group:  # sparse weights are frozen, so tied layers stay equal with a copy each
        found = dict.fromkeys({target, *(tied - sources.keys())}, StoredWeight(file, group[None][0]))
    elif layer(target) is not None and len(tied) == 1:
        converter = next(each for each in converters if group.keys() <= set(each.source_patterns))
        found = _converted(model, file, converter, target, group)
    else:
        return {}
    wanted = dict.fromkeys(tied, found.get(target)) | found
    fits = all(each and each.info.format and is_weight_of(layer(name), each.info) for name, each in wanted.items())
    return found if fits else {}


class Load:
    """One call of from_pretrained."""

    def __init__(self, model: Any, paths: Sequence[str] | None) -> None:
        self._model, self._file = model, _open(paths)
        self._layers: dict[str, tuple[StoredWeight, Split | None]] = {}
        self._dense: dict[str, str] = {}  # the file's name for each parameter that is expanded
        self._shapes: dict[str, torch.Size] = {}

    def prepare(self, conversions: list[Any]) -> list[Any]:
        model = self._model
        if self._file is not None:
            conversions = [_Hide(self._place_tensors(self._file, conversions)), *conversions]
        self._shapes = {name: tensor.shape for name, tensor in model.state_dict().items()}
        model._keys_to_ignore_on_load_missing = {*(model._keys_to_ignore_on_load_missing or ()), r"\.weight\.room$"}
        model._keys_to_ignore_on_load_unexpected = {*(model._keys_to_ignore_on_load_unexpected or ()), _HIDDEN}
        return conversions

    def _place_tensors(self, file: File, conversions: list[Any]) -> set[str]:
        """Finds each sparse tensor's place in the model, and gives the keys that transformers is not to load."""
        model, sources = self._model, _sources(self._model, file, conversions)
        converters = [each for each in conversions if isinstance(each, WeightConverter)]
        hidden = {
            f"{name}.{array}"
            for name, info in file.tensors.items()
            if info.format
            for array in Layout(info.format, 0, 0).array_names
        }
        weights: dict[str, StoredWeight] = {}
        expanded = []
        for target, group in sources.items():
            sparse = [info for each in group.values() for info in each if info.format]
            if not sparse:
                continue
            if found := _layer_weights(model, file, target, sources, converters):
                weights |= found
                hidden |= {info.name for info in sparse}
            else:
                expanded += [info.name for info in sparse]
                if None in group:
                    self._dense[target] = sparse[0].name
        self._place_layers(weights)
        if expanded:
            if _ranks(model) > 1:
                raise ValueError(f"{expanded[0]} is sparse but no linear layer's weight, so it cannot be split")
            message = f"{len(expanded)} sparse tensors, such as {expanded[0]}, fit no linear layer and become dense"
            warnings.warn(message, stacklevel=2)
            for converter in converters:
                converter.operations = [_Expand(file, sources), *converter.operations]
        return hidden

    def _place_layers(self, weights: Mapping[str, StoredWeight]) -> None:
        model, ranks = self._model, _ranks(self._model)
        kept_wide = model._get_dtype_plan(model.config.dtype)
        for name, stored in weights.items():
            path = name.removesuffix(".weight")
            split = _split_of(model, path) if ranks > 1 else None
            dtype = next((dtype for word, dtype in kept_wide.items() if word in name), None)
            model.set_submodule(path, _skeleton(model.get_submodule(path), stored.info, ranks if split else 1, dtype))
            self._layers[path] = stored, split
        ties = model.all_tied_weights_keys
        model.all_tied_weights_keys = {to: of for to, of in ties.items() if to not in weights and of not in weights}

    def finish(self) -> None:
        model = self._model
        if self._file is not None:
            with self._file as file:
                for path, (stored, split) in self._layers.items():
                    self._fill(stored, model.get_submodule(path), split)
                for target, name in self._dense.items():
                    empty = model.get_parameter(target)
                    empty.data = load_expanded(file, name, empty.dtype, empty.device)
            model._weight_conversions = []  # they would keep the file, which cannot be copied or pickled
        # transformers compares no shapes when a quantizer is at work.
        for name, tensor in model.state_dict().items():
            if tensor.shape != self._shapes.get(name, tensor.shape):
                shapes = f"{tuple(tensor.shape)}, but the model's has {tuple(self._shapes[name])}"
                raise ValueError(f"the checkpoint's {name} has the shape {shapes}")

    def _fill(self, stored: StoredWeight, layer: SparseLinear, split: Split | None) -> None:
        weight = layer.weight
        if weight.values.is_meta:
            raise ValueError("sparse weights are buffers that cannot be offloaded: leave offload_buffers False")
        del weight.room
        if isinstance(layer, SparseShard) and split is not None:
            mesh = self._model._device_mesh
            mesh = mesh["tp"] if mesh.ndim > 1 else mesh
            layer.hold(read_part(stored, split, mesh.get_local_rank(), mesh.size(), weight.dtype, weight.device), split)
        else:
            matrix = stored.read(dtype=weight.dtype, device=weight.device)
            weight.assign(matrix._layout, matrix._arrays)
