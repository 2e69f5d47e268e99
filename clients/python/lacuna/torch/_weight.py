"""What a sparse layer has in the place of a dense weight."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from .._layout import Layout
from .._matrix import SparseMatrix
from .._torch_memory import torch_memory
from . import _ops
from ._launch import dtype_of

DTYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


class SparseWeight(nn.Module):
    """The arrays of a sparse matrix or of a batch, as buffers with the names that they have in a file.

    It answers `shape`, `dtype` and `device` as the dense weight did. Functions of torch's, operators and a tensor's
    usual methods work on a dense copy, so `weight.half()` leaves the layer as it is. It cannot be written to, and takes
    no gradient before `requires_grad_()`.
    """

    values: Tensor
    layout: Layout
    is_tied = False  # another layer holds a copy
    is_part = False  # other ranks hold the rest
    _is_hf_initialized = True  # or transformers would draw it at random

    def __init__(self, matrix: SparseMatrix | None, transposed: bool) -> None:
        super().__init__()
        self.transposed = transposed  # the dense weight was [in, out]
        if matrix is not None:
            self.hold(matrix)

    def hold(self, matrix: SparseMatrix) -> None:
        """Takes the arrays of another matrix, in the place of all of its own."""
        layout, arrays = matrix._layout, list(matrix._arrays)
        if layout.codes:  # as bytes, codes pass through every cast
            arrays[0] = arrays[0].view(torch.int8 if layout.codes == "int8" else torch.uint8)
            arrays, layout = _ops.retyped(arrays, layout, matrix.dtype)
        self._assign(layout, arrays)

    def _assign(self, layout: Layout, arrays: Sequence[Tensor]) -> None:
        self.layout = layout
        self._parameters.clear()
        self._buffers.clear()
        for name, array in zip(layout.array_names, arrays, strict=True):
            if isinstance(array, nn.Parameter):
                self.register_parameter(name, array)
            else:
                self.register_buffer(name, array)

    @property
    def arrays(self) -> tuple[Tensor, ...]:
        """The tensors, in the format's order."""
        return cast("tuple[Tensor, ...]", (*self._parameters.values(), *self._buffers.values()))

    @property
    def matrix(self) -> SparseMatrix:
        """The out_features x in_features matrix, or the batch of them, which shares these tensors."""
        return SparseMatrix(self.layout, self.arrays)

    @property
    def shape(self) -> torch.Size:
        """That of the dense weight."""
        rows, cols = self.layout.rows, self.layout.cols
        return torch.Size((*self.layout.batch, *((cols, rows) if self.transposed else (rows, cols))))

    @property
    def ndim(self) -> int:
        """That of the dense weight."""
        return len(self.shape)

    @property
    def dtype(self) -> torch.dtype:
        """That of the values, or of the weights that codes stand for."""
        return dtype_of((self.values,), self.layout)

    @property
    def device(self) -> torch.device:
        """The arrays'."""
        return self.values.device

    @property
    def requires_grad(self) -> bool:
        """Whether the values are trained."""
        return self.values.requires_grad

    @property
    def why_frozen(self) -> str | None:
        """Why the values cannot be trained."""
        if self.layout.is_compact or self.layout.batch:
            return "only the values of linear layers in unquantised 2:4, CSR or blocked-ELL are trained"
        return "it is a copy of a tied weight, which training would untie" if self.is_tied else None

    def requires_grad_(self, requires_grad: bool = True) -> "SparseWeight":
        """Makes `values` a parameter, or freezes it. The pattern stays as it is."""
        if requires_grad and self.why_frozen:
            raise TypeError(f"this sparse weight cannot be trained: {self.why_frozen}")
        if requires_grad and not isinstance(self.values, nn.Parameter):
            self._assign(self.layout, [nn.Parameter(self.values), *self.arrays[1:]])
        self.values.requires_grad_(requires_grad)
        return self

    @property
    def T(self) -> Tensor:
        """A dense copy, transposed."""
        return self.to_dense().T

    def to_dense(self) -> Tensor:
        """A dense copy, as the dense layer had it."""
        is_trained = torch.is_grad_enabled() and self.requires_grad
        dense: Tensor = self.matrix.to_dense() if is_trained else _ops.expand(self.arrays, self.layout)
        return dense.mT if self.transposed else dense

    def size(self, dim: int | None = None) -> torch.Size | int:
        """That of the dense weight."""
        return self.shape if dim is None else self.shape[dim]

    @classmethod
    def __torch_function__(
        cls, function: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = function.__name__
        written = args[0] if args and name.endswith("_") and not name.endswith("__") else kwargs.get("out")
        if isinstance(kwargs.get("tensor", written), cls):  # torch.nn.init names its argument
            raise TypeError(f"{name} would write to a sparse weight, which is frozen but for its values")
        weight = args[1] if function is nn.functional.linear and len(args) > 1 else None
        if isinstance(weight, cls) and weight.ndim == 2 and not weight.transposed:
            return _ops.linear(args[0], weight.arrays, args[2] if len(args) > 2 else kwargs.get("bias"), weight.layout)
        args, kwargs = tree_map_only(cls, cls.to_dense, (args, kwargs))
        return function(*args, **kwargs)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "SparseWeight":
        dtype = fn(self.values.new_empty(0, dtype=self.dtype)).dtype
        if (self.layout.is_compact or self.layout.batch) and dtype not in _ops.COMPACT_DTYPES:
            raise TypeError(f"bitmaps, quantised weights and experts are float16, bfloat16 or float32, but not {dtype}")

        def convert(array: Tensor) -> Tensor:
            converted = fn(array)  # it would round the scales, and Module.type would cast the pattern too
            is_cast = array.is_floating_point() and not self.layout.codes
            return converted if is_cast or converted.dtype == array.dtype else array.to(converted.device)

        super()._apply(convert, recurse)
        if self.layout.codes:
            arrays, layout = _ops.retyped(self.arrays, self.layout, dtype)
            self._assign(layout, arrays)
        if self.values.is_cuda:
            torch_memory(self.device)  # opens the GPU now, since the first product may be captured
        return self

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        options, *_, errors = args
        empty = state_dict.pop(prefix, None)  # see SparseModule
        given = {key.removeprefix(prefix): array for key, array in state_dict.items() if key.startswith(prefix)}
        if "values" in given and len(given) > 1:
            is_assigned = empty is not None and options.get("assign_to_params_buffers")
            try:
                arrays = self._make_room(given, empty.dtype if is_assigned else self.dtype)
            except (ValueError, TypeError) as error:
                errors.append(f"{prefix.rstrip('.')}: {error}")
                return
            state_dict.update({prefix + name: array for name, array in arrays.items()})
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _make_room(self, given: dict[str, Tensor], dtype: torch.dtype) -> dict[str, Tensor]:
        """Checks another pattern's arrays, since a GPU's products do not, and allows for their number of entries."""
        layout, names = self.layout, self.layout.array_names
        if given.keys() != set(names):
            raise ValueError(f"the layer has the arrays {', '.join(names)}, but was given {', '.join(given)}")
        arrays = [given[name].detach().contiguous() for name in names]
        if layout.codes:
            arrays[0] = arrays[0].view(torch.uint8) if arrays[0].dtype == torch.float8_e4m3fn else arrays[0]
            arrays, layout = _ops.retyped(arrays, layout, dtype)
        if not arrays[0].is_meta:
            SparseMatrix(layout, arrays).validate()
        rooms = []
        for old, new in zip(self.arrays, arrays, strict=True):
            own_dtype = old.dtype if old.is_floating_point() and not layout.codes else new.dtype
            if (old.shape, old.dtype) == (new.shape, own_dtype):
                rooms.append(old)
            else:
                room = old.new_empty(new.shape, dtype=own_dtype)
                rooms.append(nn.Parameter(room, old.requires_grad) if isinstance(old, nn.Parameter) else room)
        self._assign(layout, rooms)
        return dict(zip(names, arrays, strict=True))

    def extra_repr(self) -> str:
        layout = self.layout
        options = {name: getattr(layout, name) for name in ("block_size", "codes", "group_size", "zero_points")}
        return ", ".join([repr(layout.format), *(f"{name}={value!r}" for name, value in options.items() if value)])


def _on_dense_copy(name: str) -> Callable[..., Any]:
    def method(self: SparseWeight, *args: Any, **kwargs: Any) -> Any:
        """The tensor's method of this name, on a dense copy."""
        return getattr(self.to_dense().contiguous(), name)(*args, **kwargs)

    return method


# A module has the casts too, but its own would change the layer under code that means to read a tensor.
_CASTS = "to type type_as float double half bfloat16 cpu cuda"
_READS = "t transpose permute view reshape flatten squeeze unsqueeze chunk split contiguous clone detach abs sum"
_OPERATORS = "getitem matmul add radd sub rsub mul rmul truediv neg"
for _name in (*_CASTS.split(), *_READS.split(), *(f"__{each}__" for each in _OPERATORS.split())):
    setattr(SparseWeight, _name, _on_dense_copy(_name))
