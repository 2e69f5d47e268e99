"""The products as operators of PyTorch's, which its tracers and compilers see whole."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .._layout import Layout
from . import _launch

# torch.library.custom_op would take more than twice as long for each call.
library = torch.library.Library("lacuna", "DEF")
_LAYOUT = (
    "str format, int rows, int cols, int block_size, int[] batch, "
    "str codes, int group_size, bool zero_points, str dtype"
)
_FIELDS = len(_LAYOUT.split(","))


def fields(layout: Layout) -> tuple[Any, ...]:
    """The last arguments of every operator."""
    return layout[:_FIELDS]


def with_layout(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """The function for an operator's arguments, of which the last become one Layout again."""

    def of_fields(*args: Any) -> Any:
        layout = Layout(*args[-_FIELDS:])
        return function(*args[:-_FIELDS], layout._replace(batch=tuple(layout.batch)), **options)

    return of_fields


def _define(name: str, arguments: str, run: Callable[..., Tensor], fake: Callable[..., Tensor], **options: Any) -> None:
    library.define(f"{name}({arguments}, {_LAYOUT}) -> Tensor")
    torch.library.impl(f"lacuna::{name}", ("cpu", "cuda"), with_layout(run, **options), lib=library)
    torch.library.register_fake(f"lacuna::{name}", with_layout(fake), lib=library)


def _outputs(x: Tensor, *args: Any) -> Tensor:
    return x.new_empty((*x.shape[:-1], args[-1].rows))


def _grouped_outputs(x: Tensor, *args: Any) -> Tensor:
    *_, is_swiglu, layout = args
    return x.new_empty((*x.shape[:-1], layout.rows // 2 if is_swiglu else layout.rows))


def _inputs(gradient: Tensor, *args: Any) -> Tensor:
    return gradient.new_empty((*gradient.shape[:-1], args[-1].cols))


def _dense(arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    return arrays[0].new_empty(layout.shape, dtype=_launch.dtype_of(arrays, layout))


def _values(gradient: Tensor, x: Tensor, arrays: Sequence[Tensor], layout: Layout) -> Tensor:
    return torch.empty_like(arrays[0])


# torch.compile's graphs forbid an operator to keep memory, so the products borrow their workspaces.
_LAYER = "Tensor x, Tensor[] arrays, Tensor? bias"
_define("linear", _LAYER, _launch.launch, _outputs, lend=True)
_define("swiglu", f"{_LAYER}, Tensor[] up_arrays, Tensor? up_bias", _launch.swiglu, _outputs, lend=True)
_define("grouped", f"{_LAYER}, Tensor ends, bool is_swiglu", _launch.grouped, _grouped_outputs, lend=True)
_define("expand", "Tensor[] arrays", _launch.expand, _dense)
_define("grouped_gradient", "Tensor gradient, Tensor[] arrays, Tensor ends", _launch.grouped_gradient, _inputs)
_define("values_gradient", "Tensor gradient, Tensor x, Tensor[] arrays", _launch.values_gradient, _values)
