"""Where arrays live. A Memory gives NumPy's arrays and those of each torch device one face."""

import contextlib
import functools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from ctypes import c_void_p
from typing import Any, NamedTuple, ParamSpec, TypeAlias, TypeVar

import numpy as np

from ._library import new_handle
from ._structs import HOST, Options

Array: TypeAlias = Any  # a NumPy array or a torch tensor
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Dense = TypeVar("Dense")  # an array that decides the kind of the result


class Strided(NamedTuple):
    pointer: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements


class Memory(ABC):
    ordinal = HOST
    device: Any = None  # torch's

    def __str__(self) -> str:
        return "the CPU" if self.ordinal == HOST else str(self.device)

    @abstractmethod
    def handle(self) -> c_void_p:
        """The handle for this thread's next call."""

    def product_handle(self) -> contextlib.AbstractContextManager[c_void_p]:
        """The handle for a call that may be captured in a graph."""
        return contextlib.nullcontext(self.handle())

    @abstractmethod
    def dtype(self, name: str) -> Any: ...

    @abstractmethod
    def empty(self, shape: Sequence[int], dtype: str) -> Array: ...

    def full(self, shape: Sequence[int], dtype: str, number: object) -> Array:
        array = self.empty(shape, dtype)
        (array.fill if self.device is None else array.fill_)(number)  # a graph could not capture a copy from the host
        return array

    @abstractmethod
    def packed(self, array: Array, dtype: str | None = None) -> Array:
        """The array in this memory, in C's order and without gaps. It is copied only if it is not so already."""

    def packed_together(self, arrays: Sequence[Array], dtype: object, cast: int = 0) -> list[Array]:
        """A matrix's arrays, with the one at `cast` in this dtype, of which all are shared or none.

        Else an owner who reorders the entries in place would move the indices without the values.
        """
        name = None if dtype is None else dtype_name(dtype)
        packed = [self.packed(array, name if index == cast else None) for index, array in enumerate(arrays)]
        shared = [_address(new) == _address(old) for new, old in zip(packed, arrays, strict=True)]
        if all(shared):
            return packed
        return [_copy(array) if is_shared else array for array, is_shared in zip(packed, shared, strict=True)]

    @abstractmethod
    def strided(self, array: Array) -> Strided | None:
        """None if the array's bytes are not simply its elements."""

    @abstractmethod
    def prepare_writing(self, array: Array) -> None: ...


def _address(array: Array) -> int:
    return int(array.data_ptr() if is_tensor(array) else array.ctypes.data)


def _copy(array: Array) -> Array:
    return array.clone() if is_tensor(array) else array.copy()


@functools.cache
def host_handle(threads: int) -> c_void_p:
    return new_handle(HOST, Options(host_threads=threads))


def numpy_dtype(name: str) -> Any:
    if name.startswith(("bfloat", "float8")):
        try:
            import ml_dtypes
        except ImportError as error:
            raise TypeError(f"NumPy has no {name}: install ml_dtypes, or pass a dtype or a torch device") from error
        return np.dtype(getattr(ml_dtypes, name))
    return np.dtype(name)


class NumPyMemory(Memory):
    def handle(self) -> c_void_p:
        return host_handle(0)

    def dtype(self, name: str) -> Any:
        return numpy_dtype(name)

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return np.empty(shape, numpy_dtype(dtype))

    def packed(self, array: Array, dtype: str | None = None) -> Array:
        if is_tensor(array):
            from ._torch_memory import to_numpy

            array = to_numpy(array)
        return np.require(array, numpy_dtype(dtype or dtype_name(array.dtype)), ["C", "A", "E"])

    def strided(self, array: Array) -> Strided | None:
        size = array.itemsize
        if not (array.dtype.isnative and array.flags.aligned) or any(stride % size for stride in array.strides):
            return None
        strides = tuple(stride // size for stride in array.strides)
        return Strided(array.ctypes.data, dtype_name(array.dtype), array.shape, strides)

    def prepare_writing(self, array: Array) -> None:
        if not array.flags.writeable:
            raise ValueError("out is read-only")


NUMPY = NumPyMemory()


def is_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def cast_to(array: Array, dtype: str) -> Array:
    """It keeps a tensor's graph."""
    return array.to(memory_of(array).dtype(dtype)) if is_tensor(array) else array.astype(numpy_dtype(dtype), copy=False)


def needs_gradient(*arrays: object) -> bool:
    """It refuses a tangent of forward-mode differentiation, which would else be lost."""
    forward = sys.modules.get("torch.autograd.forward_ad")
    if forward is not None and forward._current_level >= 0:
        tangents = (forward.unpack_dual(each).tangent for each in filter(is_tensor, arrays))
        if any(tangent is not None for tangent in tangents):
            raise NotImplementedError("a sparse product has no forward-mode derivative: use backward()")
    tracked = any(getattr(each, "requires_grad", False) for each in arrays)
    return tracked and sys.modules["torch"].is_grad_enabled()


def uncompiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Has torch.compile break its graph at this function. Tracing into it would pass the caches of handles by."""
    disabled: list[Callable[Arguments, Result]] = []

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not disabled and "torch._dynamo" in sys.modules:
            disabled.append(sys.modules["torch"].compiler.disable(function))
        return (disabled[0] if disabled else function)(*args, **kwargs)

    return call


def is_array(array: object) -> bool:
    return isinstance(array, np.ndarray) or is_tensor(array)


def memory_on(device: object) -> Memory:
    """NumPy's for None, else that of a torch device."""
    if device is None:
        return NUMPY
    from ._torch_memory import torch_memory

    return torch_memory(device)


def memory_of(array: Array, name: str = "the array") -> Memory:
    if is_tensor(array):
        if str(array.layout) != "torch.strided":
            raise TypeError(f"{name} has the layout {array.layout}, but must be dense")
        return memory_on(array.device)
    if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} is a {type(array).__name__}, but must be a NumPy array or a torch tensor")
    return NUMPY


@functools.cache
def dtype_name(dtype: Any) -> str:
    """Of a NumPy dtype, a torch dtype, or a name."""
    name = str(dtype).removeprefix("torch.")
    return name if name != str(dtype) or name.startswith(("bfloat", "float8")) else np.dtype(dtype).name
