"""Describes an array of up to three axes to the library as a batch of matrices."""

from ._memory import Array, Memory, Strided, memory_of
from ._structs import Dense, type_code


def _as_batch(array: Strided) -> Strided:
    missing = 3 - len(array.shape)
    shape = (1,) * missing + array.shape
    strides = (0,) * missing + array.strides
    return array._replace(shape=shape, strides=tuple(s if n > 1 else 0 for n, s in zip(shape, strides, strict=True)))


def is_readable(array: Strided) -> bool:
    """The library reads no negative strides, and no rows that overlap, as those of a sliding window do."""
    batch = _as_batch(array)
    (inner, count), (outer, _) = sorted(zip(batch.strides[1:], batch.shape[1:], strict=True))
    return min(batch.strides) >= 0 and outer >= inner * count


def _view(array: Array, strided: Strided, name: str) -> Dense:
    if len(strided.shape) > 3:
        raise ValueError(f"{name} has {len(strided.shape)} axes, but may have at most 3")
    pointer, dtype, (batch, rows, cols), (batch_stride, row_stride, col_stride) = _as_batch(strided)
    view = Dense(
        data=pointer,
        type=type_code(dtype, f"the dtype of {name}"),
        rows=rows,
        cols=cols,
        row_stride=row_stride,
        col_stride=col_stride,
        batch_count=batch,
        batch_stride=batch_stride,
    )
    view.array = array  # which must live as long as the view
    return view


def memory_beside(other: Memory, array: Array, name: str) -> Memory:
    memory = memory_of(array, name)
    if memory.ordinal != other.ordinal:
        raise ValueError(f"{name} is on {memory}, but the matrix is on {other}: move one of them with .to()")
    return memory


def input_view(array: Array, name: str, beside: Memory) -> Dense:
    """The array is copied only if the library cannot read it where it lies."""
    memory = memory_beside(beside, array, name)
    strided = memory.strided(array)
    if strided is None or (array.ndim <= 3 and not is_readable(strided)):
        array = memory.packed(array)
        strided = memory.strided(array)
        assert strided is not None
    return _view(array, strided, name)


def output_view(array: Array, name: str, beside: Memory) -> Dense:
    memory = memory_beside(beside, array, name)
    strided = memory.strided(array)
    if strided is None:
        raise ValueError(f"{name} is unaligned, byte-swapped, or a conjugated or negated view")
    memory.prepare_writing(array)
    return _view(array, strided, name)
