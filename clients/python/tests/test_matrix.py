"""Making matrices, and multiplying by them."""

import copy
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
import torch
from torch.nn import functional

import lacuna
from support import FORMATS, assert_close, strip_pruned

EVERY_FORMAT = pytest.mark.parametrize("format", FORMATS)


def whole_numbers(*shape: int, device: str = "cpu") -> torch.Tensor:
    """Their products are exact in every type."""
    return torch.randint(-2, 3, shape, device=device).float()


def make(format: Any, *shape: int, device: str = "cpu", dtype: Any = torch.float32) -> tuple[Any, torch.Tensor]:
    w = strip_pruned(whole_numbers(*shape, device=device))
    return lacuna.from_dense(w.to(dtype), format, block_size=FORMATS[format].get("block_size")), w


def test_strip_pruning_keeps_the_largest(device: str) -> None:
    w = torch.randn(5, 18, device=device)
    assert torch.equal(lacuna.from_dense(w, "2:4", prune="strip").to_dense(), strip_pruned(w))
    tiled = lacuna.from_dense(w, "2:4", prune="tile")
    assert torch.equal(tiled.transpose().to_dense(), tiled.to_dense().T)


def test_pruning_to_a_sparsity(device: str) -> None:
    w = torch.randn(8, 16, device=device)
    assert torch.equal(lacuna.from_dense(w, "csr", sparsity=0.75).to_dense(), w * (w.abs() > w.abs().quantile(0.75)))
    blocks = lacuna.from_dense(w, "blocked-ell", sparsity=0.5, by_row=True, block_size=4)
    assert (blocks.block_size, blocks.arrays["indices"].shape) == (4, (2, 2))


@EVERY_FORMAT
@pytest.mark.parametrize(
    "name",
    ["float16", "bfloat16", "float32", "float64", "int8", "float8_e4m3fn", "float8_e5m2", "complex64", "complex128"],
)
def test_every_type(device: str, format: str, name: str) -> None:
    dtype = getattr(torch, name)
    a, w = make(format, 9, 22, device=device, dtype=dtype)
    x = whole_numbers(22, 5, device=device)
    y = a @ x.to(dtype)
    assert y.dtype == (dtype if dtype.itemsize > 1 else torch.int32 if name == "int8" else torch.float32)
    assert torch.equal(y, (w @ x).to(y.dtype))
    in_numpy = a.numpy() @ x.cpu().numpy().astype(getattr(ml_dtypes, name, name))
    np.testing.assert_array_equal(in_numpy.astype(complex), (w @ x).cpu().numpy())


@EVERY_FORMAT
@pytest.mark.parametrize(
    ("a_shape", "x_shape"),
    [
        ((7, 10), (10,)),
        ((7, 10), (3, 10, 2)),
        ((7, 10), (2, 3, 10, 2)),
        ((3, 7, 10), (10,)),
        ((3, 7, 10), (10, 2)),
        ((3, 7, 10), (3, 10, 2)),
        ((3, 7, 10), (2, 1, 10, 2)),
        ((1, 7, 10), (3, 10, 2)),
        ((7, 10), (10, 0)),
        ((0, 10), (10, 2)),
        ((7, 0), (0, 2)),
    ],
)
def test_shapes_broadcast_as_numpys(device: str, format: str, a_shape: Any, x_shape: Any) -> None:
    a, w = make(format, *a_shape, device=device)
    x = whole_numbers(*x_shape, device=device).requires_grad_()
    assert torch.equal(a @ x, w @ x)
    assert torch.equal(
        torch.autograd.grad((a @ x).square().sum(), x)[0], torch.autograd.grad((w @ x).square().sum(), x)[0]
    )


@EVERY_FORMAT
def test_on_either_side_and_transposed(format: str) -> None:
    a, w = make(format, 7, 10)
    for convert in (torch.clone, torch.Tensor.numpy):
        x, z, dense = (convert(each) for each in (whole_numbers(2, 3, 10), whole_numbers(3, 7), w))
        for actual, expected in ((x @ a.T, x @ dense.T), (z @ a, z @ dense), (a.T @ z.T, dense.T @ z.T)):
            assert type(actual) is type(expected)
            np.testing.assert_array_equal(actual, expected)


def test_any_numpy_view() -> None:
    a, w = make("2:4", 7, 10)
    base = np.arange(600, dtype=np.float32).reshape(20, 30)
    unaligned = np.frombuffer(b"\0" + base.tobytes(), np.float32, 20, offset=1).reshape(10, 2)
    windows = np.lib.stride_tricks.sliding_window_view(base[0], 10).T
    views = base[::2, ::3], base[9::-1], base.T[:10], np.broadcast_to(base[0], (10, 30)), base[:10].astype(">f4")
    for x in (*views, unaligned, windows):
        np.testing.assert_array_equal(a @ x, w.numpy() @ x)


def test_conjugated_tensors_and_their_gradient() -> None:
    w = strip_pruned(torch.randn(3, 8, dtype=torch.complex128))
    a, x = lacuna.from_dense(w.conj()), torch.randn(8, 2, dtype=torch.complex128, requires_grad=True)
    assert_close(a.matmul(x.detach().conj(), alpha=2j), 2j * (w @ x).conj())
    assert torch.autograd.gradcheck(lambda x: a @ x, x)


def test_operands_are_not_copied() -> None:
    csr = scipy.sparse.random_array((500, 500), density=0.1, format="csr")
    x, out = np.ones((1000, 500)).T, np.empty((500, 2000))[:, ::2]
    tracemalloc.start()
    a = lacuna.from_sparse(csr)
    assert a.matmul(x, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < csr.indices.nbytes
    csr.data *= 2
    np.testing.assert_allclose(a @ x, 2 * out)


@EVERY_FORMAT
def test_the_whole_epilogue(device: str, format: str) -> None:
    a, w = make(format, 6, 12, device=device)
    x, c, rows, cols, bias = (torch.randn(shape, device=device) for shape in ((12, 6), (6, 6), 6, 6, 6))
    inner = 0.5 * rows[:, None] * cols * (w @ x) + 2 * c
    terms: dict[str, Any] = {"beta": 2, "c": c, "row_scale": rows, "col_scale": cols}
    assert_close(a.matmul(x, alpha=0.5, bias=bias, scale_d=3, activation="relu", **terms), 3 * (inner + bias).relu())
    alpha = torch.tensor(0.5, device=device)
    assert_close(a.matmul(x, alpha=alpha, bias=bias[:, None], **terms), inner + bias[:, None])
    assert_close(a.matmul(x[:, 0], bias=bias, row_scale=rows), rows * (w @ x[:, 0]) + bias)
    assert_close(a.matmul(x, activation="silu", scale_d=c, residual=cols), c * functional.silu(w @ x) + cols)
    assert_close(a.matmul(x[:, 0], scale_d=rows, residual=bias), rows * (w @ x[:, 0]) + bias)
    expected = w @ x + c
    assert_close(a.matmul(x, c=c, out=c), expected)


@pytest.mark.parametrize(
    ("activation", "parameters", "reference"),
    [
        ("clipped_relu", {"q": 1}, lambda y: y.clamp(0, 1)),
        ("leaky_relu", {"p": 0.25}, lambda y: functional.leaky_relu(y, 0.25)),
        ("gelu_erf", {}, functional.gelu),
        ("tanh", {"p": 2, "q": 3}, lambda y: 3 * (2 * y).tanh()),
    ],
)
def test_activations(activation: Any, parameters: Any, reference: Any) -> None:
    a, w = make("2:4", 6, 12)
    x = torch.randn(12, 3)
    assert_close(a.matmul(x, activation=activation, **parameters), reference(w @ x))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_from_scipy(layout: Any) -> None:
    w = strip_pruned(whole_numbers(6, 8)).numpy()
    for format in FORMATS:
        a = lacuna.from_sparse(scipy.sparse.coo_array(w.astype(int)).asformat(layout), format, dtype="float32")  # type: ignore[arg-type]
        assert a.format == format
        np.testing.assert_array_equal(a.to_dense(), w)


def test_from_torchs_layouts(device: str) -> None:
    w = strip_pruned(whole_numbers(6, 8, device=device))
    repeats = torch.sparse_coo_tensor(torch.nonzero(w).T.repeat(1, 2), w[w != 0].repeat(2) / 2, w.shape)
    for sparse in (w.to_sparse_csr(), w.to_sparse_csc(), w.to_sparse_bsr((2, 2)), repeats):
        assert torch.equal(lacuna.from_sparse(sparse).to_dense(), w)
    csr = w.to_sparse_csr()
    assert lacuna.from_sparse(csr).arrays["values"].data_ptr() == csr.values().data_ptr()


@EVERY_FORMAT
def test_conversions_moves_and_copies(device: str, format: str) -> None:
    a, w = make(format, 2, 7, 22, device=device)
    wrapped = lacuna.from_arrays(a.format, a.shape, block_size=a.block_size, **a.arrays)
    copies = [wrapped, copy.deepcopy(a), pickle.loads(pickle.dumps(a)), a.numpy().to(device), *map(a.convert, FORMATS)]
    assert all(torch.equal(each.to_dense(), w) for each in copies)
    assert torch.equal(a.to(torch.float16).to_dense(), w.half())
    a.optimize(columns=4)
    x = whole_numbers(22, 4, device=device)
    assert torch.equal(a @ x, w @ x)


def test_a_matrix_follows_its_tensors_into_shared_memory() -> None:
    a, w = make("2:4", 7, 10)
    a.arrays["values"].share_memory_().mul_(2)
    assert torch.equal(a.to_dense(), 2 * w)


@pytest.mark.filterwarnings("error:.*lru_cache")
def test_a_compiled_function_may_multiply() -> None:
    a, w = make("2:4", 7, 10)
    compiled = torch.compile(lambda x: a @ (2 * x) + (x.T @ a.T).T, backend="eager")
    assert all(torch.equal(compiled(x), 3 * w @ x) for x in whole_numbers(3, 10, 2))


def test_threads_share_a_matrix() -> None:
    a, w = make("csr", 40, 40)
    inputs = [whole_numbers(40, n) for n in range(1, 60)]
    with ThreadPoolExecutor(4) as pool:
        assert all(torch.equal(y, w @ x) for x, y in zip(inputs, pool.map(a.matmul, inputs), strict=True))


ONES = np.ones((4, 4), np.float32)
IDENTITY = lacuna.from_dense(np.eye(4, dtype=np.float32))
CSR = {"values": np.ones(1), "indices": np.array([9]), "offsets": np.array([0, 1])}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lacuna.from_dense(ONES, "2:4"), lacuna.Not24Error, "row 0"),
        (lambda: lacuna.from_dense(ONES, "2-4"), ValueError, "must be one of '2:4', 'csr', 'blocked-ell'"),  # type: ignore[arg-type]
        (lambda: lacuna.from_dense(ONES, "2:4", sparsity=0.5), ValueError, "takes no sparsity"),
        (lambda: lacuna.from_dense(ONES, "csr", sparsity=2), lacuna.InvalidError, "sparsity"),
        (lambda: lacuna.from_dense(ONES[0]), ValueError, r"the shape is \(4,\)"),
        (lambda: lacuna.from_dense(ONES.astype(int)), lacuna.NotSupportedError, "int64"),
        (lambda: lacuna.from_dense([[1.0]]), TypeError, "list"),
        (lambda: lacuna.from_dense(torch.ones(4, 4, device="meta")), lacuna.NotSupportedError, "meta"),
        (lambda: lacuna.from_sparse(ONES), TypeError, "ndarray"),
        (lambda: lacuna.from_arrays("csr", (1, 4), **CSR), lacuna.InvalidError, "is 9, but must be from 0 to 3"),  # type: ignore[arg-type]
        (lambda: lacuna.from_arrays("csr", (5, 10), **CSR), ValueError, r"offsets has the shape \(2,\)"),  # type: ignore[arg-type]
        (lambda: IDENTITY @ ONES[:3], ValueError, "cannot multiply"),
        (lambda: IDENTITY @ ONES.astype(float), lacuna.NotSupportedError, "B.type is f64, but A's is f32"),
        (lambda: IDENTITY.matmul(ONES, out=ONES), lacuna.InvalidError, "overlap|share"),
        (lambda: IDENTITY.matmul(ONES, out=np.broadcast_to(ONES, (4, 4))), ValueError, "read-only"),
        (lambda: IDENTITY.matmul(ONES, bias=ONES[:3]), lacuna.InvalidError, "bias has 3 rows"),
        (lambda: IDENTITY.matmul(ONES, activation="leaky_relu"), lacuna.InvalidError, "slope"),
        (lambda: IDENTITY.matmul(torch.ones(4, requires_grad=True), alpha=2), RuntimeError, "no gradient"),
    ],
)
def test_errors(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()


def test_operands_on_two_devices_are_refused(gpu: str) -> None:
    with pytest.raises(ValueError, match="x is on cuda:0, but the matrix is on the CPU"):
        IDENTITY @ torch.ones(4, device=gpu)
    with pytest.raises(ValueError, match="bias is on the CPU"):
        IDENTITY.to(gpu).matmul(torch.ones(4, device=gpu), bias=ONES[0])


@pytest.mark.parametrize(("indices", "change"), [([2, 0, 0, 1], "max"), ([0, 1, 2, 1], "eliminate_zeros")])
def test_what_scipy_does_in_place_leaves_a_cast_matrix_right(indices: list[int], change: str) -> None:
    source = scipy.sparse.csr_array(([0.0, 2, 3, 4], indices, [0, 3, 4]), shape=(2, 3))
    expected, same = source.toarray(), lacuna.from_sparse(source)
    matrices = same, same.to(np.float32), lacuna.from_sparse(source, dtype=np.float32)
    getattr(source, change)()
    for a in matrices:
        assert np.array_equal(a @ np.eye(3, dtype=a.dtype), expected)
