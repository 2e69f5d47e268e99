"""Loads the shared libraries at their first use, and turns their statuses into exceptions."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NoReturn

from ._errors import BY_STATUS, Error
from ._runtime import BUILD, FOLDER, share_hip_runtime
from ._structs import Options, Struct

# The arguments of each call: p is a pointer, i an int or an enum, and z a size_t.
CALLS = {
    "lacuna": {
        "2_4_compress": "ppipp",
        "copy": "pppz",
        "create_with_options": "pip",
        "sddmm": "pppppp",
        "set_stream": "pp",
        "set_workspace": "ppz",
        "sparse_convert": "pppp",
        "sparse_convert_dense": "pppp",
        "sparse_destroy": "p",
        "sparse_from_coo": "pppp",
        "sparse_get_2_4": "pp",
        "sparse_get_blocked_ell": "pp",
        "sparse_get_compact": "pp",
        "sparse_get_csr": "pp",
        "sparse_get_info": "pp",
        "sparse_get_route": "pp",
        "sparse_optimize": "ppp",
        "sparse_quantize": "pppp",
        "sparse_to_dense": "ppp",
        "sparse_transpose": "ppipp",
        "sparse_validate": "ppp",
        "sparse_wrap_2_4": "ppp",
        "sparse_wrap_blocked_ell": "ppp",
        "sparse_wrap_compact": "ppp",
        "sparse_wrap_csr": "ppp",
        "spmm": "ppppp",
        "spmm_grouped": "pppippp",
        "spmm_reduce": "pppppp",
    },
    "lacuna_io": {
        "file_close": "p",
        "file_find_tensor": "ppp",
        "file_get_compact": "pppip",
        "file_get_info": "pp",
        "file_get_tensor": "pzp",
        "file_open": "pp",
        "file_open_edges": "ppp",
        "load_2_4": "ppppp",
        "load_compact": "ppppp",
        "load_dense": "ppppp",
        "load_sparse": "ppppipp",
        "writer_add_dense": "ppppzp",
        "writer_add_metadata": "ppp",
        "writer_add_permuted": "ppppzppz",
        "writer_commit": "p",
        "writer_create": "pp",
        "writer_destroy": "p",
    },
}
_ARGUMENTS: dict[str, Any] = {"p": c_void_p, "i": c_int, "z": c_size_t}


@functools.cache
def _load(library: str) -> ctypes.CDLL:
    if library != "lacuna":
        _load("lacuna")
    elif BUILD.backend == "amd":
        share_hip_runtime()
    return ctypes.CDLL(str(FOLDER / f"lib{library}.so.{BUILD.version.split('.')[0]}"))


@functools.cache
def function(name: str) -> Callable[..., int]:
    """lacuna_NAME, which returns its status."""
    library = next(library for library, calls in CALLS.items() if name in calls)
    found = _load(library)[f"lacuna_{name}"]
    found.argtypes = [_ARGUMENTS[letter] for letter in CALLS[library][name]]
    return found


def fail(status: int) -> NoReturn:
    last_error = _load("lacuna")["lacuna_last_error"]
    last_error.restype = c_char_p
    raise BY_STATUS.get(status, Error)(last_error().decode(errors="replace"))


def call(name: str, *arguments: Any) -> None:
    if status := function(name)(*(byref(each) if isinstance(each, Struct) else each for each in arguments)):
        fail(status)


class Owner:
    """An object of the library, which lives as long as this one. A call takes it as its pointer."""

    def __init__(self, destructor: str) -> None:
        self._as_parameter_ = c_void_p()
        self._destroy = function(destructor)

    @property
    def out(self) -> object:
        """The argument through which a call creates the object."""
        return byref(self._as_parameter_)

    def close(self) -> None:
        if self._as_parameter_:
            self._destroy(self._as_parameter_)
            self._as_parameter_.value = None

    __del__ = close

    def __reduce__(self) -> NoReturn:
        raise TypeError("an object of the library, such as an open file, cannot be copied or pickled")


def new_sparse(name: str, *arguments: Any) -> Owner:
    """The matrix that a call gives through its last argument."""
    sparse = Owner("sparse_destroy")
    call(name, *arguments, sparse.out)
    return sparse


def new_handle(device: int, options: Options) -> c_void_p:
    """It is never destroyed: graphs keep the address of its workspace, and at exit the GPU's runtime may be gone."""
    handle = c_void_p()
    call("create_with_options", byref(handle), device, options)
    return handle
