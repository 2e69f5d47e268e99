"""Gradients of a matrix's values, and SDDMM."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.sparse
import torch
from torch import Tensor
from torch.autograd import forward_ad

import lacuna
from lacuna import _transposition
from support import assert_close, assert_same_gradients, strip_pruned

EVERY_FORMAT = pytest.mark.parametrize("format", ["2:4", "csr", "blocked-ell"])


def pattern_of(format: Any, *shape: int, device: str = "cpu") -> lacuna.SparseMatrix:
    """With ragged edges, an empty row of blocks and empty slots."""
    w = torch.randn(shape, device=device)
    w[..., 3:6, :] = w[..., :3, 3:6] = 0
    return lacuna.from_dense(strip_pruned(w), format, block_size=3 if format == "blocked-ell" else None)


def trained(a: lacuna.SparseMatrix, *heads: int, dtype: Any = torch.float64) -> tuple[lacuna.SparseMatrix, Tensor]:
    """A matrix with new values on this pattern, and its dense twin, which torch's indexing makes from the same ones."""
    numbers = torch.arange(1.0, a.values.numel() + 1, device=a.device).view(a.values.shape)
    places = a.with_values(numbers).to_dense().long()
    values = torch.randn(*heads, *a.values.shape, dtype=dtype, device=a.device, requires_grad=True)
    return a.with_values(values), torch.nn.functional.pad(values.flatten(len(heads)), (1, 0))[..., places]


def random(*shape: int, device: str = "cpu", dtype: Any = torch.float64) -> Tensor:
    return torch.randn(shape, dtype=dtype, device=device, requires_grad=True)


@EVERY_FORMAT
@pytest.mark.parametrize(
    ("a_shape", "heads", "x_shape"),
    [
        ((7, 10), (), (10,)),
        ((7, 10), (), (10, 4)),
        ((7, 10), (), (2, 3, 10, 2)),
        ((7, 10), (3,), (10,)),
        ((7, 10), (3,), (2, 3, 10, 2)),
        ((7, 10), (1,), (3, 10, 2)),
        ((3, 7, 10), (), (10, 2)),
        ((3, 7, 10), (), (2, 1, 10, 2)),
        ((1, 7, 10), (), (3, 10, 2)),
        ((7, 10), (), (10, 0)),
        ((0, 10), (), (10, 2)),
        ((7, 0), (), (0, 2)),
    ],
)
def test_a_products_gradients(device: str, format: str, a_shape: Any, heads: Any, x_shape: Any) -> None:
    a, w = trained(pattern_of(format, *a_shape, device=device), *heads)
    x = random(*x_shape, device=device)
    assert_same_gradients(a @ x, w @ x, a.values, x)


@EVERY_FORMAT
@pytest.mark.parametrize(("shape", "heads"), [((7, 10), ()), ((2, 7, 10), ()), ((7, 10), (2,))])
def test_every_use_of_a_matrix_keeps_its_graph(device: str, format: str, shape: Any, heads: Any) -> None:
    a, w = trained(pattern_of(format, *shape, device=device), *heads)
    x, z = random(2, 3, 10, device=device), random(3, 7, device=device)
    assert_same_gradients(x @ a.T, x @ w.mT, a.values, x)
    assert_same_gradients(z @ a, z @ w, a.values, z)
    assert_same_gradients(z[0] @ a, z[0] @ w, a.values, z)
    assert_same_gradients(a.T @ z.T, w.mT @ z.T, a.values, z)
    assert_same_gradients(a.to_dense(), w, a.values)
    assert_same_gradients(a.to("cpu", torch.float32).to_dense(), w.cpu().float(), a.values)
    if format != "2:4":
        assert_same_gradients(a.transpose().to_dense(), w.mT, a.values)
    assert not (a.detach() @ x.detach().mT).requires_grad


@EVERY_FORMAT
@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
def test_first_and_second_derivatives_are_the_numerical_ones(format: str, dtype: Any) -> None:
    pattern = pattern_of(format, 7, 8)
    inputs = random(*pattern.values.shape, dtype=dtype), random(8, 2, dtype=dtype), random(7, 2, dtype=dtype)

    def both(values: Tensor, x: Tensor, z: Tensor) -> Any:
        return pattern.with_values(values) @ x, lacuna.sddmm(z, x.T, pattern).values

    assert torch.autograd.gradcheck(both, inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(both, inputs, fast_mode=True)


@EVERY_FORMAT
@pytest.mark.parametrize(
    "batches", [((), (), ()), ((3,), (), ()), ((), (3,), (1,)), ((), (), (3,)), ((3,), (3,), (3,))]
)
def test_sddmm(device: str, format: str, batches: Any) -> None:
    x, y = random(*batches[0], 7, 5, device=device), random(*batches[1], 5, 10, device=device)
    pattern = pattern_of(format, *batches[2], 7, 10, device=device)
    expected = (x @ y) * (trained(pattern)[1] != 0)
    assert_same_gradients(lacuna.sddmm(x, y, pattern).to_dense(), expected, x, y)
    in_numpy = lacuna.sddmm(x.numpy(force=True), y.numpy(force=True), pattern.numpy())
    np.testing.assert_allclose(in_numpy.to_dense(), expected.numpy(force=True), atol=1e-12)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_values_in_f32_with_features_in_16_bits(device: str, dtype: Any) -> None:
    a, w = trained(pattern_of("csr", 7, 10, device=device), dtype=torch.float32)
    x = random(10, 4, device=device, dtype=dtype)
    assert_same_gradients(a @ x, (w @ x.float()).to(dtype), a.values, x, tolerance=1e-2)
    scores = lacuna.sddmm(x[:7], x.T, a, dtype=torch.float32).to_dense()
    assert_close(scores, (x[:7].float() @ x.float().T) * (w != 0))
    assert_same_gradients(scores, (x[:7].float() @ x.float().T) * (w != 0), x, tolerance=5e-2)


def test_repeats_and_entries_outside_the_rows() -> None:
    values, x = random(5), random(3, 2)
    pattern: Any = {"indices": torch.tensor([9, 2, 0, 2, 9]), "offsets": torch.tensor([1, 4, 4])}
    a = lacuna.from_arrays("csr", (2, 3), values=values, **pattern)
    row = torch.stack([values[2], 0 * values[0], values[1] + values[3]])
    assert_same_gradients(a @ x, torch.stack([row, 0 * row]) @ x, values, x)
    blocks = random(1, 3)
    ell = lacuna.from_arrays("blocked-ell", (1, 3), block_size=1, values=blocks, indices=torch.tensor([[2, -1, 2]]))
    assert_same_gradients(ell @ x, (blocks[0, 0] + blocks[0, 2]) * x[2:], blocks, x)


@pytest.mark.parametrize(("format", "sort"), [("csr", "_sort_entries"), ("blocked-ell", "_sort_blocks")])
def test_fine_tuning_sorts_the_pattern_once(device: str, format: str, sort: str, monkeypatch: Any) -> None:
    calls, original = [], getattr(_transposition, sort)
    monkeypatch.setattr(_transposition, sort, lambda a: calls.append(a) or original(a))  # type: ignore[func-returns-value]
    target = pattern_of(format, 7, 10, device=device)
    values = torch.zeros_like(target.values, requires_grad=True)
    x, optimizer = torch.eye(10, device=device, requires_grad=True), torch.optim.SGD([values], lr=0.25)
    for _ in range(20):
        optimizer.zero_grad()
        (target.with_values(values) @ x - target.to_dense()).square().sum().backward()
        optimizer.step()
    assert_close(values, target.values)
    assert len(calls) == 1


def test_a_pattern_that_is_changed_in_place_is_sorted_again() -> None:
    source = scipy.sparse.csr_array(([1.0, 2], [0, 1], [0, 2]), shape=(1, 3))
    in_numpy = lacuna.from_sparse(source)
    in_torch = lacuna.from_dense(torch.tensor([[1.0, 2, 0]], dtype=torch.float64), "csr")
    for a in (in_numpy, in_torch):
        x = random(3)
        assert torch.autograd.grad(a @ x, x)[0].tolist() == [1, 2, 0]
        a.arrays["indices"][1] = 2
        assert torch.autograd.grad(a @ x, x)[0].tolist() == [1, 0, 2]


def test_no_repacked_copy_hides_a_step(device: str) -> None:
    a, x = pattern_of("csr", 7, 10, device=device), torch.randn(10, 3, device=device)
    before = a @ x
    a.optimize(route="dense")
    a.values.requires_grad_().data *= 2
    assert_close(a @ x, 2 * before)
    a.optimize()
    a.values.data *= 2
    assert_close(a @ x, 4 * before)


@EVERY_FORMAT
def test_a_batch_with_one_pattern_is_a_matrix_like_any_other(tmp_path: Path, format: Any) -> None:
    trainable, w = trained(pattern_of(format, 7, 8), 2)
    a = trainable.detach()
    lacuna.save(tmp_path / "a.safetensors", a)
    wrapped = lacuna.from_arrays(format, a.shape, block_size=a.block_size, **a.arrays)
    copies = wrapped, pickle.loads(pickle.dumps(a)), a.convert("csr"), lacuna.load(tmp_path / "a.safetensors").to("cpu")
    assert all(torch.equal(each.to_dense(), w) for each in copies)


def test_values_that_change_before_the_backward_pass_are_an_error() -> None:
    a, x = pattern_of("csr", 7, 10), torch.ones(10, requires_grad=True)
    y = (a @ x).sum()
    a.values.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


@EVERY_FORMAT
def test_autocast_rounds_no_product(device: str, format: str) -> None:
    a, w = trained(pattern_of(format, 7, 10, device=device), dtype=torch.float32)
    x = random(7, 3, device=device, dtype=torch.float32)
    with torch.autocast(device):
        y = a.T @ x
    assert_same_gradients(y, w.T @ x, a.values, x)


def test_a_tangent_is_refused_and_not_lost() -> None:
    with forward_ad.dual_level():
        assert torch.equal(CSR @ EYE, EYE)
        with pytest.raises(NotImplementedError, match="forward-mode"):
            CSR @ forward_ad.make_dual(EYE, EYE)


EYE = torch.eye(4)
CSR, BITMAP = lacuna.from_dense(EYE, "csr"), lacuna.from_dense(EYE, "bitmap")
TRAINED = lacuna.from_dense(EYE).with_values(torch.ones(4, 2, requires_grad=True))
TRAINED_BITS: Any = {**BITMAP.arrays, "values": torch.ones(4, requires_grad=True)}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: CSR.with_values(torch.ones(5)), ValueError, r"shape \(5,\), but the matrix's have \(4,\)"),
        (lambda: CSR.with_values(torch.ones(4, 2)), ValueError, r"shape \(4, 2\)"),
        (lambda: lacuna.from_dense(EYE.view(2, 2, 4), "csr").with_values(EYE[:2]), ValueError, r"shape \(2, 4\)"),
        (lambda: CSR.with_values(np.ones(4)), ValueError, "of one kind"),
        (lambda: BITMAP.with_values(torch.ones(4)), lacuna.NotSupportedError, "bitmap"),
        (lambda: lacuna.from_arrays("bitmap", (4, 4), **TRAINED_BITS) @ EYE, RuntimeError, "no gradient"),
        (lambda: TRAINED.matmul(EYE, bias=EYE), RuntimeError, "no gradient"),
        (lambda: TRAINED.convert("csr"), RuntimeError, "no gradient"),
        (lambda: TRAINED.quantize("int8"), RuntimeError, "no gradient"),
        (lambda: TRAINED.transpose(), RuntimeError, "no gradient"),
        (lambda: TRAINED @ EYE.numpy(), TypeError, "must be a torch tensor"),
        (lambda: lacuna.sddmm(EYE, EYE[:3], CSR), ValueError, "make no product"),
        (lambda: lacuna.sddmm(EYE, EYE, BITMAP), lacuna.NotSupportedError, "bitmap"),
        (lambda: lacuna.sddmm(EYE, EYE.double(), CSR), lacuna.NotSupportedError, "f64"),
    ],
)
def test_errors(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
