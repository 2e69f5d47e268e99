"""Products with the transpose of a sparse matrix."""

import math
from typing import TYPE_CHECKING

from ._memory import NUMPY, Array, Dense, is_array, is_tensor, uncompiled
from ._product import new_result

if TYPE_CHECKING:
    from ._matrix import SparseMatrix


def swapped(y: Array) -> Array:
    y = y.swapaxes(-1, -2)
    return y.contiguous() if is_tensor(y) else NUMPY.packed(y)


class Transposed:
    """What `a.T` gives. `a.T @ x` transposes a copy each time, so for many such products keep `a.transpose()`."""

    __array_ufunc__ = None

    def __init__(self, matrix: "SparseMatrix") -> None:
        self.T = matrix
        self.shape = (*matrix.shape[:-2], matrix.shape[-1], matrix.shape[-2])

    def __matmul__(self, x: Dense) -> Dense:
        if not is_array(x):
            return NotImplemented
        result: Dense = self._times_columns(x)
        return result

    def __rmatmul__(self, x: Dense) -> Dense:
        if not is_array(x):
            return NotImplemented
        result: Dense = self._times_rows(x)
        return result

    @uncompiled
    def _times_columns(self, x: Array) -> Array:
        if not self.T._needs_gradient(x):
            return self.T._transposed_copy() @ x
        from ._autograd import transposed_product

        return transposed_product(self.T, x)

    @uncompiled
    def _times_rows(self, x: Array) -> Array:
        a = self.T
        if x.ndim < 2:
            return a @ x
        if len(a.shape) > 2 or a._needs_gradient(x):
            return swapped(a @ x.swapaxes(-1, -2))
        tokens = math.prod(x.shape[:-1])
        y = new_result(x, (*x.shape[:-1], a.shape[0]))
        a.matmul(x.reshape(tokens, x.shape[-1]).T, out=y.reshape(tokens, a.shape[0]).T)
        return y
