"""What a SparseLinear has in the place of a dense weight."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from .._formats import Layout
from .._matrix import SparseMatrix
from .._torch_memory import torch_memory
from . import _ops

DTYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


class SparseWeight(nn.Module):
    """The arrays of a sparse matrix, as buffers with the names that they have in a file.

    It answers `shape`, `dtype` and `device` as the dense weight did. Functions of torch's, operators and a tensor's
    usual methods work on a dense copy, so `weight.half()` leaves the layer as it is. It cannot be written to, and takes
    no gradient.
    """

    values: Tensor
    requires_grad = False
    ndim = 2
    _is_hf_initialized = True  # or transformers would draw it at random

    def __init__(self, layout: Layout, arrays: Sequence[Tensor], transposed: bool) -> None:
        super().__init__()
        self.transposed = transposed  # the dense weight was [in, out]
        self.assign(layout, arrays)

    def assign(self, layout: Layout, arrays: Sequence[Tensor]) -> None:
        """Takes the arrays of another matrix."""
        self.layout = layout
        for name, array in zip(layout.array_names, arrays, strict=True):
            self.register_buffer(name, array)

    @property
    def arrays(self) -> tuple[Tensor, ...]:
        """The buffers, in the format's order."""
        return cast("tuple[Tensor, ...]", tuple(self._buffers.values()))

    @property
    def matrix(self) -> SparseMatrix:
        """The out_features x in_features matrix, which shares these buffers."""
        return SparseMatrix(self.layout, self.arrays)

    @property
    def shape(self) -> torch.Size:
        """That of the dense weight."""
        rows, cols = self.layout.rows, self.layout.cols
        return torch.Size((cols, rows) if self.transposed else (rows, cols))

    @property
    def dtype(self) -> torch.dtype:
        """The values'."""
        return self.values.dtype

    @property
    def device(self) -> torch.device:
        """The arrays'."""
        return self.values.device

    @property
    def T(self) -> Tensor:
        """A dense copy, transposed."""
        return self.to_dense().T

    def to_dense(self) -> Tensor:
        """A dense copy, as the dense layer had it."""
        dense = _ops.expand(self.arrays, self.layout)
        return dense.T if self.transposed else dense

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
            raise TypeError(f"{name} would write to a sparse weight, which is frozen")
        if function is nn.functional.linear and len(args) > 1 and isinstance(args[1], cls) and not args[1].transposed:
            return _ops.linear(
                args[0], args[1].arrays, args[2] if len(args) > 2 else kwargs.get("bias"), args[1].layout
            )
        args, kwargs = tree_map_only(cls, cls.to_dense, (args, kwargs))
        return function(*args, **kwargs)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> "SparseWeight":
        def convert(array: Tensor) -> Tensor:
            converted = fn(array)  # Module.type would cast the positions and indices too
            return (
                converted if array.is_floating_point() or converted.dtype == array.dtype else array.to(converted.device)
            )

        super()._apply(convert, recurse)
        if self.values.is_cuda:
            torch_memory(self.device)  # opens the GPU now, since the first product may be captured
        return self

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        given = [state_dict.get(prefix + name) for name in self._buffers]
        if all(isinstance(array, Tensor) for array in given):
            # Another pattern may have more entries, and a GPU's products do not look for bad positions.
            arrays = [cast("Tensor", array).contiguous() for array in given]
            if not arrays[0].is_meta:
                try:
                    SparseMatrix(self.layout, arrays).validate()
                except ValueError as error:
                    args[-1].append(f"{prefix.rstrip('.')}: {error}")
                    return
            pairs = zip(self.arrays, arrays, strict=True)
            self.assign(
                self.layout, [old if old.shape == new.shape else old.new_empty(new.shape) for old, new in pairs]
            )
        super()._load_from_state_dict(state_dict, prefix, *args)

    def extra_repr(self) -> str:
        block = f", block_size={self.layout.block_size}" if self.layout.block_size else ""
        return f"{self.layout.format!r}{block}"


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
