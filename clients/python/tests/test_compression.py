"""Pruning to bitmaps, and quantising while pruning."""

import copy
from typing import Any

import pytest
import torch
from torch import Tensor, nn

import lacuna
from lacuna.torch import sparsify
from support import FORMS, assert_close, correlated, strip_pruned


def layer_of(weight: Tensor) -> Any:
    model: Any = nn.Sequential(nn.Linear(1, 1, bias=False))
    model[0].weight = nn.Parameter(weight.clone())
    return model


def relative(result: Tensor, exact: Tensor) -> float:
    return float(((result - exact).norm() / exact.norm()).detach())


@pytest.mark.parametrize("form", FORMS)
def test_the_report_has_the_true_bytes_and_errors(device: str, form: str) -> None:
    dense, x = layer_of(torch.randn(24, 270)).to(device), correlated(600, 270).to(device)
    errors = []
    for method in ("sparsegpt", "wanda", "magnitude"):
        model = copy.deepcopy(dense)
        layer = sparsify(model, calibration=x.split(200), method=method, **FORMS[form])["0"]
        assert layer.error == pytest.approx(relative(model(x), dense(x)), rel=1e-3)
        assert (layer.bytes_after, layer.codes) == (
            sum(b.nbytes for b in model.buffers()),
            model[0].weight.matrix.codes,
        )
        errors.append(layer.error)
    assert errors == sorted(set(errors))


@pytest.mark.parametrize("method", ["sparsegpt", "wanda", "magnitude"])
def test_percentages_and_ratios(method: Any) -> None:
    weight, x = torch.randn(20, 270), correlated(300, 270)
    for format, kept, run in (("6:8", 6, 8), ("2:5", 2, 5), ("72.5%", 0, 0)):
        model = layer_of(weight)
        assert sparsify(model, format, calibration=[x], method=method)["0"].format == "bitmap"
        is_kept = model[0].weight.to_dense() != 0
        if run:
            assert all((each.sum(1) == min(kept, each.shape[1])).all() for each in is_kept.split(run, 1))
        else:
            assert is_kept.float().mean().item() == pytest.approx(0.275, abs=0.002)
        again = layer_of(model[0].weight.to_dense())
        assert sparsify(again, format)["0"].error == 0


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("form", ["int4", "fp8", "bitmap-int8"])
def test_the_packed_weights_are_those_that_the_compensation_assumed(form: str, dtype: torch.dtype) -> None:
    """Given the earlier columns as they are packed, each weight must be the nearest to the brain surgeon's."""
    weight, x = torch.randn(6, 150).to(dtype), correlated(400, 150).to(dtype)
    plain, model = layer_of(weight), layer_of(weight)
    sparsify(plain, FORMS[form]["format"], calibration=[x])
    sparsify(model, calibration=[x], **FORMS[form])
    w, packed, matrix = plain[0].weight.to_dense().double(), model[0].weight.to_dense().double(), model[0].weight.matrix
    is_kept, hessian = w != 0, x.double().T @ x.double()
    hessian += 0.01 * hessian.diagonal().mean() * torch.eye(150)
    codes = torch.arange(-8, 8) if form == "int4" else torch.arange(-128, 128)
    codes = codes.to(torch.int8).view(torch.float8_e4m3fn).float().nan_to_num() if form == "fp8" else codes.float()
    scales = matrix.arrays["scales"].float()
    steps = codes - matrix.arrays.get("zero_points", 0 * scales)[..., None]
    for j in range(150):
        group = j // (matrix.group_size or 150)
        candidates = steps[:, group] * scales[:, group, None]
        distances = (candidates - w[:, j, None]).abs()
        is_nearest = distances <= distances.amin(1, True) + 1e-4  # one that lies midway may round either way
        assert (is_nearest & (candidates.to(dtype) == packed[:, j, None])).any(1)[is_kept[:, j]].all()
        inverse = torch.linalg.inv(hessian[j:, j:])[0]
        w[:, j:] -= (w[:, j, None] - packed[:, j, None]) / inverse[0] * inverse
    assert not packed[~is_kept].any()


@pytest.mark.parametrize("zero_points", [False, True])
@pytest.mark.parametrize("group_size", [0, 32, 256])
def test_the_search_beats_the_librarys_rounding(zero_points: bool, group_size: int) -> None:
    weight = strip_pruned(torch.randn(16, 301) + 0.3)
    options: dict[str, Any] = {"group_size": group_size, "zero_points": zero_points}
    rounded = lacuna.from_dense(weight).quantize("int4", **options).to_dense()
    assert sparsify(layer_of(weight), bits=4, **options)["0"].error < relative(rounded, weight)


@pytest.mark.parametrize("bits", [4, 8, "fp8"])
def test_rows_of_zeros_and_of_tiny_halves(bits: Any) -> None:
    weight = (strip_pruned(torch.randn(3, 64)) * torch.tensor([[0], [1e-6], [1]])).half()
    model = layer_of(weight)
    sparsify(model, bits=bits)
    packed = model[0].weight.to_dense()
    assert not packed[0].any()
    assert_close(packed[1:].float() / weight[1:].amax(1, True), weight[1:].float() / weight[1:].amax(1, True), 0.25)


def test_what_cannot_be_quantised_is_refused() -> None:
    for weight, message in ((torch.ones(2, 8).double(), "float64"), (torch.full((2, 8), torch.inf), "not all finite")):
        with pytest.raises(ValueError, match=message):
            sparsify(layer_of(weight), method="magnitude", bits=8)
