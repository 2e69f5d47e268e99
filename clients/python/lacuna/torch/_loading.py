"""Puts the sparse tensors of a folder into the model that from_pretrained builds.

transformers loads the dense tensors. The library reads the sparse ones afterwards, since it checks their arrays and
can cut a rank's part out of every format.
"""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers.core_model_loading import ConversionOps, WeightConverter, WeightRenaming
from transformers.distributed.tensor_parallel import (
    ALL_PARALLEL_STYLES,
    ColwiseParallel,
    RowwiseParallel,
    _get_parameter_tp_plan,
)

from .._files import File, TensorInfo
from .._layout import Layout
from ._checkpoint import load_expanded
from ._experts import SparseExperts
from ._linear import SparseLinear, is_conv1d
from ._parallel import ParallelSparseExperts
from ._selection import inherit
from ._shard import SparseShard, Split, read_part
from ._sources import Sources, find_sources, find_weights
from ._stacks import is_experts, traits_of, weight_names
from ._stored import StoredWeight, layout_of
from ._swiglu import fuse_gated_mlps
from ._weight import SparseWeight

_HIDDEN = "lacuna_reads_this"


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


def _style_of(model: Any, name: str) -> Any:
    plan = model.config.distributed_config.tp_plan
    return _get_parameter_tp_plan(name, plan if isinstance(plan, dict) else model.tp_plan, is_weight=False)


def _split_of(model: Any, name: str) -> Split | None:
    style = _style_of(model, name)
    if style is None:
        return None
    splits: dict[type, Split] = {ColwiseParallel: "rows", RowwiseParallel: "columns"}
    split = splits.get(type(ALL_PARALLEL_STYLES[style]))
    if split is None:
        raise ValueError(f"the plan splits {name} as {style!r}, but a sparse layer is split colwise or rowwise")
    return split


def _splits_experts(model: Any, name: str, experts: Any) -> bool:
    styles = [_style_of(model, each) for each in (name, *(f"{name}.{key}" for key in weight_names(experts)))]
    if not any(styles[1:]):
        return False
    traits = traits_of(experts)
    first, second = ("rowwise", "colwise") if traits.is_transposed else ("colwise", "rowwise")
    usual = ["moe_tp_experts", f"packed_{first}" if traits.has_gate else first, second]
    if styles != usual or traits.has_bias or not traits.is_concatenated:
        raise ValueError(f"the plan splits {name} as {styles}, but sparse experts need {usual}, and no biases")
    return True


def _skeleton(like: Tensor, info: TensorInfo, transposed: bool, parts: int) -> SparseWeight:
    """A weight without arrays. Its buffer `room` is as large as they will be, so that a device map can count it."""
    *batch, rows, cols = info.matrix_shape
    weight = SparseWeight(None, transposed)
    weight.layout = Layout("2:4", rows, cols, batch=tuple(batch))
    # transformers would load a key that the model has, hidden or not.
    weight.register_buffer("values", like.new_empty(0), persistent=False)
    stored_itemsize = like.itemsize if info.codes else getattr(torch, info.dtype).itemsize
    weight.register_buffer("room", like.new_empty(info.nbytes // stored_itemsize // parts))
    return weight


def _cast_input(layer: SparseLinear, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """T5 casts the input of a layer that it keeps in float32 only if that layer's weight is a tensor."""
    return tuple(x.to(layer.weight.dtype) for x in args)


class Load:
    """One call of from_pretrained."""

    def __init__(self, model: Any, paths: Sequence[str] | None) -> None:
        self._model, self._file = model, _open(paths)
        self._stored: dict[str, dict[str, StoredWeight]] = {}  # each sparse module's weights, by their keys
        self._dense: dict[str, str] = {}  # the file's name for each parameter that is expanded
        self._shapes: dict[str, torch.Size] = {}

    def prepare(self, conversions: list[Any]) -> list[Any]:
        model = self._model
        if self._file is not None:
            conversions = [_Hide(self._place_tensors(self._file, conversions)), *conversions]
        self._shapes = {name: tensor.shape for name, tensor in model.state_dict().items()}
        rooms = {re.escape(f".{key}.room") + "$" for keys in self._stored.values() for key in keys}
        model._keys_to_ignore_on_load_missing = {*(model._keys_to_ignore_on_load_missing or ()), *rooms}
        model._keys_to_ignore_on_load_unexpected = {*(model._keys_to_ignore_on_load_unexpected or ()), _HIDDEN}
        return conversions

    def _place_tensors(self, file: File, conversions: list[Any]) -> set[str]:
        """Finds each sparse tensor's place in the model, and gives the keys that transformers is not to load."""
        model, sources = self._model, find_sources(self._model, file, conversions)
        converters = [each for each in conversions if isinstance(each, WeightConverter)]
        hidden = {
            f"{name}.{array}"
            for name, info in file.tensors.items()
            if info.format
            for array in layout_of(info).array_names
        }
        expanded = []
        for target, found in find_weights(model, file, sources, converters).items():
            sparse = [info.name for each in sources[target].values() for info in each if info.format]
            for name, stored in found.items():
                path, _, key = name.rpartition(".")
                self._stored.setdefault(path, {})[key] = stored
            if found:
                hidden.update(sparse)
            else:
                expanded += sparse
                if None in sources[target]:
                    self._dense[target] = sparse[0]
        for path in self._stored:
            self._place_module(path)
        ties, names = (
            model.all_tied_weights_keys,
            {f"{path}.{key}" for path, keys in self._stored.items() for key in keys},
        )
        model.all_tied_weights_keys = {to: of for to, of in ties.items() if to not in names and of not in names}
        for name in names & {*ties, *ties.values()}:
            model.get_submodule(name).is_tied = True
        if expanded:
            if _ranks(model) > 1:
                raise ValueError(f"{expanded[0]} is sparse but no linear layer's weight, so it cannot be split")
            message = f"{len(expanded)} sparse tensors, such as {expanded[0]}, fit no sparse layer and become dense"
            warnings.warn(message, stacklevel=2)
            for converter in converters:
                converter.operations = [_Expand(file, sources), *converter.operations]
        return hidden

    def _place_module(self, path: str) -> None:
        model, ranks = self._model, _ranks(self._model)
        dense, kept_wide = model.get_submodule(path), model._get_dtype_plan(model.config.dtype)
        dtype = next((dtype for word, dtype in kept_wide.items() if word in f"{path}.weight"), None)

        def skeleton(key: str, transposed: bool, is_split: bool) -> SparseWeight:
            like = dense.get_parameter(key).detach().to(dtype=dtype)
            return _skeleton(like, self._stored[path][key].info, transposed, ranks if is_split else 1)

        sparse: nn.Module
        if is_experts(dense):
            is_split = ranks > 1 and _splits_experts(model, path, dense)
            weights = {key: skeleton(key, traits_of(dense).is_transposed, is_split) for key in weight_names(dense)}
            sparse = (ParallelSparseExperts if is_split else SparseExperts)(dense, weights)
        else:
            is_split = ranks > 1 and _split_of(model, path) is not None
            weight = skeleton("weight", is_conv1d(dense), is_split)
            sparse = (SparseShard if is_split else SparseLinear)(weight, dense.bias)
        inherit(sparse, dense)
        if dtype is not None and isinstance(sparse, SparseLinear):
            sparse.register_forward_pre_hook(_cast_input)
        model.set_submodule(path, sparse)

    def finish(self) -> None:
        model = self._model
        if self._file is not None:
            with self._file as file:
                for path, stored in self._stored.items():
                    self._fill(path, stored)
                for target, name in self._dense.items():
                    empty = model.get_parameter(target)
                    empty.data = load_expanded(file, name, empty.dtype, empty.device)
            model._weight_conversions = []  # they would keep the file, which cannot be copied or pickled
            fuse_gated_mlps(model)
        # transformers compares no shapes when a quantizer is at work.
        for name, tensor in model.state_dict().items():
            if tensor.shape != self._shapes.get(name, tensor.shape):
                shapes = f"{tuple(tensor.shape)}, but the model's has {tuple(self._shapes[name])}"
                raise ValueError(f"the checkpoint's {name} has the shape {shapes}")

    def _fill(self, path: str, stored: Mapping[str, StoredWeight]) -> None:
        module = self._model.get_submodule(path)
        weights = {key: module.get_submodule(key) for key in stored}
        for weight in weights.values():
            if weight.values.is_meta:
                raise ValueError("sparse weights are buffers that cannot be offloaded: leave offload_buffers False")
            del weight.room
        if isinstance(module, SparseShard | ParallelSparseExperts):
            mesh = self._model._device_mesh
            mesh = mesh["tp"] if mesh.ndim > 1 else mesh
            if isinstance(module, ParallelSparseExperts):
                module.read(stored, mesh.get_group())
            elif split := _split_of(self._model, path):
                place = module.weight.dtype, module.weight.device
                module.hold(read_part(stored["weight"], split, mesh.get_local_rank(), mesh.size(), *place), split)
        else:
            for key, weight in weights.items():
                weight.hold(stored[key].read(dtype=weight.dtype, device=weight.device))
