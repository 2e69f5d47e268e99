"""Stacked experts on the grouped product."""

import copy
import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
import torch
import transformers
from torch import Tensor, nn
from transformers.models.nemotron_h.modeling_nemotron_h import NemotronHExperts
from transformers.models.step3p7.modeling_step3p7 import Step3p7Experts

from lacuna.torch import SparseExperts, load_model, save_model, sparsify
from support import FORMS, assert_close, correlated, make_batch, make_model, operators_in, strip_pruned, twin_of

PATH = "model.layers.0.mlp.experts"


class Block(nn.Module):
    """Experts that are gated by SiLU or GELU; transposed, interleaved and with biases; or not gated."""

    def __init__(self, kind: str = "mixtral") -> None:
        super().__init__()
        self.experts: Any
        if kind == "ungated":
            config = transformers.NemotronHConfig(hidden_size=32, moe_intermediate_size=44, n_routed_experts=4)
            self.experts = NemotronHExperts(config)
            for parameter in self.parameters():
                nn.init.normal_(parameter, std=0.2)
        else:
            model = make_model("mixtral", hidden_act=kind) if kind == "gelu" else make_model(kind)
            self.experts = model.get_submodule(PATH)
        self.experts.config._experts_implementation = "eager"

    def forward(self, x: Tensor, choices: Tensor, weights: Tensor) -> Any:
        return self.experts(x, choices, weights)


def routed(tokens: int, device: str = "cpu") -> tuple[Tensor, Tensor, Tensor]:
    """No token goes to the expert 1."""
    choices = torch.tensor([0, 2, 3])[torch.rand(tokens, 3).argsort()[:, :2]]
    return torch.randn(tokens, 32).to(device), choices.to(device), torch.rand(tokens, 2).to(device)


def twins(kind: str = "mixtral", form: str = "int4", device: str = "cpu") -> tuple[Any, Any]:
    dense = Block(kind).to(device)
    sparse = copy.deepcopy(dense)
    sparsify(sparse, method="magnitude", progress=False, **FORMS.get(form, {}))
    assert isinstance(sparse.experts, SparseExperts)
    return sparse, twin_of(sparse, dense)


def gradients(block: Any, x: Tensor, choices: Tensor, weights: Tensor) -> tuple[Tensor, ...]:
    x, weights = x.detach().requires_grad_(), weights.detach().requires_grad_()
    y, biases = block(x, choices, weights), [each for name, each in block.named_parameters() if "bias" in name]
    return y, *torch.autograd.grad(y.square().sum(), (x, weights, *biases))


@pytest.mark.parametrize("kind", ["mixtral", "gelu", "gpt-oss", "ungated"])
@pytest.mark.parametrize("form", ["2:4", "int4", "bitmap"])
def test_outputs_and_gradients_are_the_twins(device: str, kind: str, form: str) -> None:
    sparse, twin = twins(kind, form, device)
    inputs = routed(9, device)
    assert_close(gradients(sparse, *inputs), gradients(twin, *inputs), 1e-3)
    with torch.no_grad():
        for each in (sparse, copy.deepcopy(sparse), pickle.loads(pickle.dumps(sparse))):
            assert_close(each(*inputs), twin(*inputs))
        assert sparse(*routed(0, device)).shape == (0, 32)
        assert_close(sparse.half()(inputs[0].half(), *inputs[1:]).float(), twin(*inputs), 0.02)


@torch.no_grad()
def test_experts_that_keep_to_the_interface_without_saying_so() -> None:
    dense, inputs = Block(), routed(9)
    config = SimpleNamespace(num_local_experts=4, hidden_size=32, moe_intermediate_size=44, hidden_act="silu")
    dense.experts = Step3p7Experts(config, swiglu_limit=0.5)
    for parameter in dense.parameters():
        nn.init.normal_(parameter, std=0.2)
    sparse = copy.deepcopy(dense)
    sparsify(sparse, calibration=[inputs])
    assert_close(sparse(*inputs), twin_of(sparse, dense)(*inputs))


@torch.no_grad()
def test_swiglu_runs_in_the_epilogues_with_each_experts_bias() -> None:
    dense, inputs = Block(), routed(9)
    dense.experts.has_bias, dense.experts.config._experts_implementation = True, "batched_mm"
    dense.experts.gate_up_proj_bias, dense.experts.down_proj_bias = (nn.Parameter(torch.randn(4, n)) for n in (96, 32))
    sparse = copy.deepcopy(dense)
    sparsify(sparse, method="magnitude")
    assert_close(sparse(*inputs), twin_of(sparse, dense)(*inputs))
    assert "aten::silu" not in operators_in(lambda: sparse(*inputs))


@pytest.mark.parametrize("kind", ["mixtral", "gpt-oss"])
def test_an_index_past_the_experts_adds_nothing(kind: str) -> None:
    (sparse, twin), (x, choices, weights) = twins(kind), routed(9)
    expected = gradients(twin, x, choices, weights * (choices != 3))
    assert_close(gradients(sparse, x, choices + (choices == 3), weights)[:2], expected[:2], 1e-3)
    with torch.no_grad():
        assert_close(sparse(x, choices + (choices == 3), weights), expected[0])


@pytest.mark.parametrize("kind", ["mixtral", "gpt-oss"])
def test_one_graph_serves_every_routing(device: str, kind: str) -> None:
    torch.compiler.reset()
    sparse, twin = twins(kind, device=device)
    compiled = torch.compile(sparse, fullgraph=True, dynamic=True, backend="aot_eager")
    for tokens in (5, 9):
        inputs = routed(tokens, device)
        assert_close(gradients(compiled, *inputs), gradients(twin, *inputs), 1e-3)
        with torch.no_grad():
            assert_close(compiled(*inputs), twin(*inputs))
    assert sparse.to("meta")(*routed(5, "meta")).shape == (5, 32)  # so it reads no tensor's contents


@torch.no_grad()
def test_a_captured_graph_follows_the_routing(gpu: str) -> None:
    (sparse, twin), inputs, graph = twins(device=gpu), routed(9, gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = sparse(*inputs)
    inputs[1].copy_(3 - inputs[1])
    graph.replay()
    assert_close(y, twin(*inputs), 1e-3)


def test_each_expert_is_calibrated_on_its_own_tokens_and_an_idle_one_on_all() -> None:
    dense, choices = Block(), torch.tensor([0, 2, 3]).repeat_interleave(100)[:, None]
    x = torch.cat([correlated(100, 32) for _ in range(3)]) / 4
    block: Any = copy.deepcopy(dense)
    report = sparsify(block, calibration=[(x, choices, torch.ones(300, 1))], method="wanda")
    changes, outputs = [], []
    for expert, (first, down) in enumerate(zip(dense.experts.gate_up_proj, dense.experts.down_proj, strict=True)):
        for name, weight in (("gate_up_proj", first), ("down_proj", down)):
            features = weight.shape[1]
            inputs = x[torch.arange(features) * 300 // features] if expert == 1 else x[choices[:, 0] == expert]
            if name == "down_proj":
                inputs = dense.experts._apply_gate(inputs @ first.T)
            expected = weight * (strip_pruned(weight * inputs.norm(dim=0)) != 0)
            assert torch.equal(getattr(block.experts, name)[expert], expected)
        if expert != 1:
            changes.append(inputs @ (down - expected).T)
            outputs.append(inputs @ down.T)
    entry, error = report["experts.down_proj"], torch.cat(changes).norm() / torch.cat(outputs).norm()
    assert entry.error == pytest.approx(error.item(), rel=1e-3)
    assert (entry.shape, entry.bytes_before, entry.bytes_after) == ((4, 32, 48), 24576, 24576 // 2 + 4 * 32 * 6)


@pytest.mark.parametrize("kind", ["mixtral", "llama4"])
def test_padding_does_not_count(kind: str) -> None:
    padded, tokens = make_model(kind), make_batch("mixtral")["input_ids"]
    plain, mask = copy.deepcopy(padded), (torch.arange(16) < 10).expand(4, 16)
    sparsify(padded, calibration=[{"input_ids": tokens, "attention_mask": mask}], method="wanda")
    sparsify(plain, calibration=[tokens[:, :10]], method="wanda")
    assert_close(padded.state_dict(), plain.state_dict())


def test_the_two_weights_are_chosen_together() -> None:
    def result(**options: Any) -> str:
        return sparsify(make_model("mixtral"), method="magnitude", **options)[f"{PATH}.gate_up_proj"].result

    assert result(exclude="*.down_proj") == result(exclude="*.experts") == "excluded"
    assert result(include="*.experts") == result(include="*.experts.*") == "magnitude"
    assert "but not csr" in result(format="csr", sparsity=0.5)
    with pytest.raises(ValueError, match="gate_up_proj is not included"):
        result(include="*.down_proj")


def test_masks_have_the_shapes_of_the_weights() -> None:
    block = Block("gpt-oss")
    weights = {name: each for name, each in block.named_parameters() if each.ndim == 3}
    masks = {name: strip_pruned(torch.rand_like(each).mT).mT != 0 for name, each in weights.items()}
    sparsify(block, masks=masks)
    for name, weight in weights.items():
        assert torch.equal(getattr(block.experts, name.removeprefix("experts.")).to_dense(), weight * masks[name])


@pytest.mark.parametrize("form", ["2:4", "bitmap-int8"])
def test_any_model_with_experts_is_saved_and_loaded(tmp_path: Path, form: str) -> None:
    (sparse, _), (other, _), inputs = twins("gpt-oss", form), twins("gpt-oss", form), routed(9)
    other.load_state_dict(sparse.state_dict())
    assert torch.equal(other(*inputs), sparse(*inputs))
    save_model(sparse, tmp_path / "a.safetensors")
    for other in (Block("gpt-oss"), Block("gpt-oss").to("meta"), twins("gpt-oss")[0]):
        load_model(other, tmp_path / "a.safetensors")
        assert_close(other.state_dict(), sparse.state_dict(), 0)
        assert torch.equal(other(*inputs), sparse(*inputs))
