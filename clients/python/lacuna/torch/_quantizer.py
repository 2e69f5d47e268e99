"""The quantizer through which transformers saves and loads Lacuna's folders.

transformers loads the dense tensors. The library reads the sparse ones afterwards, since it checks their arrays and
can cut a rank's part out of every format.
"""

import json
import warnings
from collections.abc import Sequence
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
from transformers.quantizers import HfQuantizer, register_quantization_config, register_quantizer
from transformers.utils.quantization_config import QuantizationConfigMixin

from .._files import File, TensorInfo
from .._formats import FORMATS, Layout
from ._checkpoint import is_weight_of, load_expanded, metadata_of
from ._linear import SparseLinear, is_conv1d
from ._shard import SparseShard, Split, read_part
from ._weight import SparseWeight

METHOD = "lacuna"
_HIDDEN = "lacuna_reads_this"


@register_quantization_config(METHOD)
class LacunaConfig(QuantizationConfigMixin):
    """Marks a model as Lacuna's. It has no options, since the checkpoint itself describes each sparse tensor."""

    def __init__(self, quant_method: str = METHOD) -> None:
        self.quant_method = quant_method


class _Hide(WeightRenaming):
    """Gives some of the checkpoint's keys a name that the loader ignores."""

    def __init__(self, keys: set[str]) -> None:
        super().__init__(_HIDDEN, _HIDDEN)
        self.keys = keys

    def rename_source_key(self, source_key: str) -> tuple[str, str | None]:
        return _HIDDEN if source_key in self.keys else source_key, None


class _Expand(ConversionOps):
    """Fills in the empty tensors that stand for sparse ones, before transformers stacks or splits them."""

    def __init__(self, file: File, sources: dict[tuple[str, str], list[str]]) -> None:
        self._file, self._sources = file, sources

    def __deepcopy__(self, memo: object) -> "_Expand":
        return self

    def convert(self, input_dict: dict[str, Any], *args: Any, **kwargs: Any) -> dict[str, list[Tensor]]:
        for pattern, tensors in input_dict.items():
            for index, name in enumerate(self._sources.get((kwargs["full_layer_name"], pattern), ())):
                if self._file.tensors[name].format:
                    tensors[index] = load_expanded(self._file, name, tensors[index].dtype, tensors[index].device)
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


def _skeleton(dense: nn.Module, info: TensorInfo, parts: int) -> SparseLinear:
    """A layer without arrays. Its buffer `room` is as large as they will be, so that a device map can count it."""
    assert info.format is not None
    like = dense.get_parameter("weight").detach()
    names = FORMATS[info.format].array_names
    rows, cols = info.matrix_shape
    sparse = SparseWeight(Layout(info.format, rows, cols), [like.new_empty(0) for _ in names], is_conv1d(dense))
    sparse._non_persistent_buffers_set.update(names)  # transformers would load a key that the model has, hidden or not
    sparse.register_buffer("room", like.new_empty(info.nbytes // getattr(torch, info.dtype).itemsize // parts))
    return (SparseShard if parts > 1 else SparseLinear)(sparse, dense.bias)  # type: ignore[arg-type]


@register_quantizer(METHOD)
class LacunaQuantizer(HfQuantizer):
    def __init__(self, quantization_config: LacunaConfig, **kwargs: Any) -> None:
        # For a pre-quantized model, transformers would leave every tensor that it renames in the file's dtype.
        super().__init__(quantization_config, pre_quantized=False)
        self._load: _Load | None = None

    def _process_model_before_weight_loading(self, model: Any, **kwargs: Any) -> None:
        self._load = _Load(model, _open(kwargs["checkpoint_files"]))

    def update_weight_conversions(self, weight_conversions: list[Any]) -> list[Any]:
        # Only here are the names known under which the model takes the checkpoint's tensors.
        return weight_conversions if self._load is None else self._load.prepare(weight_conversions)

    def _process_model_after_weight_loading(self, model: Any, **kwargs: Any) -> None:
        assert self._load is not None
        load, self._load = self._load, None
        load.finish()
        model.is_quantized = False  # which would forbid .half(), and training the dense parameters

    def get_state_dict_and_metadata(self, model: Any) -> tuple[None, dict[str, str]]:
        model._weight_conversions = []  # the metadata has the model's own names, so the tensors must keep them
        return None, metadata_of(model)

    def is_serializable(self) -> bool:
        return True

    @property
    def is_trainable(self) -> bool:
        return True

    @property
    def is_compileable(self) -> bool:
        return True


class _Load:
    """One call of from_pretrained."""

    def __init__(self, model: Any, file: File | None) -> None:
        self._model, self._file = model, file
        self._layers: dict[str, tuple[str, Split | None]] = {}  # each one's tensor in the file
        self._dense: dict[str, str] = {}  # likewise, for parameters that are expanded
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
        model, ranks = self._model, _ranks(self._model)
        renamings = [each for each in conversions if isinstance(each, WeightRenaming)]
        converters = [each for each in conversions if isinstance(each, WeightConverter)]
        state, modules = model.state_dict(), dict(model.named_modules(remove_duplicate=False))
        tied = {*model.all_tied_weights_keys, *model.all_tied_weights_keys.values()}
        kept_wide = model._get_dtype_plan(model.config.dtype)  # the model casts their inputs only for a dense weight
        hidden, expanded = set(), []
        sources: dict[tuple[str, str], list[str]] = {}
        for name in sorted(file.tensors, key=dot_natural_key):  # the loader's order, and its renaming
            target, pattern = rename_source_key(name, renamings, converters, model.base_model_prefix, state)
            if target not in state and name in state:
                target, pattern = name, None
            if pattern is not None:
                sources.setdefault((target, pattern), []).append(name)
            info, path = file.tensors[name], target.removesuffix(".weight")
            if info.format is None:
                continue
            hidden |= {f"{name}.{array}" for array in FORMATS[info.format].array_names}
            stays_dense = pattern is not None or target in tied or any(word in target for word in kept_wide)
            if not stays_dense and is_weight_of(modules.get(path), info):
                split = _split_of(model, path) if ranks > 1 else None
                model.set_submodule(path, _skeleton(modules[path], info, ranks if split else 1))
                self._layers[path] = name, split
                hidden.add(name)
            elif target in state:
                expanded.append(name)
                if pattern is None:
                    self._dense[target] = name
        if expanded:
            if ranks > 1:
                raise ValueError(f"{expanded[0]} is sparse but no linear layer's weight, so it cannot be split")
            message = f"{len(expanded)} sparse tensors, such as {expanded[0]}, fit no linear layer and become dense"
            warnings.warn(message, stacklevel=2)
            for converter in converters:
                converter.operations = [_Expand(file, sources), *converter.operations]
        return hidden

    def finish(self) -> None:
        model = self._model
        if self._file is not None:
            with self._file as file:
                for path, (name, split) in self._layers.items():
                    self._fill(file, name, model.get_submodule(path), split)
                for target, name in self._dense.items():
                    empty = model.get_parameter(target)
                    empty.data = load_expanded(file, name, empty.dtype, empty.device)
            model._weight_conversions = []  # they would keep the file, which cannot be copied or pickled
        # transformers compares no shapes when a quantizer is at work.
        for name, tensor in model.state_dict().items():
            if tensor.shape != self._shapes.get(name, tensor.shape):
                shapes = f"{tuple(tensor.shape)}, but the model's has {tuple(self._shapes[name])}"
                raise ValueError(f"the checkpoint's {name} has the shape {shapes}")

    def _fill(self, file: File, name: str, layer: SparseLinear, split: Split | None) -> None:
        weight = layer.weight
        if weight.values.is_meta:
            raise ValueError("sparse weights are buffers that cannot be offloaded: leave offload_buffers False")
        del weight.room
        if isinstance(layer, SparseShard) and split is not None:
            mesh = self._model._device_mesh
            mesh = mesh["tp"] if mesh.ndim > 1 else mesh
            layer.hold(
                read_part(file, name, split, mesh.get_local_rank(), mesh.size(), weight.dtype, weight.device), split
            )
        else:
            matrix = file.load(name, dtype=weight.dtype, device=weight.device)
            weight.assign(matrix._layout, matrix._arrays)
