"""Gated MLPs, whose SiLU and product run in the epilogues."""

import copy
import gc
import pickle
import weakref
from pathlib import Path
from typing import Any

import pytest
import torch
from torch import Tensor, nn

from lacuna.torch import load_model, save_model, sparsify
from support import FORMATS, FORMS, assert_close, make_batch, make_model, operators_in, twin_of


class Gated(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.w1, self.w2, self.w3 = nn.Linear(16, 40), nn.Linear(40, 16), nn.Linear(16, 40)
        self.act: nn.Module = nn.SiLU()

    def forward(self, hidden: Tensor) -> Any:
        """A docstring does not matter."""
        return self.w2(self.act(self.w1(hidden)) * self.w3(hidden))


class Added(Gated):
    def forward(self, hidden: Tensor) -> Any:
        return self.w2(self.act(self.w1(hidden)) + self.w3(hidden))


def twins(dense: Any, **options: Any) -> tuple[Any, Any]:
    sparse = copy.deepcopy(dense)
    sparsify(sparse, method="magnitude", progress=False, **options)
    return sparse, twin_of(sparse, dense)


@torch.no_grad()
def is_fused(mlp: Any, x: Tensor) -> bool:
    return not {"aten::silu", "aten::mul"} & operators_in(lambda: mlp(x)).keys()


@pytest.mark.parametrize("form", [*FORMATS, *FORMS])
def test_outputs_and_gradients_are_the_twins(device: str, form: str) -> None:
    sparse, twin = twins(Gated().to(device), **(FORMATS | FORMS)[form])
    x = torch.randn(2, 16, 3, device=device).mT.requires_grad_()
    assert is_fused(sparse, x)
    found, expected = (torch.autograd.grad(each(x).square().sum(), (x, each.w1.bias)) for each in (sparse, twin))
    assert_close(found, expected)
    with torch.no_grad():
        assert_close((sparse(x), sparse(hidden=x), torch.vmap(sparse)(x)), [twin(x)] * 3)
        with torch.autocast(device, torch.bfloat16):
            assert_close(sparse(x), twin(x), 0.05)


@torch.no_grad()
def test_compilation(device: str) -> None:
    torch.compiler.reset()
    (sparse, twin), x = twins(Gated().to(device), bits=4), torch.randn(3, 16, device=device)
    compiled = torch.compile(sparse, fullgraph=True, backend="aot_eager")
    assert_close(compiled(x), twin(x))
    assert operators_in(lambda: compiled(x))["lacuna::swiglu"]


@torch.no_grad()
def test_whatever_else_an_mlp_does_is_still_done() -> None:
    gelu, x = Gated(), torch.randn(3, 16)
    gelu.act = nn.GELU()
    for sparse, twin in (twins(Added()), twins(gelu), twins(Gated(), exclude="w3")):
        assert_close(sparse(x), twin(x))
    sparsify(sparse, "50%", method="magnitude")  # the two layers' formats differ
    assert_close(sparse(x), twin_of(sparse, twin)(x))
    for name in ("w1", "w3", "act"):
        sparse, twin = twins(Gated())
        for each in (sparse, twin):
            each.get_submodule(name).register_forward_hook(lambda _module, _args, y: y + 1)
        assert_close(sparse(x), twin(x))
    sparse, twin = twins(Gated())
    sparse.w1, twin.w1 = nn.Sequential(sparse.w1, nn.Tanh()), nn.Sequential(twin.w1, nn.Tanh())
    assert_close(sparse(x), twin(x))


def test_copies_and_loaded_models_are_fused_too(tmp_path: Path) -> None:
    (sparse, _), loaded, x = twins(nn.Sequential(Gated())), nn.Sequential(Gated()), torch.randn(3, 16)
    save_model(sparse, tmp_path / "a.safetensors")
    load_model(loaded, tmp_path / "a.safetensors")
    for each in (copy.deepcopy(sparse), pickle.loads(pickle.dumps(sparse)), loaded):
        assert isinstance(each[0], Gated)
        assert is_fused(each, x)
        assert torch.equal(each(x), sparse(x))
    llama, _ = twins(make_model("llama"))
    llama.save_pretrained(tmp_path)
    for model in (llama, type(llama).from_pretrained(tmp_path)):
        assert is_fused(model.model.layers[0].mlp, model.model.embed_tokens(make_batch("llama")["input_ids"]))


def test_a_model_is_freed_without_the_garbage_collector() -> None:
    sparse, _ = twins(Gated())
    gc.collect()
    values = weakref.ref(sparse.w1.weight.values)
    del sparse
    assert values() is None


def test_many_tokens_are_left_to_pytorchs_kernels() -> None:
    sparse, _ = twins(Gated())
    assert is_fused(sparse, torch.randn(2, 128, 16))
    assert not is_fused(sparse, torch.randn(257, 16))
