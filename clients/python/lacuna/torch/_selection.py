"""Which of a model's layers are pruned, and which of its modules are its blocks."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from torch import Tensor, nn
from torch.nn.modules.linear import NonDynamicallyQuantizableLinear
from torch.nn.utils.prune import BasePruningMethod

from .._matrix import SparseMatrix
from ._linear import SparseLinear, dense_matrix, dense_shape, is_dense_layer, peculiarity
from ._stacks import (
    GROUPED_FORMATS,
    dense_matrices,
    experts_peculiarity,
    is_dense_experts,
    is_experts,
    weight_names,
)
from ._weight import DTYPES, SparseWeight

_HEAD = re.compile(
    r"(.+_)?heads?|head_.+|lmhead|.*classifier.*|cls|pooler|.*predict(or|ions).*|.*logit.*|unembed.*|embed_out"
    r"|qa_outputs|score|output_layer|final_layer"
)
_ROUTER = re.compile(r"(.+_)?(router|routing|gating|gate)|router_.+|wg|gate_inp")
_ROUTER_CLASS = re.compile(r".*(Router|Gating|Gate)")


def _is_layer(module: nn.Module) -> bool:
    return is_dense_layer(module) or isinstance(module, SparseLinear)


def _matches(names: Sequence[str], globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for name in names for glob in globs)


def find_blocks(module: nn.Module, name: str = "") -> Iterator[tuple[str, nn.Module]]:
    """The outermost modules of which a container holds a run, such as a transformer's layers."""
    kinds = Counter(type(child).__name__ for child in module.children())
    for key, child in module.named_children():
        path = f"{name}.{key}" if name else key
        is_in_run = isinstance(module, nn.ModuleList) or (
            isinstance(module, nn.Sequential) and kinds[type(child).__name__] > 1
        )
        has_layers = any(_is_layer(each) or is_experts(each) for each in child.modules())
        is_composite = not (_is_layer(child) or is_experts(child) or isinstance(child, nn.ModuleList | nn.ModuleDict))
        if is_in_run and has_layers and is_composite:
            yield path, child
        elif "expert" not in key:
            yield from find_blocks(child, path)


def replace_modules(model: nn.Module, replacements: Mapping[nn.Module, nn.Module]) -> None:
    """Wherever each is registered."""
    for old, new in replacements.items():
        inherit(new, old)
    for parent in list(model.modules()):
        for key, child in parent._modules.items():
            if child is not None and child in replacements:
                parent._modules[key] = replacements[child]
    for old in replacements:
        for number, hook in list(old._forward_pre_hooks.items()):
            if isinstance(hook, BasePruningMethod):
                del old._forward_pre_hooks[number]


def inherit(new: nn.Module, old: nn.Module) -> None:
    """Hands on a layer's mode, the hooks of its two passes, and the attributes that a model has put on it."""
    new.train(old.training)
    for key, value in vars(old).items():
        if key.startswith(("_forward_", "_backward_", "_is_full_backward_")) or not (
            key[0] == "_" or hasattr(new, key)
        ):
            vars(new)[key] = value


class Selection:
    """Sorts a model's weights into the layers to prune, and those that stay exact for a reason."""

    def __init__(self, model: nn.Module, format: str, include: Sequence[str] | None, exclude: Sequence[str]) -> None:
        self._model, self._format = model, format
        self._blocks = tuple(f"{name}." for name, _ in find_blocks(model))
        self._owners = Counter(id(each) for module in model.modules() for each in module.parameters(recurse=False))
        self._head = model.get_output_embeddings() if callable(getattr(model, "get_output_embeddings", None)) else None  # type: ignore[operator]
        self.layers: dict[str, nn.Module] = {}
        self.exact: dict[str, tuple[str, Tensor | SparseMatrix]] = {}

        self._names: dict[nn.Module, list[str]] = {}  # a shared layer has several
        for name, module in model.named_modules(remove_duplicate=False):
            if _is_layer(module):
                self._names.setdefault(module, []).append(name)
            elif is_experts(module):
                self._names.setdefault(module, []).extend([name, *(f"{name}.{key}" for key in weight_names(module))])
        names = [name for each in self._names.values() for name in each]
        for glob in (*(include or ()), *exclude):
            if not _matches(names, [glob]):
                raise ValueError(
                    f"{glob!r} matches the name of no linear layer, such as {names[0] if names else None!r}"
                )
        for name, module in model.named_modules():
            if isinstance(module, SparseWeight):
                self.exact[name.removesuffix(".weight")] = "already sparse", module.matrix
            elif is_dense_experts(module):
                if reason := self._reason(name, module, include, exclude):
                    self.exact |= {f"{name}.{k}": (reason, dense_matrices(module, k)) for k in weight_names(module)}
                else:
                    self.layers[name] = module
            elif not is_dense_layer(module):
                self.exact |= _other_weights(name, module)
            elif reason := self._reason(name, module, include, exclude):
                self.exact[name] = reason, dense_matrix(module)
            else:
                self.layers[name] = module

    def _reason(self, name: str, layer: nn.Module, include: Sequence[str] | None, exclude: Sequence[str]) -> str | None:
        if _matches(self._names[layer], exclude):
            return "excluded"
        if include is not None and not _matches(self._names[layer], include):
            return "not included"
        if is_dense_experts(layer):
            obstacle = self._experts_obstacle(layer, include)
        else:
            obstacle = (self._role(name, layer) if include is None else None) or self._obstacle(name, layer)
        if include is None:
            return obstacle
        if obstacle:
            raise ValueError(f"{name} cannot be made sparse: {obstacle}")
        return None

    def _experts_obstacle(self, experts: nn.Module, include: Sequence[str] | None) -> str | None:
        if reason := experts_peculiarity(experts):
            return reason
        if self._format not in GROUPED_FORMATS:
            return f"stacked experts can be 2:4 or bitmaps, but not {self._format}"
        for key in weight_names(experts):
            if self._owners[id(getattr(experts, key))] > 1:
                return "its weight is tied to another module's"
            names = [each for each in self._names[experts] if f"{each}.{key}" in self._names[experts]]
            if include is not None and not _matches([*names, *(f"{each}.{key}" for each in names)], include):
                return f"the weights of stacked experts are pruned together, but {key} is not included"
        return None

    def _obstacle(self, name: str, layer: nn.Module) -> str | None:
        weight = dense_matrix(layer)
        if reason := peculiarity(layer):
            return reason
        if isinstance(layer, NonDynamicallyQuantizableLinear):
            return "nn.MultiheadAttention reads its weight"
        if type(weight) is not Tensor or weight.dtype not in DTYPES:
            return f"its weight is a {type(weight).__name__} of {weight.dtype}"
        if self._owners[id(layer.weight)] > 1:
            return "its weight is tied to another module's"
        is_kept_wide = set(name.split(".")) & set(getattr(self._model, "_keep_in_fp32_modules", None) or ())
        if is_kept_wide and weight.dtype != self._model.dtype:
            return "the model keeps it in float32"
        return None

    def _role(self, name: str, layer: nn.Module) -> str | None:
        words = name.lower().split(".")
        if layer is self._head or any(_HEAD.fullmatch(word) and "att" not in word for word in words):
            return "output head"
        if self._is_router(name, layer):
            return "router"
        if any(word.startswith("lora") for word in words):
            return "low-rank adapter"
        if any("embed" in word for word in words[-3:]):
            return "embedding"
        if self._blocks and not name.startswith(self._blocks):
            return "outside the blocks: it may be a head or an embedding"
        return None

    def _is_router(self, name: str, layer: nn.Module) -> bool:
        path, _, word = name.rpartition(".")
        parent = self._model.get_submodule(path)
        if _ROUTER_CLASS.fullmatch(type(parent).__name__) or _ROUTER.fullmatch(path.rpartition(".")[2]):
            return True
        # The gate of a gated MLP has a twin of its shape, and a router has none.
        twins = [each for each in parent.children() if _is_layer(each) and dense_shape(each) == dense_shape(layer)]
        return bool(_ROUTER.fullmatch(word)) and not (word.endswith("gate") and len(twins) > 1)


def _other_weights(name: str, module: nn.Module) -> dict[str, tuple[str, Tensor]]:
    kind = type(module).__name__
    weights: dict[str, tuple[str, Tensor]] = {}
    for key, weight in module.named_parameters(recurse=False):
        if weight.ndim < 2 or "bias" in key or "parametrizations" in name:
            continue
        if isinstance(module, nn.Embedding | nn.EmbeddingBag) or "embed" in f"{name}.{key}":
            reason = "embedding"
        elif weight.ndim == 3 and "expert" in f"{name}.{kind}".lower():
            reason = "stacked experts with a forward pass of their own"
        elif _ROUTER_CLASS.fullmatch(kind):
            reason = "router"
        else:
            reason = "not a linear layer"
        weights[name if key == "weight" else f"{name}.{key}".lstrip(".")] = reason, weight
    return weights
