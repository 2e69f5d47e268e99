"""Runs the SiLU and the elementwise product of a gated MLP in the epilogues of its sparse layers.

An MLP is recognised by the bytecode of its forward method, so one that does anything more is left as it is.
"""

import functools
import inspect
import sys
from typing import Any

from torch import Tensor, nn
from torch.nn.modules import module as torch_modules

from . import _ops
from ._linear import SparseLinear

# With more, a product is bound by its arithmetic, and would miss the faster epilogue that SiLU and a factor rule out.
_MOST_TOKENS = 256


def _directly(self: Any, x: Any) -> Any:
    return self.down(self.activation(self.gate(x)) * self.up(x))


def _through_a_variable(self: Any, x: Any) -> Any:
    y = self.down(self.activation(self.gate(x)) * self.up(x))
    return y


# Bytecode has the names only as indices into co_names, so it is the same whatever an MLP calls its parts.
_BYTECODES = {each.__code__.co_code for each in (_directly, _through_a_variable)}


def is_plain_silu(module: object) -> bool:
    activations = sys.modules.get("transformers.activations")
    is_silu = type(module) is nn.SiLU or (activations is not None and type(module) is activations.SiLUActivation)
    return is_silu and _is_unwatched(module)


def _is_unwatched(module: Any) -> bool:
    """Whether nobody would miss a call of it."""
    return not (
        module._forward_hooks
        or module._forward_pre_hooks
        or "forward" in module.__dict__
        or torch_modules._global_forward_hooks
        or torch_modules._global_forward_pre_hooks
    )


def _is_plain_layer(module: nn.Module) -> bool:
    return (
        type(module) is SparseLinear
        and _is_unwatched(module)
        and not (module._backward_hooks or module._backward_pre_hooks)
    )


@functools.cache
def _fused(kind: Any) -> type[nn.Module]:
    """A subclass of the same name. A method in the MLP's own attributes would keep it alive in a cycle."""
    down, activation, gate, up = kind.forward.__code__.co_names

    def forward(self: nn.Module, *args: Tensor, **kwargs: Tensor) -> Any:
        first, second = getattr(self, gate), getattr(self, up)
        is_plain = _is_plain_layer(first) and _is_plain_layer(second) and is_plain_silu(getattr(self, activation))
        if kwargs or len(args) != 1 or not is_plain or first.weight.layout != second.weight.layout:
            return kind.forward(self, *args, **kwargs)
        if args[0].shape[:-1].numel() > _MOST_TOKENS:
            return kind.forward(self, *args)
        layers = first.weight.arrays, first.bias, second.weight.arrays, second.bias
        return getattr(self, down)(_ops.swiglu(args[0], *layers, first.weight.layout))

    def reduce(self: nn.Module, _protocol: int) -> tuple[Any, ...]:
        return _new_fused, (kind,), self.__getstate__()

    return type(kind.__name__, (kind,), {"forward": forward, "__reduce_ex__": reduce})


def _new_fused(kind: Any) -> nn.Module:
    return object.__new__(_fused(kind))


def fuse_gated_mlps(model: nn.Module) -> None:
    for module in model.modules():
        kind: Any = type(module)
        code = getattr(inspect.getattr_static(kind, "forward"), "__code__", None)
        if code is not None and code.co_code in _BYTECODES and code.co_argcount == 2:
            _, activation, *layers = (module._modules.get(name) for name in code.co_names)
            if is_plain_silu(activation) and all(type(each) is SparseLinear for each in layers):
                module.__class__ = _fused(kind)
