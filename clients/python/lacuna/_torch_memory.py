"""PyTorch's memory, threads and streams behind the library's handles. torch.cuda stands for ROCm as well."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Sequence
from ctypes import c_void_p
from typing import Any

import numpy as np
import torch

from ._errors import NotSupportedError
from ._library import call, new_handle
from ._memory import NUMPY, Array, Memory, Strided, dtype_name, host_handle, numpy_dtype
from ._runtime import require_backend
from ._structs import Allocate, Options, Release

WORKSPACE_BYTES = 32 << 20


# Both go by way of bytes, since torch converts none of the types that ml_dtypes adds to NumPy.
def to_numpy(tensor: torch.Tensor) -> Array:
    flat = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous().view(-1)
    return flat.view(torch.uint8).numpy().view(numpy_dtype(dtype_name(tensor.dtype))).reshape(tensor.shape)


def from_numpy(array: Array) -> torch.Tensor:
    flat = np.require(NUMPY.packed(array), requirements="W").reshape(-1).view(np.uint8)
    dtype = getattr(torch, dtype_name(array.dtype))
    return (torch.from_numpy(flat).view(dtype) if flat.size else torch.empty(0, dtype=dtype)).reshape(array.shape)


class TorchMemory(Memory):
    def __init__(self, device: torch.device) -> None:
        self.device = device

    def handle(self) -> c_void_p:
        return host_handle(torch.get_num_threads())

    def lent_handle(self) -> contextlib.AbstractContextManager[c_void_p]:
        """A handle that keeps none of PyTorch's memory after the call."""
        return contextlib.nullcontext(self.handle())

    def needs_lent_handle(self) -> bool:
        return False

    def product_handle(self) -> contextlib.AbstractContextManager[c_void_p]:
        return self.lent_handle() if self.needs_lent_handle() else super().product_handle()

    def dtype(self, name: str) -> Any:
        return getattr(torch, name)

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=self.device)

    def packed(self, array: Array, dtype: str | None = None) -> Array:
        tensor = array.detach() if isinstance(array, torch.Tensor) else from_numpy(array)
        tensor = tensor.to(self.device, getattr(torch, dtype) if dtype else tensor.dtype)
        return tensor.resolve_conj().resolve_neg().contiguous()

    def strided(self, array: Array) -> Strided | None:
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise TypeError(f"a {type(array).__name__} has no memory of its own: pass a plain tensor")
        if array.is_conj() or array.is_neg():
            return None
        return Strided(array.data_ptr(), dtype_name(array.dtype), tuple(array.shape), array.stride())

    def prepare_writing(self, array: Array) -> None:
        torch.autograd.graph.increment_version(array)


class GpuMemory(TorchMemory):
    """Each stream has a handle and a workspace, so that streams run side by side."""

    def __init__(self, device: torch.device) -> None:
        require_backend("nvidia" if torch.version.hip is None else "amd", device)
        super().__init__(device)
        self.ordinal = device.index
        self._blocks: dict[int, torch.Tensor] = {}
        self._options = Options(
            allocate=Allocate(self._allocate), release=Release(self._release), workspace_bytes=WORKSPACE_BYTES
        )
        self._handles: dict[int, c_void_p] = {}
        # No handle can be created during a capture.
        self._borrower = new_handle(self.ordinal, Options(workspace_bytes=0))
        self._lock = threading.Lock()

    def _allocate(self, _context: int | None, size: int) -> int | None:
        try:
            block = torch.empty(size, dtype=torch.uint8, device=self.device)
        except RuntimeError:
            return None  # no exception can pass through the library, which reports this itself
        self._blocks[block.data_ptr()] = block
        return block.data_ptr()

    def _release(self, _context: int | None, pointer: int) -> None:
        del self._blocks[pointer]

    def handle(self) -> c_void_p:
        # torch.cuda.current_stream takes as long as the rest of a product's path.
        stream = torch._C._cuda_getCurrentRawStream(self.ordinal)
        handle = self._handles.get(stream)
        if handle is None:
            # A new handle clears its workspace on the default stream, while this one may still be using that memory.
            torch.cuda.current_stream(self.device).synchronize()
            handle = new_handle(self.ordinal, self._options)
            call("set_stream", handle, stream)
            self._handles[stream] = handle
        return handle

    @contextlib.contextmanager
    def lent_handle(self) -> Iterator[c_void_p]:
        workspace = torch.empty(WORKSPACE_BYTES, dtype=torch.uint8, device=self.device)
        with self._lock:
            call("set_stream", self._borrower, torch._C._cuda_getCurrentRawStream(self.ordinal))
            call("set_workspace", self._borrower, workspace.data_ptr(), WORKSPACE_BYTES)
            yield self._borrower

    def needs_lent_handle(self) -> bool:
        # A graph takes its workspace from its own pool, since it may be replayed on any stream and beside any other.
        return torch.cuda.is_current_stream_capturing()


@functools.cache
def _memory(device: torch.device) -> TorchMemory:
    if device.type not in ("cpu", "cuda"):
        raise NotSupportedError(f"the device is {device}, but Lacuna runs on the CPU and on CUDA and ROCm GPUs")
    return TorchMemory(device) if device.type == "cpu" else GpuMemory(device)


def torch_memory(device: Any) -> TorchMemory:
    device = torch.device(device)
    if device.type == "cuda" and device.index is None:
        device = torch.device("cuda", torch.cuda.current_device())
    return _memory(device)
