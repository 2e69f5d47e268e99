"""The arrays of a sparse matrix, and the library's view of them."""

from collections.abc import Sequence
from typing import Any, Literal, cast

from ._formats import FORMATS, packed_view, weight_dtype
from ._layout import PATTERN_ARRAYS, Codes, FormatName, Layout
from ._library import Owner, call
from ._memory import Array, memory_of
from ._structs import ROUTE_NAMES, ROUTES, Optimization, RouteInfo, choose

Route = Literal[FormatName, "dense"]


class Storage:
    def __init__(self, layout: Layout, arrays: Sequence[Array], edge_ids: Array = None) -> None:
        self._layout = layout
        self._format = FORMATS[layout.format]
        self._arrays = tuple(arrays)
        self._edge_ids = edge_ids
        self._memory = memory_of(arrays[0], layout.array_names[0])
        for name, array in self.arrays.items():
            if memory_of(array, name) is not self._memory:
                raise ValueError(f"{name} and {layout.array_names[0]} must be arrays of one kind, on one device")
        self._derived: dict[object, Any] = {}  # from the pattern, for all matrices that share it
        self._wrapped: tuple[list[int], Owner] | None = None
        self._sparse()

    def _sparse(self) -> Owner:
        # A tensor's memory can move, as it does when another process comes to share it.
        state = [packed_view(self._memory, array, name).pointer for name, array in self.arrays.items()]
        state.append(self._is_trained)  # which ends the use of a repacked copy
        if self._wrapped is None or self._wrapped[0] != state:
            with self._memory.product_handle() as handle:
                self._wrapped = state, self._format.wrap(self._memory, handle, self._layout, self._arrays)
        return self._wrapped[1]

    @property
    def _is_trained(self) -> bool:
        return getattr(self._arrays[0], "requires_grad", False)

    @property
    def _pattern(self) -> list[Array]:
        arrays = self.arrays
        return [arrays[name] for name in PATTERN_ARRAYS[self.format]]

    @property
    def _has_one_pattern(self) -> bool:
        if self._layout.batch_count == 1:
            return True
        return bool(self._arrays[0 if self.format == "csr" else 1].ndim == 2)

    def _values_shape(self, batch: tuple[int, ...]) -> tuple[int, ...]:
        """That of the values of such a batch on this pattern."""
        if self.format != "csr":
            return (*batch, *self.values.shape[-2:])
        return tuple(self._arrays[0].shape) if batch == self._layout.batch else (*batch, len(self._pattern[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._layout, self._arrays, self._edge_ids)

    def __repr__(self) -> str:
        device = "" if self.device is None else f", device={self.device}"
        codes = f", codes={self.codes!r}, group_size={self.group_size}" if self.codes else ""
        values = "" if self._layout.has_values else ", values=None"
        return f"SparseMatrix({self.format!r}, shape={self.shape}, dtype={self.dtype}{codes}{values}{device})"

    @property
    def format(self) -> FormatName:
        """The name of the format."""
        return self._format.name

    @property
    def shape(self) -> tuple[int, ...]:
        """Rows and columns, after the number of matrices if this is a batch."""
        return self._layout.shape

    @property
    def block_size(self) -> int | None:
        """The side of blocked-ELL's blocks."""
        return self._layout.block_size or None

    @property
    def codes(self) -> Codes | None:
        """What a quantised matrix stores in the place of each value."""
        return cast("Codes", self._layout.codes) or None

    @property
    def group_size(self) -> int | None:
        """The columns of a quantised matrix that share a scale, or 0 if a whole row does."""
        return self._layout.group_size if self.codes else None

    @property
    def dtype(self) -> Any:
        """The NumPy or torch dtype of the values, or of the weights that codes stand for."""
        return self._memory.dtype(weight_dtype(self._layout, self._arrays))

    @property
    def device(self) -> Any:
        """The arrays' torch device, or None if they are NumPy's."""
        return self._memory.device

    @property
    def arrays(self) -> dict[str, Array]:
        """The arrays themselves, by their names in the file format. Products read them as they are then."""
        return dict(zip(self._layout.array_names, self._arrays, strict=True))

    @property
    def nbytes(self) -> int:
        """The size of the arrays."""
        return sum(int(array.nbytes) for array in self._arrays)

    @property
    def values(self) -> Array:
        """The array of values or codes itself, or None for a CSR matrix that stores none, whose entries are all 1."""
        return self._arrays[0] if self._layout.has_values else None

    @property
    def edge_ids(self) -> Array:
        """For a matrix of `from_edge_index`'s, the edge that each entry stands for; else None."""
        return self._edge_ids

    def optimize(self, columns: int = 128, memory_limit: int | None = None, route: Route | None = None) -> None:
        """Picks the fastest kernels for an x of about so many columns, or those of the format that `route` names.

        It may keep a repacked copy of at most `memory_limit` bytes, so call it again after changing the arrays. It
        keeps none of values that require a gradient, since each step of training changes them.
        """
        limit = 0 if self._is_trained else 2**63 - 1 if memory_limit is None else memory_limit
        optimization = Optimization(expected_n=columns, memory_limit_bytes=limit, route=choose(ROUTES, route, "route"))
        call("sparse_optimize", self._memory.handle(), self._sparse(), optimization)

    @property
    def route(self) -> Route:
        """The format whose kernels multiply the matrix: its own, unless `optimize` has picked another."""
        info = RouteInfo()
        call("sparse_get_route", self._sparse(), info)
        return cast("Route", ROUTE_NAMES[info.route])

    def validate(self) -> None:
        """Raises `InvalidError` at the first bad offset, index or position. It waits for a GPU."""
        call("sparse_validate", self._memory.handle(), self._sparse(), None)
