"""Sparse times dense matrix products on NumPy arrays and torch tensors.

    a = lacuna.from_dense(w, "2:4", prune="strip")
    y = a @ x

`lacuna.torch` prunes and runs whole models. This module needs no PyTorch.
"""

from ._create import from_arrays, from_dense, from_sparse
from ._edge_lists import load_edges
from ._errors import (
    DeviceError,
    Error,
    FileError,
    InvalidError,
    Not24Error,
    NotSupportedError,
    OutOfMemoryError,
)
from ._files import File, TensorInfo, load, save
from ._graphs import Reduce, aggregate, from_edge_index, softmax
from ._grouped import grouped
from ._layout import Codes, FormatName
from ._matrix import SparseMatrix
from ._product import Activation
from ._runtime import BUILD as _BUILD
from ._sampling import sddmm
from ._transposed import Transposed

__version__: str = _BUILD.version

backend: str = _BUILD.backend
"""The GPUs that this build serves beside the CPU: "amd", "nvidia", or "host" for none."""

__all__ = [
    "Activation",
    "Codes",
    "DeviceError",
    "Error",
    "File",
    "FileError",
    "FormatName",
    "InvalidError",
    "Not24Error",
    "NotSupportedError",
    "OutOfMemoryError",
    "Reduce",
    "SparseMatrix",
    "TensorInfo",
    "Transposed",
    "aggregate",
    "backend",
    "from_arrays",
    "from_dense",
    "from_edge_index",
    "from_sparse",
    "grouped",
    "load",
    "load_edges",
    "save",
    "sddmm",
    "softmax",
]
