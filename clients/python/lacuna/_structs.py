"""The structs and enums of the C API. A test compares them with the pinned binary interface."""

import ctypes
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, TypeVar

from ._errors import NotSupportedError

T = TypeVar("T")

HOST = -1

# By the names that NumPy, ml_dtypes and PyTorch share.
TYPES = {
    "float16": 1,
    "bfloat16": 2,
    "float32": 3,
    "float64": 4,
    "int8": 5,
    "int32": 6,
    "float8_e4m3fn": 7,
    "float8_e5m2": 8,
    "float8_e4m3fnuz": 9,
    "float8_e5m2fnuz": 10,
    "complex64": 11,
    "complex128": 12,
}
TYPE_NAMES = {code: name for name, code in TYPES.items()}
INDEX_TYPES = {"int32": 1, "int64": 2}
INDEX_TYPE_NAMES = {code: name for name, code in INDEX_TYPES.items()}
CODES = {"int4": 1, "int8": 2, "e4m3": 3}
CODE_NAMES = {0: "", **{code: name for name, code in CODES.items()}}
ROUTES = {None: 0, "2:4": 1, "csr": 2, "blocked-ell": 3, "dense": 4, "bitmap": 5}
ROUTE_NAMES = {code: name for name, code in ROUTES.items()}
REDUCTIONS = {"sum": 0, "mean": 1, "max": 2, "min": 3}
GRAPHS = {"directed": 0, "undirected": 1, "bipartite": 2}
REPEATS = {None: 0, "add": 1, "once": 2}
PRUNE_RULES = {None: 0, "strip": 1, "tile": 2}
ACTIVATIONS = {
    None: 0,
    "relu": 1,
    "clipped_relu": 2,
    "leaky_relu": 3,
    "gelu_tanh": 4,
    "gelu_erf": 5,
    "silu": 6,
    "abs": 7,
    "sigmoid": 8,
    "tanh": 9,
}


def choose(choices: Mapping[Any, T], given: object, argument: str) -> T:
    if given not in choices:
        raise ValueError(f"{argument} is {given!r}, but must be one of {', '.join(map(repr, choices))}")
    return choices[given]


def type_code(dtype: str, argument: str) -> int:
    if dtype not in TYPES:
        raise NotSupportedError(f"{argument} is {dtype}, but must be one of {', '.join(TYPES)}")
    return TYPES[dtype]


def _fields(*runs: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [("size", c_size_t), *((name, kind) for kind, names in runs for name in names.split())]


class Struct(ctypes.Structure):
    def __init__(self, **fields: object) -> None:
        super().__init__(size=ctypes.sizeof(self), **fields)


Allocate = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_size_t)
Release = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


class Options(Struct):
    _fields_ = _fields(
        (Allocate, "allocate"),
        (Release, "release"),
        (c_void_p, "allocator_context"),
        (c_int64, "workspace_bytes host_threads"),
    )


class Dense(Struct):
    _fields_ = _fields(
        (c_void_p, "data"),
        (c_int32, "type conjugate"),
        (c_int64, "rows cols row_stride col_stride batch_count batch_stride"),
    )


class Epilogue(Struct):
    _fields_ = _fields(
        (c_double, "alpha alpha_imag beta beta_imag"),
        (POINTER(Dense), "c device_alpha device_beta row_scale col_scale bias scale_d"),
        (c_double, "p q"),
        (c_int32, "activation reserved"),
        (POINTER(Dense), "residual"),
    )


class Structured(Struct):
    _fields_ = _fields(
        (c_int32, "type exponent"),
        (c_int64, "rows cols batch_count"),
        (c_void_p, "values"),
        (c_int64, "values_row_stride values_batch_stride"),
        (c_void_p, "positions"),
        (c_int64, "positions_row_stride positions_batch_stride"),
    )


_INDICES_AND_VALUES = (
    (c_void_p, "indices"),
    (c_int64, "indices_batch_stride"),
    (c_void_p, "values"),
    (c_int64, "values_batch_stride"),
)


class Csr(Struct):
    _fields_ = _fields(
        (c_int32, "type offset_type index_type base"),
        (c_int64, "rows cols entries batch_count"),
        (c_void_p, "offsets"),
        (c_int64, "offsets_batch_stride"),
        *_INDICES_AND_VALUES,
    )


class BlockedEll(Struct):
    _fields_ = _fields(
        (c_int32, "type index_type base reserved"),
        (c_int64, "rows cols block_size width batch_count"),
        *_INDICES_AND_VALUES,
    )


class Coo(Struct):
    _fields_ = _fields(
        (c_int32, "type index_type base reserved"),
        (c_int64, "rows cols entries batch_count"),
        (c_void_p, "row_indices col_indices"),
        *_INDICES_AND_VALUES[1:],
    )


class Compact(Struct):
    _fields_ = _fields(
        (c_int32, "format type codes scale_type offset_type reserved"),
        (c_int64, "rows cols batch_count group_size entries"),
        (c_void_p, "values pattern offsets scales zero_points"),
    )


class Quantization(Struct):
    _fields_ = _fields((c_int32, "codes zero_points"), (c_int64, "group_size"))


class Reduction(Struct):
    _fields_ = _fields(
        (c_int32, "reduce winner_type"),
        (c_void_p, "winners"),
        (c_int64, "winners_row_stride winners_col_stride winners_batch_stride"),
    )


class SparseInfo(Struct):
    _fields_ = _fields(
        (c_int32, "format type"), (c_int64, "rows cols batch_count owned_bytes"), (c_int32, "codes reserved")
    )


class Conversion(Struct):
    _fields_ = _fields(
        (c_int32, "format prune"),
        (c_int64, "block_size"),
        (c_double, "sparsity"),
        (c_int32, "sparsity_by_row keep_zeros offset_type index_type base reserved"),
    )


class Optimization(Struct):
    _fields_ = _fields((c_int64, "expected_n memory_limit_bytes"), (c_int32, "stored_entries_only route"))


class RouteInfo(Struct):
    _fields_ = _fields(
        (c_int32, "route stored_entries_only"), (c_int64, "block_size repacked_bytes"), (c_double, "estimated_us")
    )


class FileInfo(Struct):
    _fields_ = _fields(
        (c_size_t, "tensor_count metadata_count"),
        (POINTER(c_char_p), "metadata_keys metadata_values"),
        (c_size_t, "path_count"),
        (POINTER(c_char_p), "paths"),
    )


class TensorInfo(Struct):
    _fields_ = _fields(
        (c_char_p, "name dtype"),
        (c_int32, "type format"),
        (c_size_t, "rank"),
        (POINTER(c_int64), "shape"),
        (c_int64, "rows cols block_size stored_bytes"),
        (POINTER(c_int32), "axes"),
        (c_size_t, "batch_rank"),
        (c_int64, "batch_count"),
        (c_char_p, "path"),
        (c_int32, "codes scale_type"),
        (c_int64, "group_size"),
        (c_int32, "zero_points reserved"),
    )


class EdgeList(Struct):
    _fields_ = _fields(
        (c_int32, "graph repeats"),
        (c_int64, "first_id nodes target_nodes"),
        (c_int32, "source_column target_column weight_column reserved"),
    )


class Shard(Struct):
    _fields_ = _fields((c_int64, "first_row rows first_col cols first_item items"))
