"""The calibration's statistics for each expert of a mixture."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from ._stacks import activated, bias_of, dense_matrices, traits_of, weight_names

TOKENS_AT_ONCE = 4096


@dataclass
class RoutedTokens:
    """All inputs of one block's experts. They take less memory than a Hessian for each expert would."""

    inputs: list[Tensor] = field(default_factory=list)
    choices: list[Tensor] = field(default_factory=list)

    def add(
        self,
        experts: Any,
        unpadded: Callable[[Tensor], Tensor],
        hidden_states: Tensor,
        top_k_index: Any = None,
        top_k_weights: Any = None,
    ) -> Tensor:
        """Takes the arguments of one call of the experts, and gives the tokens that count."""
        if traits_of(experts).takes_copies:
            shares = hidden_states.view(len(experts.down_proj), -1, hidden_states.shape[-1])
            copies = torch.stack([unpadded(each) for each in shares])
            is_routed = (copies != 0).any(2)
            x, choices = copies[is_routed], is_routed.nonzero()[:, :1]
        else:
            x, choices = unpadded(hidden_states).clone(), unpadded(top_k_index).clone()
        self.inputs.append(x)
        self.choices.append(choices)
        return x

    def hessians(self, experts: Any, name: str, expert: int) -> tuple[Tensor, Tensor]:
        """That of the expert's own tokens, as a sum, and the one to prune by.

        Fewer tokens than inputs leave directions in which any error would seem free. So other experts' tokens, from all
        over the calibration, make up the number.
        """
        if len(self.inputs) > 1:
            self.inputs, self.choices = [torch.cat(self.inputs)], [torch.cat(self.choices)]
        is_own = (self.choices[0] == expert).any(1)
        own, others = is_own.nonzero()[:, 0], (~is_own).nonzero()[:, 0]
        hessian = self._sum(experts, name, expert, own)
        missing = min(len(hessian) - len(own), len(others))
        if missing <= 0:
            return hessian, hessian
        spread = others[torch.arange(missing, device=others.device) * len(others) // missing]
        return hessian, self._sum(experts, name, expert, spread).add_(hessian)

    def _sum(self, experts: Any, name: str, expert: int, tokens: Tensor) -> Tensor:
        first = weight_names(experts)[0]
        weight, bias = dense_matrices(experts, first)[expert], bias_of(experts, first)
        features = dense_matrices(experts, name).shape[2]
        total = weight.new_zeros(features, features, dtype=torch.float32)
        for some in tokens.split(TOKENS_AT_ONCE):
            x = self.inputs[0][some].to(weight)
            if name != first:
                x = activated(experts, nn.functional.linear(x, weight, None if bias is None else bias[expert]))
            total.addmm_(x.float().T, x.float())
        return total
