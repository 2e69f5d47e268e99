"""Reads transformers' modules of stacked experts, and the sparse ones that have taken their place."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor, nn

from ._ops import COMPACT_DTYPES

GROUPED_FORMATS = ("2:4", "bitmap")

# transformers' interface for experts defines what their forward pass computes. These two keep to it without saying so.
_INTERFACE = "transformers.integrations.moe"
_LLAMA_4 = "transformers.models.llama4.modeling_llama4.Llama4TextExperts"
_STEP_3_7 = "transformers.models.step3p7.modeling_step3p7.Step3p7Experts"


class Traits(NamedTuple):
    has_gate: bool
    has_bias: bool
    is_transposed: bool  # each expert's weights are [in, out]
    is_concatenated: bool  # the gate's outputs come first, and are not interleaved with the others
    own_gate: Callable[[Any, Tensor], Tensor] | None  # in the place of act_fn(first half) * second half
    takes_copies: bool  # its only input has each token once for each expert, scaled by the router or to 0


def _forwards_owner(module: object) -> str:
    kind = next((kind for kind in type(module).__mro__ if "forward" in vars(kind)), object)
    return f"{kind.__module__}.{kind.__name__}"


def is_dense_experts(module: object) -> bool:
    defined_in = getattr(getattr(type(module), "forward", None), "__globals__", {}).get("__name__")
    return (defined_in == _INTERFACE and hasattr(module, "has_gate")) or _forwards_owner(module) in (
        _LLAMA_4,
        _STEP_3_7,
    )


def is_experts(module: object) -> bool:
    return isinstance(getattr(module, "traits", None), Traits) or is_dense_experts(module)


def traits_of(experts: Any) -> Traits:
    if isinstance(traits := getattr(experts, "traits", None), Traits):
        return traits
    gate, is_llama = getattr(type(experts), "_apply_gate", None), _forwards_owner(experts) == _LLAMA_4
    return Traits(
        has_gate=getattr(experts, "has_gate", True),
        has_bias=getattr(experts, "has_bias", False),
        is_transposed=getattr(experts, "is_transposed", is_llama),
        is_concatenated=getattr(experts, "is_concatenated", True),
        own_gate=None if gate is None or gate.__module__ == _INTERFACE else gate,
        takes_copies=is_llama,
    )


def weight_names(experts: Any) -> tuple[str, str]:
    return "gate_up_proj" if traits_of(experts).has_gate else "up_proj", "down_proj"


def experts_peculiarity(experts: Any) -> str | None:
    """What dense experts have that sparse ones in their place would lose."""
    if "_apply_gate" in vars(experts) or ("forward" in vars(experts) and not hasattr(experts, "_hf_hook")):
        return "the experts have a forward pass of their own"
    for name in weight_names(experts):
        weight = experts._parameters.get(name)
        if type(weight) is not nn.Parameter or weight.ndim != 3 or weight.dtype not in COMPACT_DTYPES:
            return "the grouped product takes plain parameters of float16, bfloat16 or float32"
    return None


def dense_matrices(experts: Any, name: str) -> Tensor:
    """A weight as experts x out_features x in_features."""
    weight: Tensor = getattr(experts, name).detach()
    return weight.mT if traits_of(experts).is_transposed else weight


def bias_of(experts: Any, name: str) -> Tensor | None:
    return getattr(experts, f"{name}_bias") if traits_of(experts).has_bias else None


def activated(experts: Any, projected: Tensor) -> Tensor:
    """The input of the second weight, from the output of the first."""
    traits, hidden = traits_of(experts), projected
    if not traits.has_gate:
        hidden = experts.act_fn(projected)
    elif traits.own_gate is not None:
        hidden = traits.own_gate(experts, projected)
    else:
        gate, up = projected.chunk(2, -1)
        hidden = experts.act_fn(gate) * up
    return hidden
