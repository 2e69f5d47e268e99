"""The stacked experts of transformers' mixtures, on the grouped product."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from . import _ops
from ._modules import SparseModule
from ._stacks import activated, bias_of, traits_of, weight_names
from ._swiglu import is_plain_silu
from ._weight import SparseWeight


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
        self.traits = traits_of(experts)
        self._non_persistent_buffers_set = set(experts._non_persistent_buffers_set)
        for kind in ("_parameters", "_buffers", "_modules"):
            vars(self)[kind].update({name: part for name, part in vars(experts)[kind].items() if name not in weights})
        self._modules.update(weights)

    def _project(self, name: str, x: Tensor, ends: Tensor, is_swiglu: bool = False) -> Tensor:
        weight = getattr(self, name)
        return _ops.grouped(x.to(weight.dtype), weight.arrays, bias_of(self, name), ends, weight.layout, is_swiglu)

    def _hidden(self, x: Tensor, ends: Tensor) -> Tensor:
        is_swiglu = self.traits.has_gate and self.traits.own_gate is None and is_plain_silu(self.act_fn)
        projected = self._project(weight_names(self)[0], x, ends, is_swiglu)
        return projected if is_swiglu else activated(self, projected)

    def _outputs(self, x: Tensor, ends: Tensor) -> Tensor:
        """For tokens in the order of their experts."""
        return self._project("down_proj", self._hidden(x, ends), ends)

    def forward(self, hidden_states: Tensor, top_k_index: Any = None, top_k_weights: Any = None) -> Tensor:
        """The sum of each token's experts, by its weights. An index past the last expert adds nothing.

        Llama 4 passes only an equal share of rows for each expert, and gets their outputs.
        """
        experts = torch.arange(self.down_proj.shape[0], device=hidden_states.device)
        if self.traits.takes_copies:
            x = hidden_states.flatten(0, -2)
            return self._outputs(x, ((experts + 1) * (len(x) // len(experts))).int()).to(x.dtype)
        tokens, choices = top_k_index.shape
        chosen, order = top_k_index.flatten().sort(stable=True)
        ends = torch.searchsorted(chosen.long(), experts, right=True, out_int32=True)
        y = self._outputs(hidden_states[order // choices], ends)
        y = torch.empty_like(y).index_copy_(0, order, y).view(tokens, choices, y.shape[1])
        total: Tensor = (y * top_k_weights[..., None]).sum(1)
        return total.to(hidden_states.dtype)
