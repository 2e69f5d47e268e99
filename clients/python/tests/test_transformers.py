"""save_pretrained and from_pretrained."""

import copy
import itertools
import json
import subprocess
from pathlib import Path
from typing import Any

import pytest
import torch
import transformers

import lacuna
from lacuna import _library
from lacuna.torch import SparseExperts, sparsify, unfreeze
from lacuna.torch._stored import GatheredWeight
from support import (
    FORMATS,
    FORMS,
    assert_close,
    make_batch,
    make_model,
    run_python,
    sparse_names,
    strip_pruned,
    twin_of,
)

LAYERS = {"llama": 14, "gpt2": 8, "bert": 12, "mixtral": 8, "vit": 12}
CASES = [
    *itertools.product(LAYERS, FORMATS),
    *itertools.product(["llama", "mixtral"], FORMS),
    ("gpt2", "int4"),
    ("gpt-oss", "bitmap-int8"),
    ("llama4", "int4"),
]


def load(model: Any, folder: Path, **options: Any) -> Any:
    loaded, info = type(model).from_pretrained(folder, output_loading_info=True, **options)
    assert not any(info.values())
    return loaded


def convert(converter: Path, *arguments: object) -> None:
    subprocess.run([converter, *map(str, arguments)], check=True)


def edit_config(folder: Path, **changes: Any) -> None:
    path = folder / "config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


@pytest.mark.parametrize(("kind", "format"), CASES)
@pytest.mark.filterwarnings("error:.*become dense")
@torch.no_grad()
def test_logits_are_the_pruned_twins_before_and_after_saving(
    tmp_path: Path, device: str, kind: str, format: str
) -> None:
    dense, batch = make_model(kind).to(device), make_batch(kind, device)
    model = copy.deepcopy(dense)
    sparsify(model, calibration=[make_batch(kind), make_batch(kind)], **(FORMATS | FORMS)[format])
    assert len(sparse_names(model)) == {**LAYERS, "gpt-oss": 8, "llama4": 14}[kind]
    has_experts = kind in ("mixtral", "gpt-oss", "llama4") and format not in ("csr", "blocked-ell")
    assert any(isinstance(each, SparseExperts) for each in model.modules()) == has_experts
    expected = twin_of(model, dense)(**batch).logits
    assert_close(model(**batch).logits, expected, 1e-3)

    model.save_pretrained(tmp_path / "first", max_shard_size="20KB")
    loaded = load(model, tmp_path / "first", device_map=device)
    assert sparse_names(loaded) == sparse_names(model)
    assert_close(loaded(**batch).logits, expected, 1e-3)
    copy.deepcopy(loaded).save_pretrained(tmp_path / "second")
    assert_close(load(model, tmp_path / "second").state_dict(), model.cpu().state_dict(), 0)


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.filterwarnings("error:.*become dense")
@torch.no_grad()
def test_folders_pass_to_and_from_the_converter(tmp_path: Path, converter: Path, kind: str) -> None:
    dense, batch = make_model(kind), make_batch(kind)
    dense.save_pretrained(tmp_path / "dense", max_shard_size="40KB")
    convert(converter, tmp_path / "dense", tmp_path / "sparse", "--to", "2:4")
    convert(converter, tmp_path / "sparse", tmp_path / "twin", "--to", "dense")
    model, expected = load(dense, tmp_path / "sparse"), load(dense, tmp_path / "twin")(**batch).logits
    assert len(sparse_names(model)) == LAYERS[kind]
    assert_close(model(**batch).logits, expected)
    assert {each.dtype for each in load(dense, tmp_path / "sparse", dtype=torch.bfloat16).state_dict().values()} == {
        torch.bfloat16,
        torch.uint8,
    }

    model.save_pretrained(tmp_path / "ours", max_shard_size="20KB")
    convert(converter, tmp_path / "ours", tmp_path / "expanded", "--to", "dense")
    assert_close(load(dense, tmp_path / "expanded")(**batch).logits, expected)


def test_what_no_sparse_layer_holds_is_expanded_with_a_warning(tmp_path: Path, converter: Path) -> None:
    dense, name = make_model("vit", num_channels=4), "vit.embeddings.patch_embeddings.projection.weight"
    dense.save_pretrained(tmp_path / "dense")
    convert(converter, tmp_path / "dense", tmp_path / "sparse", "--to", "2:4", "--include", name)
    with pytest.warns(UserWarning, match="1 sparse tensors.*become dense"):
        model = load(dense, tmp_path / "sparse")
    assert torch.equal(model.get_parameter(name), strip_pruned(dense.get_parameter(name).movedim(1, 3)).movedim(3, 1))


@pytest.fixture
def saved(tmp_path: Path) -> Any:
    model = make_model("llama")
    sparsify(model.model, method="magnitude")  # a part, which has no way to tell the whole
    model.save_pretrained(tmp_path)
    return model


def test_the_weights_never_become_dense(tmp_path: Path, saved: Any, monkeypatch: pytest.MonkeyPatch) -> None:
    calls: set[str] = set()
    function = _library.function
    monkeypatch.setattr(_library, "function", lambda name: (calls.add(name), function(name))[1])  # type: ignore[func-returns-value]
    with torch.profiler.profile(record_shapes=True, profile_memory=True) as profile:
        transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    sizes = {event.cpu_memory_usage for event in profile.events()}
    assert saved.model.layers[0].mlp.up_proj.weight.values.nbytes in sizes
    assert 44 * 32 * 4 not in sizes
    assert {name for name in calls if "load" in name or "dense" in name} == {"load_2_4"}


def test_loading_fails_without_the_import(tmp_path: Path, saved: Any) -> None:
    assert json.loads((tmp_path / "config.json").read_text())["quantization_config"] == {"quant_method": "lacuna"}
    result = run_python(
        "import sys, transformers; transformers.LlamaForCausalLM.from_pretrained(sys.argv[1])", tmp_path
    )
    assert result.returncode != 0
    assert "ignore_mismatched_sizes" in result.stderr


def test_a_loaded_model_generates_compiles_and_trains(tmp_path: Path, device: str, saved: Any) -> None:
    torch.compiler.reset()
    model, tokens = load(saved, tmp_path).to(device), make_batch("llama", device)["input_ids"]
    twin = twin_of(model, make_model("llama").to(device))
    twin.load_state_dict(dict(model.named_parameters()), strict=False)
    options = {"max_new_tokens": 4, "do_sample": False}
    assert torch.equal(model.generate(tokens, **options), twin.generate(tokens, **options))
    for each in (torch.compile(model, fullgraph=True, backend="aot_eager"), twin):
        each(tokens, labels=tokens, use_cache=False).loss.backward()
    assert_close(model.model.embed_tokens.weight.grad, twin.model.embed_tokens.weight.grad)
    assert model.half()(tokens).logits.dtype == torch.float16


def test_a_base_model_loads_from_the_folder_of_one_with_a_head(tmp_path: Path, saved: Any) -> None:
    base = transformers.AutoModel.from_pretrained(tmp_path)
    assert_close(base.state_dict(), saved.model.state_dict(), 0)


def test_a_config_that_does_not_fit_is_refused(tmp_path: Path, saved: Any) -> None:
    for changes, message in (
        ({"vocab_size": 60}, r"embed_tokens.weight has the shape \(50, 32\)"),
        ({"vocab_size": 50, "intermediate_size": 48}, r"gate_proj.weight has the shape \(44, 32\)"),
        ({"intermediate_size": 44, "quantization_config": {"quant_method": "fp8"}}, "another library's quantisation"),
    ):
        edit_config(tmp_path, **changes)
        with pytest.raises(ValueError, match=message):
            load(saved, tmp_path)
    edit_config(tmp_path, quantization_config={"quant_method": "compressed-tensors", "sparsity_config": {}})
    assert len(sparse_names(transformers.AutoModelForCausalLM.from_pretrained(tmp_path))) == 14


def test_bad_positions_are_refused(tmp_path: Path, saved: Any) -> None:
    saved.model.layers[0].mlp.up_proj.weight.positions.zero_()
    saved.save_pretrained(tmp_path)
    with pytest.raises(lacuna.FileError, match=r"up_proj.*do not ascend"):
        load(saved, tmp_path)


def test_a_dense_model_is_left_alone(tmp_path: Path, saved: Any) -> None:
    dense = type(saved)(saved.config)
    dense.save_pretrained(tmp_path)
    assert "lacuna" not in (tmp_path / "config.json").read_text()
    assert not hasattr(load(dense, tmp_path), "hf_quantizer")


@pytest.mark.parametrize(("first", "second"), [("1GB", "20KB"), ("20KB", "1GB")])
def test_saving_over_a_folder_leaves_only_the_new_model(tmp_path: Path, first: str, second: str) -> None:
    dense = make_model("llama")
    dense.save_pretrained(tmp_path / "used", max_shard_size=first)
    model = load(dense, tmp_path / "used")
    sparsify(model, method="magnitude")
    for folder in ("used", "new"):
        model.save_pretrained(tmp_path / folder, max_shard_size=second)
    assert {each.name for each in (tmp_path / "used").iterdir()} == {each.name for each in (tmp_path / "new").iterdir()}
    assert_close(load(dense, tmp_path / "used").state_dict(), model.state_dict(), 0)


def test_a_given_state_dict_is_the_one_saved(tmp_path: Path, saved: Any) -> None:
    for model in (saved, load(saved, tmp_path)):
        state = {**model.state_dict(), "model.norm.weight": torch.randn(32)}
        model.save_pretrained(tmp_path / "other", state_dict=dict(state))
        assert_close(load(saved, tmp_path / "other").state_dict(), state, 0)


def sparse_and_twin(dense: Any, folder: Path, converter: Path, *arguments: object, **options: Any) -> tuple[Any, Any]:
    dense.save_pretrained(folder / "dense")
    convert(converter, folder / "dense", folder / "sparse", *(arguments or ("--to", "2:4")))
    convert(converter, folder / "sparse", folder / "twin", "--to", "dense")
    return load(dense, folder / "sparse", **options), load(dense, folder / "twin", **options)


@pytest.mark.parametrize("format", ["2:4", "csr --sparsity 0.5", "blocked-ell --sparsity 0.5 --block 5"])
@pytest.mark.filterwarnings("error:.*become dense")
def test_a_fused_tensor_is_split_into_sparse_layers(tmp_path: Path, converter: Path, format: str) -> None:
    dense, batch = make_model("nomic"), make_batch("nomic")
    model, twin = sparse_and_twin(dense, tmp_path, converter, "--to", *format.split())
    assert any("Wqkv" in name for name in lacuna.File(tmp_path / "sparse").tensors)
    assert len(sparse_names(model)) == 14
    model.save_pretrained(tmp_path / "again")
    for each in (model, load(dense, tmp_path / "again")):
        assert_close(each(**batch)[0], twin(**batch)[0])


@pytest.mark.parametrize("kind", ["mixtral", "llama4", "nomic"])
@pytest.mark.parametrize("form", ["2:4 --codes i4 --group-size 32 --zero-points", "bitmap --sparsity 0.5"])
@pytest.mark.filterwarnings("error:.*become dense")
@torch.no_grad()
def test_the_converters_compact_tensors_are_stacked_and_split(
    tmp_path: Path, converter: Path, kind: str, form: str
) -> None:
    dense, batch = make_model(kind), make_batch(kind)
    model, twin = sparse_and_twin(dense, tmp_path, converter, "--to", *form.split())
    assert sum(isinstance(each, SparseExperts) for each in model.modules()) == 2 * (kind != "nomic")
    assert_close(model(**batch)[0], twin(**batch)[0])
    narrow = load(dense, tmp_path / "sparse", dtype=torch.float16)
    assert_close(twin_of(narrow, twin.half()).state_dict(), twin.state_dict(), 0)


@pytest.mark.parametrize("format", FORMATS)
def test_any_rows_of_several_tensors_are_gathered(tmp_path: Path, format: str) -> None:
    block_size = FORMATS[format].get("block_size")
    parts = {name: strip_pruned(torch.randn(rows, 22)) for name, rows in (("a", 7), ("b", 10))}
    parts["b"][3] = 0
    path, order = tmp_path / "parts.safetensors", torch.randperm(17)
    lacuna.save(
        path, {n: lacuna.from_dense(w, FORMATS[format]["format"], block_size=block_size) for n, w in parts.items()}
    )
    with lacuna.File(path) as file:
        weight = GatheredWeight(file, [file.tensors[name] for name in parts], order)
        for rows, cols in ((slice(None), slice(None)), (slice(4, 6), slice(8, 22))):
            matrix = weight.read(rows, cols, dtype=torch.float32, device="cpu")
            assert matrix.format == format
            assert torch.equal(matrix.to_dense(), torch.cat(list(parts.values()))[order][rows, cols])


def test_layers_that_the_model_keeps_in_float32_stay_sparse(tmp_path: Path, converter: Path) -> None:
    model, twin = sparse_and_twin(make_model("t5"), tmp_path, converter, dtype=torch.float16)
    wide = [name for name in sparse_names(model) if model.get_submodule(name).weight.dtype == torch.float32]
    assert [name.rpartition(".")[2] for name in wide] == ["wo", "wo"]
    tokens = make_batch("t5")["input_ids"]
    assert_close(model(tokens)[0], twin(tokens)[0], 0.02)


@pytest.mark.filterwarnings("error:.*become dense")
def test_tied_layers_stay_sparse(tmp_path: Path, converter: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    ties = {"model.layers.1.mlp.up_proj.weight": "model.layers.0.mlp.up_proj.weight"}
    monkeypatch.setattr(transformers.LlamaForCausalLM, "_tied_weights_keys", ties)
    dense, batch = make_model("llama", tie_word_embeddings=True), make_batch("llama")
    model, twin = sparse_and_twin(dense, tmp_path, converter)
    assert not ties.keys() & lacuna.File(tmp_path / "sparse").tensors.keys()
    assert len(sparse_names(model)) == 14
    assert len(unfreeze(model)) == 12
    model.save_pretrained(tmp_path / "again")
    for each in (model, load(dense, tmp_path / "again")):
        assert_close(each(**batch).logits, twin(**batch).logits)
