"""The stacked experts of transformers' mixtures, on the grouped product."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from . import _ops
from ._modules import SparseModule
from ._swiglu import is_plain_silu
from ._weight import SparseWeight

GROUPED_FORMATS = ("2:4", "bitmap")
_INTERFACE = "transformers.integrations.moe"


def is_dense_experts(module: object) -> bool:
    """Whether it follows transformers' interface for experts, which defines what its forward pass computes."""
    forward = getattr(type(module), "forward", None)
    return getattr(forward, "__globals__", {}).get("__name__") == _INTERFACE and hasattr(module, "has_gate")


def is_experts(module: object) -> bool:
    return isinstance(module, SparseExperts) or is_dense_experts(module)


def weight_names(experts: Any) -> tuple[str, str]:
    return "gate_up_proj" if experts.has_gate else "up_proj", "down_proj"


def experts_peculiarity(experts: Any) -> str | None:
    """What dense experts have that sparse ones in their place would lose."""
    if "_apply_gate" in vars(experts) or ("forward" in vars(experts) and not hasattr(experts, "_hf_hook")):
        return "the experts have a forward pass of their own"
    for name in weight_names(experts):
        weight = experts._parameters.get(name)
        if type(weight) is not nn.Parameter or weight.ndim != 3 or weight.dtype not in _ops.COMPACT_DTYPES:
            return "the grouped product takes plain parameters of float16, bfloat16 or float32"
    return None


def dense_matrices(experts: Any, name: str) -> Tensor:
    """A weight as experts x out_features x in_features."""
    weight: Tensor = getattr(experts, name).detach()
    return weight.mT if experts.is_transposed else weight


def bias_of(experts: Any, name: str) -> Tensor | None:
    return getattr(experts, f"{name}_bias") if experts.has_bias else None


def activated(experts: Any, projected: Tensor) -> Tensor:
    """The input of the second weight, from the output of the first."""
    hidden: Tensor = experts._apply_gate(projected) if experts.has_gate else experts.act_fn(projected)
    return hidden


class SparseExperts(SparseModule):
    """The experts of one block, with each weight as a batch of sparse matrices. `sparsify` and the loaders make it.

    Each weight takes one launch for all experts, and nothing waits for the GPU, so a graph can capture it. Gradients
    reach the input, the routing weights and the biases.

    Args:
        experts: transformers' module, whose other tensors and whose activation it shares.
        weights: By the names that the dense ones had, such as "gate_up_proj" and "down_proj".
    """

    down_proj: SparseWeight

    def __init__(self, experts: Any, weights: Mapping[str, SparseWeight]) -> None:
        super().__init__()
        vars(self).update({key: value for key, value in vars(experts).items() if key[0] != "_" and key != "forward"})
        self._gate: Any = experts._gate if isinstance(experts, SparseExperts) else type(experts)._apply_gate
        self._has_plain_gate = self.has_gate and self._gate.__module__ == _INTERFACE
        self._non_persistent_buffers_set = set(experts._non_persistent_buffers_set)
        for kind in ("_parameters", "_buffers", "_modules"):
            vars(self)[kind].update({name: part for name, part in vars(experts)[kind].items() if name not in weights})
        self._modules.update(weights)

    def _apply_gate(self, projected: Tensor) -> Any:
        return self._gate(self, projected)

    def _project(self, name: str, x: Tensor, ends: Tensor, is_swiglu: bool = False) -> Tensor:
        weight = getattr(self, name)
        return _ops.grouped(x.to(weight.dtype), weight.arrays, bias_of(self, name), ends, weight.layout, is_swiglu)

    def _hidden(self, x: Tensor, ends: Tensor) -> Tensor:
        is_swiglu = bool(self._has_plain_gate) and is_plain_silu(self.act_fn)
        projected = self._project(weight_names(self)[0], x, ends, is_swiglu)
        return projected if is_swiglu else activated(self, projected)

    def forward(self, hidden_states: Tensor, top_k_index: Tensor, top_k_weights: Tensor) -> Tensor:
        """The sum of each token's experts, by its weights. An index past the last expert adds nothing."""
        tokens, choices = top_k_index.shape
        chosen, order = top_k_index.flatten().sort(stable=True)
        experts = torch.arange(self.down_proj.shape[0], dtype=chosen.dtype, device=chosen.device)
        ends = torch.searchsorted(chosen, experts, right=True, out_int32=True)
        y = self._project("down_proj", self._hidden(hidden_states[order // choices], ends), ends)
        y = torch.empty_like(y).index_copy_(0, order, y).view(tokens, choices, y.shape[1])
        return (y * top_k_weights[..., None]).sum(1).to(hidden_states.dtype)
