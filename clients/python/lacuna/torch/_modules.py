"""Modules and models that have sparse weights."""

from collections.abc import Iterator
from typing import Any

from torch import nn

from ._weight import SparseWeight


class SparseModule(nn.Module):
    """A module with sparse weights. As in a file, its state has an empty tensor under the name of each.

    That makes a loader which knows no Lacuna fail, where it would draw random weights.
    """

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for name, weight in self._modules.items():
            # Loaders themselves list the keys of a model on the meta device, and need a tensor behind each.
            if isinstance(weight, SparseWeight) and not weight.values.is_meta:
                destination[prefix + name] = weight.values.new_empty(0, dtype=weight.dtype)
        super()._save_to_state_dict(destination, prefix, keep_vars)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        for name, weight in self._modules.items():
            key = prefix + name
            if isinstance(weight, SparseWeight) and key in state_dict and state_dict[key].numel() == 0:
                # In load_state_dict's own copy, it passes to the weight, since codes do not tell the dtype.
                state_dict[f"{key}."] = state_dict.pop(key)
        super()._load_from_state_dict(state_dict, prefix, *args)


def sparse_weights(model: nn.Module) -> Iterator[tuple[str, SparseWeight]]:
    """Under each of its names."""
    return ((n, each) for n, each in model.named_modules(remove_duplicate=False) if isinstance(each, SparseWeight))


def unfreeze(model: nn.Module) -> list[str]:
    """Makes parameters of the values of the sparse layers, so that they are trained with their patterns fixed.

    Call it before you make the optimiser. Bitmaps, quantised weights and experts stay frozen.

    Returns:
        The names of the weights that are trained now.
    """
    weights = dict(sparse_weights(model))
    names = [name for name, weight in weights.items() if not weight.why_frozen]
    if not names:
        reason = next((weight.why_frozen for weight in weights.values()), "it has none")
        raise ValueError(f"no sparse weight of the model can be trained: {reason}")
    for name in names:
        weights[name].requires_grad_()
    return names
