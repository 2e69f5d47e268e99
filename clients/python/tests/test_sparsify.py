"""Choosing layers, and pruning them."""

import copy
import runpy
import weakref
from pathlib import Path
from typing import Any

import pytest
import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils import prune

from lacuna.torch import SparseLinear, load_model, save_model, sparsify
from support import (
    CHECKOUT,
    FORMATS,
    assert_close,
    correlated,
    make_batch,
    make_model,
    sparse_names,
    strip_pruned,
    twin_of,
)


def mlp() -> Any:
    return nn.Sequential(nn.Linear(16, 24), nn.ReLU(), nn.Linear(24, 8))


@pytest.mark.parametrize("format", FORMATS)
def test_calibration_lowers_the_error_that_is_reported(device: str, format: str) -> None:
    dense, x = nn.Sequential(nn.Linear(270, 24, bias=False)).to(device), correlated(600, 270).to(device)
    errors = []
    for method in ("sparsegpt", "wanda", "magnitude"):
        model: Any = copy.deepcopy(dense)
        layer = sparsify(model, calibration=x.split(200), method=method, **FORMATS[format])["0"]
        assert layer.error == pytest.approx(((model(x) - dense(x)).norm() / dense(x).norm()).item(), rel=1e-3)
        assert (layer.format, layer.bytes_before) == (format, 270 * 24 * 4)
        assert layer.bytes_after == sum(each.nbytes for each in model.buffers())
        assert (model[0].weight.to_dense() == 0).float().mean().item() == pytest.approx(0.5, abs=0.01)
        errors.append(layer.error)
    assert errors == sorted(set(errors))


def test_sparsegpt_is_the_brain_surgeon_column_by_column() -> None:
    model: Any = nn.Sequential(nn.Linear(136, 3, dtype=torch.float64))
    x, w = correlated(300, 136).double(), model[0].weight.detach().clone()
    hessian = x.T @ x
    hessian += 0.01 * hessian.diagonal().mean() * torch.eye(136, dtype=torch.float64)
    inverses = [torch.linalg.inv(hessian[j:, j:])[0] for j in range(136)]
    for row in w:
        for group in range(0, 136, 4):
            for j in sorted(sorted(range(group, group + 4), key=lambda j: float(row[j] ** 2 / inverses[j][0]))[:2]):
                row[j:] -= row[j] / inverses[j][0] * inverses[j]
    sparsify(model, calibration=[x])
    assert_close(model[0].weight.to_dense(), w, 1e-9)


class Residual(nn.Module):
    """The input of one block is not the output of the one before it."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(nn.Sequential(nn.Linear(16, 16), nn.Dropout()) for _ in range(3))

    def forward(self, x: Tensor, scale: float) -> Tensor:
        for block in self.blocks:
            x = x + scale * block(x)
        return x


@pytest.mark.parametrize("kind", ["llama", "t5", "albert", "residual"])
def test_each_block_is_calibrated_on_the_pruned_ones_before_it(kind: str) -> None:
    batches: list[Any] = [make_batch(kind) for _ in range(2)]
    if kind == "llama":
        dense, last = make_model(kind, num_hidden_layers=3), "model.layers.2.self_attn.q_proj"
    elif kind == "t5":
        config = transformers.T5Config(vocab_size=50, d_model=16, d_kv=4, d_ff=16, num_layers=3, num_heads=4)
        dense, last = transformers.T5Model(config), "decoder.block.2.layer.0.SelfAttention.q"
        batches = [{**batch, "decoder_input_ids": batch["input_ids"].flip(0)} for batch in batches]
    elif kind == "albert":  # its one block is called many times, so nothing comes before it
        dense = transformers.AlbertModel(
            transformers.AlbertConfig(hidden_size=16, num_attention_heads=4, intermediate_size=16)
        )
        last = "encoder.albert_layer_groups.0.albert_layers.0.ffn"
    else:
        dense, last, batches = Residual(), "blocks.2.0", [(correlated(40, 16), 2.0) for _ in range(2)]
    model = copy.deepcopy(dense).train()
    sparsify(model, calibration=iter(batches), method="wanda")
    assert all(module.training for module in model.modules())

    inputs: list[Tensor] = []
    watched = (dense if kind == "albert" else model).eval()
    watched.get_submodule(last).register_forward_pre_hook(lambda _, args: inputs.append(args[0].flatten(0, -2)))
    for batch in batches:
        watched(**batch) if isinstance(batch, dict) else watched(*batch)
    weight = dense.get_submodule(last).weight
    kept = strip_pruned(weight * torch.cat(inputs).norm(dim=0)) != 0
    assert torch.equal(model.get_submodule(last).weight.to_dense(), weight * kept)


def test_blocks_are_not_computed_again_and_dense_layers_are_freed() -> None:
    model = make_model("llama", num_hidden_layers=4)
    first = weakref.ref(model.model.layers[0].mlp.up_proj.weight)
    alive: list[bool] = []
    model.model.layers[0].mlp.register_forward_hook(lambda *_: alive.append(first() is not None))
    sparsify(model, calibration=[make_batch("llama") for _ in range(10)], method="wanda")
    # One pass finds the order, two passes of all batches serve this block, and one checks each later block.
    assert alive == [True] * (1 + 10) + [False] * (10 + 3)


def test_padding_does_not_count() -> None:
    padded, tokens = make_model("llama"), make_batch("llama")["input_ids"]
    plain = copy.deepcopy(padded)
    mask = (torch.arange(16) < 10).expand(4, 16)
    sparsify(padded, calibration=[{"input_ids": tokens * mask, "attention_mask": mask}], method="wanda")
    sparsify(plain, calibration=[tokens[:, :10]], method="wanda")
    assert_close(padded.state_dict(), plain.state_dict())


def test_blocks_visit_the_device(device: str) -> None:
    visiting, batches = make_model("llama"), [make_batch("llama") for _ in range(2)]
    resident = copy.deepcopy(visiting).to(device)
    sparsify(visiting, calibration=batches, method="wanda", device=device)
    sparsify(resident, calibration=batches, method="wanda")
    assert_close(visiting.state_dict(), resident.cpu().state_dict())
    assert not any("forward" in vars(module) for module in visiting.modules())


def test_without_calibration_only_what_fits_is_packed() -> None:
    model = mlp()
    model[0].weight.data = strip_pruned(model[0].weight.data)
    with pytest.raises(ValueError, match=r'2 does not fit.*method="magnitude"'):
        sparsify(model)
    with pytest.raises(ValueError, match="2 does not fit the csr"):
        sparsify(model, "csr")
    assert sparse_names(model) == []
    prune.custom_from_mask(model[2], "weight", strip_pruned(model[2].weight) != 0)
    x = torch.randn(3, 16)
    expected = model(x)
    assert [layer.error for layer in sparsify(model).values()] == [0, 0]
    assert sparse_names(model) == ["0", "2"]
    assert_close(model(x), expected)


def test_masks_made_elsewhere() -> None:
    dense, name = make_model("gpt2"), "transformer.h.0.mlp.c_fc"
    weight = dense.get_submodule(name).weight
    masks, batches = {f"{name}.weight": strip_pruned(torch.rand(weight.T.shape)).T != 0}, [make_batch("gpt2")]
    masked, mended = copy.deepcopy(dense), copy.deepcopy(dense)
    before = sparsify(masked, masks=masks, calibration=batches)[name].error
    assert sparse_names(masked) == [name]
    assert torch.equal(masked.get_submodule(name).weight.to_dense(), weight * masks[f"{name}.weight"])
    assert sparsify(mended, masks=masks, calibration=batches, method="sparsegpt")[name].error < before
    assert torch.equal(mended.get_submodule(name).weight.to_dense() != 0, masks[f"{name}.weight"])


def test_heads_embeddings_and_routers_stay_exact() -> None:
    report = sparsify(make_model("mixtral"), method="magnitude")
    exact = {name.rpartition(".")[2]: layer.result for name, layer in report.items() if layer.format is None}
    assert exact == {"embed_tokens": "embedding", "gate": "router", "lm_head": "output head"}
    assert "exact: router" in str(report)


def test_a_model_of_ones_own() -> None:
    def layers(**outputs: int) -> nn.ModuleDict:
        return nn.ModuleDict({name: nn.Linear(8, count) for name, count in outputs.items()})

    class Doubling(nn.Linear):
        def forward(self, input: Tensor) -> Tensor:
            return 2 * super().forward(input)

    model: Any = layers(shared=8, first=8, tied=8, classifier=2)
    model.update({"moe": layers(gate=2), "mlp": layers(gate=16, up=16), "own": Doubling(8, 8), "again": model.shared})
    model.moe["experts"] = nn.ModuleList([layers(w=8), layers(w=8)])
    model.tied.weight = model.first.weight
    sparsify(model, method="magnitude", exclude="mlp.up")
    assert sparse_names(model) == ["shared", "moe.experts.0.w", "moe.experts.1.w", "mlp.gate"]
    assert model.again is model.shared
    assert sparsify(model, method="magnitude", include="classifier")["shared"].result == "already sparse"
    assert isinstance(model.classifier, SparseLinear)


@torch.no_grad()
def test_torchs_own_transformer_leaves_its_fast_path() -> None:
    dense = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 2).eval()
    model, x = copy.deepcopy(dense), torch.randn(2, 5, 16)
    sparsify(model, calibration=[x])
    assert len(sparse_names(model)) == 4
    assert_close(model(x), twin_of(model, dense)(x))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "obs"}, "must be one of"),
        ({"method": "wanda"}, "needs calibration"),
        ({"format": "coo", "method": "magnitude"}, "must be one of"),
        ({"format": "csr", "method": "magnitude"}, "needs a sparsity"),
        ({"format": "csr", "sparsity": 50}, "between 0 and 1"),
        ({"format": "100%"}, "between 0 and 1"),
        ({"format": "50%", "sparsity": 0.5}, "takes no sparsity"),
        ({"format": "8:6"}, "keeps N of M"),
        ({"format": "6:8"}, "does not fit the 6:8"),
        ({"bits": 3}, "bits is 3"),
        ({"format": "50%", "bits": 4}, "for 2:4 alone"),
        ({"format": "csr", "bits": 8}, "cannot be quantised"),
        ({"bits": 4, "group_size": 48}, "power of two"),
        ({"bits": "fp8", "zero_points": True}, "no zero points"),
        ({"group_size": 32}, "need bits"),
        ({"calibration": []}, "no batches"),
        ({"calibration": [torch.full((2, 16), torch.nan)]}, "not all finite"),
        ({"method": "magnitude", "exclude": "typo"}, "'typo' matches"),
        ({"method": "magnitude", "exclude": "*"}, "no layer to prune"),
        ({"masks": {"2": torch.ones(8, 24)}}, "more than 2 of 4"),
        ({"masks": {"2": torch.ones(24, 8)}}, "has the shape"),
    ],
)
def test_bad_arguments_change_nothing(arguments: dict[str, Any], message: str) -> None:
    model = mlp()
    with pytest.raises(ValueError, match=message):
        sparsify(model, **arguments)
    assert sparse_names(model) == []
    assert model.training


def test_inference_mode_does_not_cling_to_the_layers() -> None:
    model, x = mlp(), torch.randn(4, 16, requires_grad=True)
    with torch.inference_mode():
        sparsify(model, calibration=[torch.randn(4, 16)])
    assert torch.autograd.grad(model(x).sum(), x)[0].any()


def test_the_progress_bar(capsys: pytest.CaptureFixture[str]) -> None:
    for progress in (False, True):
        sparsify(mlp(), calibration=[torch.randn(4, 16)], progress=progress)
        assert ("100%" in capsys.readouterr().err) == progress


@pytest.mark.parametrize("format", FORMATS)
def test_any_model_is_saved_and_loaded(tmp_path: Path, format: str) -> None:
    def make() -> Any:
        model: Any = nn.Sequential(nn.Embedding(9, 16), mlp(), nn.BatchNorm1d(8), nn.Linear(8, 16), nn.Linear(16, 9))
        model[4].weight = model[0].weight
        return model.eval()

    model, path, x = make(), tmp_path / "a.safetensors", torch.arange(9)
    sparsify(model, method="magnitude", **FORMATS[format])
    save_model(model, path)
    with torch.device("meta"):
        empty = make()
    for other in (make(), empty, empty):
        load_model(other, path)
        assert sparse_names(other) == ["1.0", "1.2", "3"]
        assert other[4].weight is other[0].weight
        assert torch.equal(other(x), model(x))
    with pytest.raises(ValueError, match="does not fit the model"):
        load_model(mlp(), path)


def test_the_perplexity_of_a_real_model(test_data: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.syspath_prepend(CHECKOUT / "clients/python/benchmarks")
    script = runpy.run_path(str(CHECKOUT / "clients/python/benchmarks/perplexity.py"))
    score = script["Scorer"](str(test_data / "models/stories260K"))
    found = {method: score({"format": "2:4"}, method) for method in ("sparsegpt", "wanda", "magnitude")}
    assert score.dense < found["sparsegpt"] <= 35 < found["wanda"] <= 70 < found["magnitude"]
    assert found["sparsegpt"] < score({"format": "2:4", "bits": 4}, "sparsegpt") <= 40


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (nn.utils.weight_norm, "weight_g"),
        (nn.utils.spectral_norm, "weight_u"),
        (lambda layer: layer.register_buffer("scale", torch.ones(1)), "scale"),
        (lambda layer: setattr(layer, "forward", lambda x: 2 * x @ layer.weight.T), "forward pass of its own"),
    ],
)
def test_a_layer_that_would_lose_something_stays_exact(change: Any, reason: str) -> None:
    model, x = mlp().eval(), torch.randn(3, 16)
    change(model[0])
    expected = model[0](x)
    assert reason in sparsify(model, method="magnitude")["0"].result
    assert torch.equal(model[0](x), expected)


def test_backward_hooks_and_attributes_move_to_the_sparse_layer() -> None:
    model, seen = mlp(), []
    model[2].label = "last"
    model[2].register_full_backward_hook(lambda layer, *_: seen.append(layer.label))
    sparsify(model, method="magnitude")
    model(torch.randn(3, 16)).sum().backward()
    assert seen == ["last"]


def test_a_shared_layer_is_excluded_by_any_of_its_names() -> None:
    shared = nn.Linear(8, 8)
    model = nn.ModuleDict({"first": shared, "second": shared, "second_other": nn.Linear(8, 8)})
    sparsify(model, method="magnitude", exclude="*second")
    assert sparse_names(model) == ["second_other"]


def test_a_second_call_finishes_masks_and_gated_mlps() -> None:
    model = nn.ModuleDict({name: nn.Linear(8, 8) for name in ("up", "down", "gate")})
    masks = {name: strip_pruned(torch.randn(8, 8)) for name in ("up", "down")}
    sparsify(model, masks={"up": masks["up"]})
    sparsify(model, masks=masks)
    sparsify(model, method="magnitude")
    assert sparse_names(model) == ["up", "down", "gate"]


def test_a_model_that_writes_to_its_input_leaves_the_batches_alone() -> None:
    batch = -torch.ones(4, 16)
    sparsify(nn.Sequential(nn.LeakyReLU(inplace=True), *mlp()), calibration=[batch])
    assert torch.equal(batch, -torch.ones(4, 16))


def test_padding_does_not_count_where_a_model_flattens_the_batch() -> None:
    dense, tokens = make_model("opt"), make_batch("opt")["input_ids"]
    padded = {"input_ids": tokens, "attention_mask": (torch.arange(16) < 9).long().expand(4, 16)}
    errors = [
        [layer.error for layer in sparsify(copy.deepcopy(dense), calibration=[batch], method="wanda").values()]
        for batch in (padded, tokens[:, :9])
    ]
    assert_close(errors[0], errors[1])


@torch.no_grad()
def test_torchs_own_encoder_with_padding() -> None:
    dense = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 30, batch_first=True), 2).eval()
    model, padding = copy.deepcopy(dense), torch.arange(5) >= torch.tensor([[3], [5]])
    batch = {"src": torch.randn(2, 5, 16), "src_key_padding_mask": padding}
    sparsify(model, calibration=[batch], exclude="layers.0.*")  # a dense first layer makes the batch a nested tensor
    assert len(sparse_names(model)) == 2
    assert_close(model(**batch), twin_of(model, dense)(**batch))


def test_loading_into_a_masked_and_frozen_model(tmp_path: Path) -> None:
    model, other, x = mlp(), mlp().requires_grad_(False), torch.randn(3, 16)
    sparsify(model, method="magnitude")
    save_model(model, tmp_path / "model.safetensors")
    prune.l1_unstructured(other[0], "weight", 0.5)
    nn.utils.parametrizations.weight_norm(other[2])
    load_model(other, tmp_path / "model.safetensors")
    assert torch.equal(other(x), model(x))
    assert not other(x).requires_grad
