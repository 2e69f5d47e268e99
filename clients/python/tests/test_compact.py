"""Bitmaps, quantised matrices and the grouped product."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import Tensor

import lacuna
from support import assert_close, strip_pruned

KINDS = [
    ("bitmap", {}),
    ("bitmap", {"codes": "int8", "group_size": 64, "zero_points": True}),
    ("bitmap", {"codes": "e4m3"}),
    ("2:4", {"codes": "int4"}),
    ("2:4", {"codes": "int4", "group_size": 32, "zero_points": True}),
    ("2:4", {"codes": "int8"}),
    ("2:4", {"codes": "e4m3", "group_size": 128}),
]
EVERY_KIND = pytest.mark.parametrize(("format", "quantization"), KINDS)


def make(format: Any, quantization: Any, w: Any) -> lacuna.SparseMatrix:
    a = lacuna.from_dense(w, format)
    return a.quantize(**quantization) if quantization else a


def weights(*shape: int, device: str = "cpu") -> Tensor:
    return strip_pruned(torch.randn(shape, device=device))


def unpacked(array: Tensor, bits: int) -> Tensor:
    return torch.stack([array.long() >> shift & (1 << bits) - 1 for shift in range(0, 8, bits)], -1).flatten(-2)


def decoded(a: lacuna.SparseMatrix) -> Tensor:
    """The weights that the arrays stand for, by the manual's rules."""
    arrays, cols = a.arrays, a.shape[-1]
    values = arrays["values"]
    if a.codes == "int4":
        values = (unpacked(values, 4) ^ 8) - 8
    values = (values.view(torch.float8_e4m3fn) if a.codes == "e4m3" else values).float()
    if a.format == "bitmap":
        stored = unpacked(arrays["mask"], 1).bool()
    else:
        place = torch.arange(values.shape[-1], device=a.device)
        columns = place // 2 * 4 + unpacked(arrays["positions"], 2)[..., place]
        stored = values.new_zeros(*a.shape[:-1], cols + 4, dtype=torch.bool).scatter(-1, columns, True)
    dense: Tensor = values.new_zeros(stored.shape).masked_scatter(stored, values)[..., :cols]
    if a.codes:
        group = torch.arange(cols, device=a.device) // (a.group_size or cols)
        zero_points = arrays["zero_points"][..., group] if "zero_points" in arrays else 0
        dense = (dense - zero_points) * arrays["scales"][..., group].float() * stored[..., :cols]
    return dense.to(a.dtype)


@EVERY_KIND
@pytest.mark.parametrize(("dtype", "shape"), [(torch.float32, (5, 301)), (torch.bfloat16, (2, 3, 256))])
def test_products_are_those_of_the_arrays(device: str, format: str, quantization: Any, dtype: Any, shape: Any) -> None:
    w = weights(*shape, device=device).to(dtype)
    a = make(format, quantization, w)
    assert (a.format, a.codes, a.dtype, a.shape) == (format, quantization.get("codes"), dtype, shape)
    assert ("zero_points" in a.arrays) == ("zero_points" in quantization)
    dense = decoded(a)
    assert torch.equal(a.to_dense(), dense)
    assert (dense - w).abs().max() <= {None: 0, "int4": 0.08, "int8": 0.012, "e4m3": 0.07}[a.codes] * w.abs().max()
    x = torch.randn(shape[-1], 3, device=device).to(dtype)
    assert_close(a.matmul(x, dtype=torch.float32), dense.float() @ x.float())


@EVERY_KIND
def test_moves_copies_and_gradients(device: str, format: str, quantization: Any) -> None:
    a = make(format, quantization, weights(2, 3, 140, device=device).half())
    dense = decoded(a)
    wrapped = lacuna.from_arrays(a.format, a.shape, codes=a.codes, group_size=a.group_size, **a.arrays)
    copies = wrapped, pickle.loads(pickle.dumps(a)), a.numpy().to(device), a.convert("csr"), a.convert("bitmap")
    assert all(torch.equal(each.to_dense(), dense) for each in copies)
    assert all(wrapped.arrays[name].data_ptr() == array.data_ptr() for name, array in a.arrays.items())
    for dtype in (torch.bfloat16, torch.float32):
        cast = a.to(dtype)
        assert cast.dtype == dtype
        assert torch.equal(cast.to_dense(), decoded(cast))
        assert_close(cast.to_dense().float(), dense.float(), 1e-2)
    x = torch.randn(140, 2, device=device, requires_grad=True)
    ours, theirs = (torch.autograd.grad((each @ x).square().sum(), x) for each in (cast, decoded(cast)))
    assert_close(ours, theirs)


@EVERY_KIND
@pytest.mark.parametrize("shape", [(6, 300), (2, 6, 300)])
def test_a_file_keeps_every_array(tmp_path: Path, device: str, format: str, quantization: Any, shape: Any) -> None:
    a, path = make(format, quantization, weights(*shape, device=device).half()), tmp_path / "a.safetensors"
    lacuna.save(path, a)
    with lacuna.File(path) as file:
        info = file.tensors["matrix"]
        assert (info.format, info.dtype, info.codes, info.group_size) == (a.format, "float16", a.codes, a.group_size)
        assert_close(file.load(device=device).arrays, a.arrays, 0)
        shard = file.load(rows=slice(2, 5), cols=slice(128, None), dtype=np.float32)
    assert shard.codes == a.codes
    np.testing.assert_array_equal(shard.to_dense(), decoded(a.to(torch.float32))[..., 2:5, 128:].cpu(), strict=True)
    in_file: Any = {key.removeprefix("matrix."): array for key, array in load_file(path, device).items() if "." in key}
    wrapped = lacuna.from_arrays(a.format, a.shape, codes=a.codes, group_size=a.group_size, **in_file)
    assert torch.equal(wrapped.to_dense(), decoded(a))


def test_numpys_arrays_are_read_as_they_are_then() -> None:
    scales = np.array([[0.5]], np.float32)
    arrays: Any = {"values": np.uint8([[0x7F]]), "positions": np.uint8([[0xE8]]), "zero_points": np.int8([[1]])}  # type: ignore[arg-type]
    a = lacuna.from_arrays("2:4", (1, 4), codes="int4", dtype=np.float16, scales=scales, **arrays)
    np.testing.assert_array_equal(a @ np.eye(4, dtype=np.float16), np.array([[-1, 0, 3, 0]], np.float16), strict=True)
    scales *= 2
    np.testing.assert_array_equal(a.to_dense(), [[-2, 0, 6, 0]])


def test_pruning_to_a_bitmap_and_its_route(device: str) -> None:
    w, x = torch.randn(8, 16, device=device), torch.randn(16, 3, device=device)
    kept = w * (w.abs() > w.abs().median())
    a = lacuna.from_dense(w, "bitmap", sparsity=0.5)
    assert torch.equal(a.to_dense(), kept)
    csr = a.convert("csr")
    assert (a.route, csr.route) == ("bitmap", "csr")
    csr.optimize(route="bitmap")
    assert (csr.format, csr.route) == ("csr", "bitmap")
    assert_close(csr @ x, kept @ x)


@pytest.mark.parametrize(("format", "quantization"), [("2:4", {}), KINDS[0], KINDS[4]])
@pytest.mark.parametrize("index_type", [torch.int32, torch.int64])
def test_the_grouped_product(device: str, format: str, quantization: Any, index_type: Any) -> None:
    a = make(format, quantization, weights(4, 6, 40, device=device))
    tokens, bias, gate = (torch.randn(shape, device=device) for shape in ((9, 40), (4, 6, 1), (6, 9)))
    ends, experts = torch.tensor([0, 3, 3, 7], dtype=index_type, device=device), [1, 1, 1, 3, 3, 3, 3]
    expected = torch.einsum("tij,tj->it", a.to_dense()[experts], tokens[:7])
    y = lacuna.grouped(a, tokens.T, ends)
    assert y.T.is_contiguous()
    assert_close(y, torch.nn.functional.pad(expected, (0, 2)))
    in_numpy = lacuna.grouped(a.numpy(), tokens.T.contiguous().cpu().numpy(), ends.cpu().numpy())
    assert_close(torch.from_numpy(in_numpy), y.cpu())
    expected = torch.cat([gate[:, :7] * (expected + bias[experts, :, 0].T).relu(), gate[:, 7:]], 1)
    assert_close(lacuna.grouped(a, tokens.T, ends, bias=bias, activation="relu", scale_d=gate, out=gate), expected)


EYE = np.eye(4, dtype=np.float32)
BITMAP, EXPERTS = lacuna.from_dense(EYE, "bitmap"), lacuna.from_dense(np.stack([EYE, EYE]))
CODED = EXPERTS.quantize("int8")


def rewrapped(a: Any, **changes: Any) -> Any:
    return lacuna.from_arrays(a.format, a.shape, **{"codes": a.codes, **a.arrays, **changes})


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: BITMAP.quantize("int3"), ValueError, "must be one of 'int4', 'int8', 'e4m3'"),  # type: ignore[arg-type]
        (lambda: BITMAP.quantize("int4"), lacuna.Error, "8 bits"),
        (lambda: BITMAP.quantize("int8", group_size=48), lacuna.InvalidError, "48"),
        (lambda: BITMAP.convert("csr").quantize("int8"), lacuna.Error, "CSR"),
        (lambda: rewrapped(BITMAP, mask=np.full((4, 1), 3, np.uint8)), lacuna.InvalidError, "row 0"),
        (lambda: rewrapped(BITMAP, group_size=32), ValueError, "describe codes"),
        (lambda: rewrapped(CODED, codes=None), TypeError, "was given values, positions, scales"),
        (lambda: rewrapped(CODED, codes="int4"), ValueError, r"values has the shape \(2, 4, 2\)"),
        (lambda: rewrapped(CODED, codes="e4m3"), ValueError, "the dtype of values is 'int8'"),
        (lambda: rewrapped(CODED, scales=EYE), ValueError, r"scales has the shape \(4, 4\)"),
        (lambda: lacuna.grouped(EXPERTS, EYE, np.array([4])), ValueError, r"ends has the shape \(1,\)"),
        (lambda: lacuna.grouped(EXPERTS, EYE, np.array([1.0, 4])), ValueError, "the dtype of ends"),
        (lambda: lacuna.grouped(EXPERTS, EYE, np.array([3, 2])), lacuna.InvalidError, "ends"),
        (lambda: lacuna.grouped(EXPERTS, EYE, np.array([3, 5])), lacuna.InvalidError, "ends"),
        (lambda: lacuna.grouped(EXPERTS, EYE, np.array([3, 4]), gate=EYE), ValueError, "'gate'"),
        (lambda: lacuna.grouped(EXPERTS, torch.eye(4).requires_grad_(), np.array([3, 4])), RuntimeError, "no gradient"),
    ],
)
def test_errors(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
