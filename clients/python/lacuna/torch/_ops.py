"""The sparse product as an operator of PyTorch's, with its gradient and its rule for autocast."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._formats import Layout
from . import _launch

# torch.library.custom_op would take more than twice as long for each call.
_LAYOUT = "str format, int rows, int cols, int block_size"
_library = torch.library.Library("lacuna", "DEF")
_library.define(f"linear(Tensor x, Tensor[] arrays, Tensor? bias, {_LAYOUT}) -> Tensor")
_library.define(f"expand(Tensor[] arrays, {_LAYOUT}) -> Tensor")


@torch.library.impl("lacuna::linear", ("cpu", "cuda"), lib=_library)
def _linear(x: Tensor, arrays: list[Tensor], bias: Tensor | None, *layout: Any) -> Tensor:
    # torch.compile's graphs forbid an operator to keep memory.
    return _launch.launch(x, arrays, bias, Layout(*layout), lend=True)


@torch.library.register_fake("lacuna::linear", lib=_library)  # type: ignore[untyped-decorator]
def _linear_shape(x: Tensor, arrays: list[Tensor], bias: Tensor | None, *layout: Any) -> Tensor:
    return x.new_empty((*x.shape[:-1], Layout(*layout).rows))


@torch.library.register_vmap("lacuna::linear", lib=_library)  # type: ignore[untyped-decorator]
def _linear_mapped(
    _info: object, axes: Sequence[Any], x: Tensor, arrays: list[Tensor], bias: Tensor | None, *layout: Any
) -> tuple[Tensor, int]:
    if any(axis is not None for axis in (*axes[1], axes[2])):
        raise NotImplementedError("vmap maps a sparse layer over its input, but not over its weight or bias")
    return linear(x.movedim(axes[0], 0), arrays, bias, Layout(*layout)), 0


@torch.library.impl("lacuna::expand", ("cpu", "cuda"), lib=_library)
def _expand(arrays: list[Tensor], *layout: Any) -> Tensor:
    return _launch.expand(arrays, Layout(*layout))


@torch.library.register_fake("lacuna::expand", lib=_library)  # type: ignore[untyped-decorator]
def _expanded_shape(arrays: list[Tensor], *layout: Any) -> Tensor:
    return arrays[0].new_empty(Layout(*layout).shape)


def expand(arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    dense: Tensor = torch.ops.lacuna.expand(list(arrays), *layout[:4])
    return dense


def _dispatch(x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout) -> Tensor:
    y: Tensor = torch.ops.lacuna.linear(x, list(arrays), bias, *layout[:4])
    return y


class _Linear(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, bias: Tensor | None, layout: Layout, *arrays: Tensor) -> Tensor:
        return _dispatch(x, arrays, bias, layout)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.layout = inputs[2]
        ctx.save_for_backward(*inputs[3:])

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), arrays = gradients, ctx.saved_tensors
        # The transpose of a 2:4 matrix is not 2:4, so the layer is dense for the length of this product.
        of_x = gradient @ expand(arrays, ctx.layout) if ctx.needs_input_grad[0] else None
        of_bias = gradient.reshape(-1, ctx.layout.rows).sum(0) if ctx.needs_input_grad[1] else None
        return of_x, of_bias, None, *(None for _ in arrays)


def _is_unobserved(x: Tensor) -> bool:
    """Whether a product may pass PyTorch's dispatcher by, since no tracer, mode or transform would miss it."""
    return (
        not torch.compiler.is_compiling()
        and type(x) is Tensor
        and not (x.is_meta or x.is_neg())
        and not torch._C._len_torch_dispatch_stack()
        and not torch._C._are_functorch_transforms_active()
        and not torch._C._is_tracing()
    )


def _autocast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    return tensor.to(dtype) if tensor.is_floating_point() and tensor.dtype != torch.float64 else tensor


def linear(x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout) -> Tensor:
    """x @ W.T + bias, as torch.nn.functional.linear computes it."""
    if x.is_nested:  # nn.TransformerEncoder makes a padded batch so
        if x.layout == torch.jagged:
            raise TypeError("a sparse layer takes no jagged tensor: pass its values()")
        return torch.nested.as_nested_tensor([linear(each, arrays, bias, layout) for each in x.unbind()])
    if torch._C._is_any_autocast_enabled() and not x.is_meta and torch.is_autocast_enabled(x.device.type):
        dtype = torch.get_autocast_dtype(x.device.type)
        x, arrays = _autocast(x, dtype), [_autocast(array, dtype) for array in arrays]  # a bias may have any dtype
    needs_gradient = torch.is_grad_enabled() and (x.requires_grad or (bias is not None and bias.requires_grad))
    if needs_gradient or forward_ad._current_level >= 0:  # the function refuses a tangent, which would else be lost
        y: Tensor = _Linear.apply(x, bias, layout, *arrays)
        return y
    if _is_unobserved(x):
        return _launch.launch(x, arrays, bias, layout, False)
    return _dispatch(x, arrays, bias, layout)
