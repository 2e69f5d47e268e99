"""The sparse products with their gradients, and their rules for autocast and vmap."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.utils._pytree import tree_leaves

from .._layout import Layout
from . import _launch
from ._operators import fields, library, with_layout

COMPACT_DTYPES = {torch.float16: "float16", torch.bfloat16: "bfloat16", torch.float32: "float32"}


def expand(arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    dense: Tensor = torch.ops.lacuna.expand(list(arrays), *fields(layout))
    return dense


def _dispatch(x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout) -> Tensor:
    y: Tensor = torch.ops.lacuna.linear(x, list(arrays), bias, *fields(layout))
    return y


class _Linear(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor, bias: Tensor | None, layout: Layout, *arrays: Tensor) -> Tensor:
        return _dispatch(x, arrays, bias, layout)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, _, ctx.layout, *arrays = inputs
        ctx.save_for_backward(*arrays, *([x] if arrays[0].requires_grad else []))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), layout, arrays, of_values = gradients, ctx.layout, list(ctx.saved_tensors), None
        if ctx.needs_input_grad[3]:
            if torch.is_grad_enabled():
                raise NotImplementedError("a sparse weight that is trained has no second derivative, and no torch.func")
            x = arrays.pop()
            of_values = torch.ops.lacuna.values_gradient(gradient, x, arrays, *fields(layout))
        # The transpose of a 2:4 matrix is not 2:4, so the layer is dense for the length of this product.
        of_x = gradient @ expand(arrays, layout) if ctx.needs_input_grad[0] else None
        of_bias = gradient.reshape(-1, layout.rows).sum(0) if ctx.needs_input_grad[1] else None
        return of_x, of_bias, None, of_values, *(None for _ in arrays[1:])


class _Grouped(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, bias: Tensor | None, ends: Tensor, layout: Layout, *arrays: Tensor) -> Tensor:
        ctx.layout = layout
        ctx.save_for_backward(ends, *arrays)
        y: Tensor = torch.ops.lacuna.grouped(x, list(arrays), bias, ends, False, *fields(layout))
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (gradient,), (ends, *arrays) = gradients, ctx.saved_tensors
        if torch.is_grad_enabled():
            raise NotImplementedError("sparse experts have no second derivative")
        of_x = of_bias = None
        if ctx.needs_input_grad[0]:
            of_x = torch.ops.lacuna.grouped_gradient(gradient, arrays, ends, *fields(ctx.layout))
        if ctx.needs_input_grad[1]:
            is_before = torch.arange(len(gradient), device=ends.device) < nn.functional.pad(ends, (1, 0))[:, None]
            of_bias = (is_before[1:] ^ is_before[:-1]).to(gradient.dtype) @ gradient
        return of_x, of_bias, None, None, *(None for _ in arrays)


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


def is_differentiated(*tensors: Tensor | None) -> bool:
    if forward_ad._current_level >= 0:  # the functions refuse a tangent, which would else be lost
        return True
    return torch.is_grad_enabled() and any(each is not None and each.requires_grad for each in tensors)


def _is_autocast(x: Tensor) -> bool:
    return torch._C._is_any_autocast_enabled() and not x.is_meta and torch.is_autocast_enabled(x.device.type)


def _autocast(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    return tensor.to(dtype) if tensor.is_floating_point() and tensor.dtype != torch.float64 else tensor


def retyped(arrays: Sequence[Tensor], layout: Layout, dtype: torch.dtype) -> tuple[list[Tensor], Layout]:
    """A quantised matrix whose weights have another dtype. Scales in f32 serve every one, and are not rounded again."""
    arrays = [each.float() if each.is_floating_point() and each.dtype != dtype else each for each in arrays]
    return arrays, layout._replace(dtype=COMPACT_DTYPES[dtype])


def linear(x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, layout: Layout) -> Tensor:
    """x @ W.T + bias, as torch.nn.functional.linear computes it."""
    if x.is_nested:  # nn.TransformerEncoder makes a padded batch so
        if x.layout == torch.jagged:
            raise TypeError("a sparse layer takes no jagged tensor: pass its values()")
        return torch.nested.as_nested_tensor([linear(each, arrays, bias, layout) for each in x.unbind()])
    if _is_autocast(x):
        dtype = torch.get_autocast_dtype(x.device.type)
        x = _autocast(x, dtype)  # a bias may have any dtype
        if layout.codes:
            arrays, layout = retyped(arrays, layout, dtype)
        else:
            arrays = [_autocast(array, dtype) for array in arrays]
    if is_differentiated(x, bias, arrays[0]):
        y: Tensor = _Linear.apply(x, bias, layout, *arrays)
        return y
    if _is_unobserved(x):
        return _launch.launch(x, arrays, bias, layout, False)
    return _dispatch(x, arrays, bias, layout)


def swiglu(
    x: Tensor,
    gate: Sequence[Tensor],
    gate_bias: Tensor | None,
    up: Sequence[Tensor],
    up_bias: Tensor | None,
    layout: Layout,
) -> Tensor:
    """silu(gate(x)) * up(x), in the epilogues of the two products unless a backward pass needs their results."""
    if x.is_nested or _is_autocast(x) or is_differentiated(x, gate[0], gate_bias, up[0], up_bias):
        return nn.functional.silu(linear(x, gate, gate_bias, layout)) * linear(x, up, up_bias, layout)
    if _is_unobserved(x):
        return _launch.swiglu(x, gate, gate_bias, up, up_bias, layout, False)
    y: Tensor = torch.ops.lacuna.swiglu(x, list(gate), gate_bias, list(up), up_bias, *fields(layout))
    return y


def grouped(
    x: Tensor, arrays: Sequence[Tensor], bias: Tensor | None, ends: Tensor, layout: Layout, is_swiglu: bool = False
) -> Tensor:
    """Each item's `linear` for its own rows of x. With `is_swiglu`, the outputs' first half gates their second."""
    if is_differentiated(x, bias):
        y: Tensor = _Grouped.apply(x, bias, ends, layout, *arrays)
        return nn.functional.silu(y[:, : layout.rows // 2]) * y[:, layout.rows // 2 :] if is_swiglu else y
    if _is_unobserved(x):
        return _launch.grouped(x, arrays, bias, ends, is_swiglu, layout, False)
    y = torch.ops.lacuna.grouped(x, list(arrays), bias, ends, is_swiglu, *fields(layout))
    return y


def _map_over_inputs(product: Any) -> None:
    def mapped(_info: object, axes: Sequence[Any], x: Tensor, *args: Any) -> tuple[Tensor, int]:
        if any(axis is not None for axis in tree_leaves(axes[1:])):
            raise NotImplementedError("vmap maps a sparse layer over its input, but not over its weight or bias")
        return product(x.movedim(axes[0], 0), *args), 0

    torch.library.register_vmap(f"lacuna::{product.__name__}", with_layout(mapped), lib=library)


_map_over_inputs(linear)
_map_over_inputs(swiglu)
