"""Training the values of sparse layers, with their patterns fixed."""

import copy
from pathlib import Path
from typing import Any

import pytest
import torch
from torch import Tensor, nn

import lacuna
from lacuna.torch import SparseLinear, sparsify, unfreeze
from support import FORMATS, assert_close, make_batch, make_model, twin_of


def twins(format: str, device: str = "cpu") -> tuple[Any, Any]:
    dense = nn.Sequential(nn.Linear(22, 10)).to(device)
    sparse = copy.deepcopy(dense)
    sparsify(sparse, method="magnitude", progress=False, **FORMATS[format])
    assert unfreeze(sparse) == ["0.weight"]
    return sparse[0], twin_of(sparse, dense)[0]


def weights_gradient(layer: Any, y: Tensor) -> Any:
    (of_values,) = torch.autograd.grad(y.float().square().sum(), layer.weight.values)
    return layer.weight.matrix.with_values(of_values).to_dense()


@pytest.mark.parametrize("format", FORMATS)
def test_the_gradient_is_the_dense_one_at_the_pattern(device: str, format: str) -> None:
    torch.compiler.reset()
    (sparse, twin), x = twins(format, device), torch.randn(2, 22, 3, device=device).mT
    expected = torch.autograd.grad(twin(x).square().sum(), twin.weight)[0] * (twin.weight != 0)
    compiled = torch.compile(sparse, fullgraph=True, backend="aot_eager")
    for y in (sparse(x), compiled(x), x @ sparse.weight.T + sparse.bias):
        assert_close(weights_gradient(sparse, y), expected)
    with torch.autocast(device, torch.bfloat16):
        assert_close(weights_gradient(sparse, sparse(x)), expected, 0.1)


@pytest.mark.parametrize("format", FORMATS)
def test_the_loss_falls_and_the_pattern_stays(tmp_path: Path, device: str, format: str) -> None:
    model, tokens = make_model("llama").to(device), make_batch("llama", device)["input_ids"]
    sparsify(model, method="magnitude", **FORMATS[format])
    names = unfreeze(model.requires_grad_(False))
    before = [model.get_submodule(name).to_dense().detach() for name in names]
    optimizer, losses = torch.optim.AdamW(model.parameters(), 0.02), []
    for _ in range(10):
        optimizer.zero_grad()
        losses.append(model(tokens, labels=tokens).loss)
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < 0.7 * losses[0]
    model.save_pretrained(tmp_path)
    loaded = type(model).from_pretrained(tmp_path).to(device)
    assert_close(loaded(tokens).logits, model(tokens).logits)
    for name, old in zip(names, before, strict=True):
        new = loaded.get_submodule(name).to_dense()
        assert torch.equal(new != 0, old != 0)
        assert not torch.equal(new, old)


def test_the_values_stay_the_optimisers_parameter() -> None:
    (sparse, _), (other, twin) = twins("2:4"), twins("2:4")
    values, x = sparse.weight.values, torch.randn(3, 22, dtype=torch.float64)
    sparse.double().load_state_dict(other.state_dict())
    assert sparse.weight.values is values
    assert_close(copy.deepcopy(sparse)(x), twin.double()(x))
    assert not sparse.requires_grad_(False)(x).requires_grad


def test_values_that_require_a_gradient_become_a_parameter() -> None:
    matrix = lacuna.from_dense(torch.eye(8), "csr")
    values = nn.Parameter(matrix.values)
    assert SparseLinear(matrix.with_values(values)).weight.values is values
    assert [each.is_leaf for each in SparseLinear(matrix.with_values(2 * values)).parameters()] == [True]
    with pytest.raises(ValueError, match="needs a matrix with values"):
        SparseLinear(lacuna.from_edge_index(torch.tensor([[0, 1], [1, 0]]), 2))


def test_what_cannot_be_trained_says_so() -> None:
    model: Any = nn.Sequential(nn.Linear(8, 8))
    sparsify(model, method="magnitude", bits=8)
    with pytest.raises(ValueError, match="unquantised 2:4"):
        unfreeze(model)
    with pytest.raises(TypeError, match="unquantised 2:4"):
        model[0].weight.requires_grad_()
    sparse, _ = twins("csr")
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.autograd.grad(sparse(torch.ones(22)).sum(), sparse.weight.values, create_graph=True)
