"""Saves and loads any model that has sparse layers. A SparseLinear's state_dict already has a file's arrays."""

import json
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from .._files import File, PathLike, TensorInfo
from ._experts import SparseExperts
from ._linear import SparseLinear, dense_matrix, dense_shape, dense_tensor, is_conv1d, is_replaceable
from ._modules import sparse_weights
from ._parallel import Group, ParallelSparseLinear
from ._selection import replace_modules
from ._shard import Split
from ._stacks import GROUPED_FORMATS, experts_peculiarity, is_dense_experts, is_experts, traits_of, weight_names
from ._swiglu import fuse_gated_mlps
from ._weight import SparseWeight

VERSION_KEY = "lacuna.version"
_CODES = {"int4": "i4", "int8": "i8", "e4m3": "e4m3"}
_TYPES = {"float16": "f16", "bfloat16": "bf16", "float32": "f32"}


def _axes(rank: int, transposed: bool) -> tuple[int, ...]:
    return (*range(rank - 2), rank - 1, rank - 2) if transposed else tuple(range(rank))


def _description(weight: SparseWeight) -> dict[str, Any]:
    layout = weight.layout
    members = {
        "format": layout.format,
        "shape": weight.shape,
        "axes": weight.transposed and _axes(weight.ndim, True),
        "batch_rank": len(layout.batch),
        "block_size": layout.block_size,
        "codes": _CODES.get(layout.codes),
        "type": layout.codes and _TYPES[layout.dtype],
        "group_size": layout.group_size,
        "zero_points": int(layout.zero_points),
    }
    return {name: value for name, value in members.items() if value}


def metadata_of(model: nn.Module, state: Mapping[str, Tensor] | None = None) -> dict[str, str]:
    """The keys that make a safetensors file of this state, or of the model's own, one of Lacuna's."""
    metadata = {VERSION_KEY: "2"}
    for name, weight in sparse_weights(model):
        if weight.is_part:
            raise ValueError(f"{name} holds only this rank's part of its layer: save the model before it is split")
        if state is None or f"{name}.values" in state:
            metadata[f"lacuna.tensor.{name}"] = json.dumps(_description(weight), separators=(",", ":"))
    return metadata


def is_weight_of(module: Any, key: str, info: TensorInfo) -> bool:
    """Whether the module's sparse counterpart can hold this tensor under that key."""
    if is_experts(module):
        is_peculiar = is_dense_experts(module) and experts_peculiarity(module)
        if is_peculiar or key not in weight_names(module) or info.format not in GROUPED_FORMATS:
            return False
        shape, transposed = getattr(module, key).shape, traits_of(module).is_transposed
    elif key != "weight" or not info.format:
        return False
    elif isinstance(module, SparseLinear):
        shape, transposed = module.weight.shape, module.weight.transposed
    elif module is not None and is_replaceable(module):
        shape, transposed = dense_shape(module), is_conv1d(module)
    else:
        return False
    return info.shape == shape and len(info.matrix_shape) == len(shape) and info.axes == _axes(len(shape), transposed)


def load_expanded(file: File, name: str, dtype: torch.dtype, device: Any) -> Tensor:
    """A sparse tensor that no sparse layer can hold, in its own shape."""
    info = file.tensors[name]
    dense: Tensor = file.load(name, dtype=dtype, device=device).to_dense()
    dense = dense.reshape([info.shape[axis] for axis in info.axes])
    return dense.permute([info.axes.index(axis) for axis in range(dense.ndim)]).contiguous()


def save_model(model: nn.Module, path: PathLike) -> None:
    """Writes the model's state_dict to a .safetensors file that `load_model`, the C API and lacuna-convert read."""
    metadata = metadata_of(model)
    tensors, seen = {}, set()
    for name, tensor in model.state_dict().items():
        address = tensor.untyped_storage().data_ptr()
        tensors[name] = (tensor.clone() if address in seen else tensor).contiguous()  # safetensors shares nothing
        seen.add(address)
    safetensors.torch.save_file(tensors, path, {"format": "pt", **metadata})


def load_model(
    model: nn.Module, path: PathLike, *, split: Mapping[str, Split] | None = None, group: Group = None
) -> None:
    """Loads a checkpoint of `save_model`'s or lacuna-convert's in place, with a SparseLinear for each sparse layer.

    Tensors take the model's dtypes and devices. Those of a model on the meta device go to the CPU, so that its layers
    are never dense. Sparse tensors of neither a linear layer nor experts, such as a convolution's, are expanded.

    Args:
        split: For tensor parallelism, "rows" or "columns" by globs of the layers' names. Those layers become
            `ParallelSparseLinear`, and this rank reads only its part of them.
        group: The ranks among which they are split; by default all.
    """
    modules = dict(model.named_modules(remove_duplicate=False))
    with File(path) as file:
        layers = {
            module: info
            for name, info in file.tensors.items()
            if name.endswith(".weight") and is_weight_of(modules.get(module := name[:-7]), "weight", info)
        }
        experts = {name: infos for name, module in modules.items() if (infos := _experts_in(file, name, module))}
        of_experts = {info.name: info for infos in experts.values() for info in infos.values()}
        for glob in split or {}:
            if not any(fnmatchcase(name, glob) for name in layers):
                raise ValueError(f"{glob!r} of split matches no sparse layer of {file.path}")
        replaced = tuple(f"{name}." for name in (*layers, *of_experts))
        state = model.state_dict(keep_vars=True)
        wanted = {name: tensor for name, tensor in state.items() if not f"{name}.".startswith(replaced)}
        _check_contents(file, wanted, layers, of_experts, modules)
        replacements = {modules[name]: _load_experts(file, infos, modules[name]) for name, infos in experts.items()}
        for name in layers:
            way = next((way for glob, way in (split or {}).items() if fnmatchcase(name, glob)), None)
            replacements[modules[name]] = _load_layer(file, name, modules[name], way, group)
        loaded = _load_tensors(file, wanted)
    replace_modules(model, replacements)
    model.load_state_dict(loaded, strict=False, assign=any(tensor.is_meta for tensor in wanted.values()))
    fuse_gated_mlps(model)


def _experts_in(file: File, name: str, module: nn.Module) -> dict[str, TensorInfo]:
    """The tensors of a module of experts, by their keys, if the file has both in a sparse form."""
    keys = weight_names(module) if is_experts(module) else ()
    infos = {key: file.tensors[f"{name}.{key}"] for key in keys if f"{name}.{key}" in file.tensors}
    return infos if sum(is_weight_of(module, key, info) for key, info in infos.items()) == len(keys) else {}


def _check_contents(
    file: File,
    wanted: Mapping[str, Tensor],
    layers: Mapping[str, TensorInfo],
    of_experts: Mapping[str, TensorInfo],
    modules: Mapping[str, nn.Module],
) -> None:
    shapes = {name: tuple(tensor.shape) for name, tensor in wanted.items()}
    shapes |= {name: info.shape for name, info in of_experts.items()}
    for name, info in layers.items():
        shapes[info.name] = info.shape
        if modules[name].bias is not None:
            shapes[f"{name}.bias"] = info.matrix_shape[:1]
    stored = {id(tensor) for name, tensor in wanted.items() if name in file.tensors}
    faults = [f"it has {name}, which the model lacks" for name in file.tensors if name not in shapes]
    for name, shape in shapes.items():
        if name not in file.tensors:
            if id(wanted.get(name)) not in stored:  # a tied weight needs only one of its names
                faults.append(f"it lacks {name}")
        elif file.tensors[name].shape != shape:
            faults.append(f"its {name} has the shape {file.tensors[name].shape}, but the model's has {shape}")
    if faults:
        raise ValueError(f"{file.path} does not fit the model: {'; '.join(faults[:5])}")


def _place_of(like: Tensor | SparseWeight) -> dict[str, Any]:
    return {"dtype": like.dtype, "device": "cpu" if like.device.type == "meta" else like.device}


def _load_experts(file: File, infos: Mapping[str, TensorInfo], old: Any) -> nn.Module:
    matrices = {key: file.load(info.name, **_place_of(getattr(old, key))) for key, info in infos.items()}
    return SparseExperts(
        old, {key: SparseWeight(matrix, traits_of(old).is_transposed) for key, matrix in matrices.items()}
    )


def _load_layer(file: File, name: str, old: nn.Module, split: Split | None, group: Group) -> SparseLinear:
    place = _place_of(old.weight if isinstance(old, SparseLinear) else dense_matrix(old))
    if split:
        layer: SparseLinear = ParallelSparseLinear.load(file, name, split, group=group, **place)
    else:
        bias = None if old.bias is None else file.load(f"{name}.bias", **place)
        transposed = file.tensors[f"{name}.weight"].axes == (1, 0)
        layer = SparseLinear(file.load(f"{name}.weight", **place), bias, transposed=transposed)
    if layer.bias is not None:
        layer.bias.requires_grad_(dense_tensor(old, "bias").requires_grad)
    if isinstance(old, SparseLinear) and old.weight.requires_grad:
        layer.weight.requires_grad_()
    return layer


def _load_tensors(file: File, wanted: Mapping[str, Tensor]) -> dict[str, Tensor]:
    by_identity: dict[int, Tensor] = {}
    for name, like in wanted.items():
        if name not in file.tensors or id(like) in by_identity:
            continue
        if file.tensors[name].format:
            tensor = load_expanded(file, name, like.dtype, "cpu")
        else:  # in any of torch's dtypes, which the library lacks some of
            with safetensors.safe_open(file.tensors[name].path, "pt") as shard:
                tensor = shard.get_tensor(name).to(like.dtype)
        by_identity[id(like)] = nn.Parameter(tensor, like.requires_grad) if isinstance(like, nn.Parameter) else tensor
    return {name: by_identity[id(like)] for name, like in wanted.items()}
