"""save_pretrained and from_pretrained."""

import copy
import json
import subprocess
from pathlib import Path
from typing import Any

import pytest
import torch
import transformers

import lacuna
from lacuna import _library
from lacuna.torch import sparsify
from support import (
    FORMATS,
    MODELS,
    assert_close,
    make_batch,
    make_model,
    run_python,
    sparse_names,
    strip_pruned,
    twin_of,
)

LAYERS = {"llama": 14, "gpt2": 8, "bert": 12, "mixtral": 8, "vit": 12}


def load(model: Any, folder: Path, **options: Any) -> Any:
    loaded, info = type(model).from_pretrained(folder, output_loading_info=True, **options)
    assert not any(info.values())
    return loaded


def convert(converter: Path, *arguments: object) -> None:
    subprocess.run([converter, *map(str, arguments)], check=True)


def edit_config(folder: Path, **changes: Any) -> None:
    path = folder / "config.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("format", FORMATS)
@torch.no_grad()
def test_logits_are_the_pruned_twins_before_and_after_saving(
    tmp_path: Path, device: str, kind: str, format: str
) -> None:
    dense, batch = make_model(kind).to(device), make_batch(kind, device)
    model = copy.deepcopy(dense)
    sparsify(model, calibration=[make_batch(kind), make_batch(kind)], **FORMATS[format])
    assert len(sparse_names(model)) == LAYERS[kind]
    expected = twin_of(model, dense)(**batch).logits
    assert_close(model(**batch).logits, expected, 1e-3)

    model.save_pretrained(tmp_path / "first", max_shard_size="20KB")
    loaded = load(model, tmp_path / "first", device_map=device)
    assert sparse_names(loaded) == sparse_names(model)
    assert_close(loaded(**batch).logits, expected, 1e-3)
    copy.deepcopy(loaded).save_pretrained(tmp_path / "second")
    assert_close(load(model, tmp_path / "second").state_dict(), model.cpu().state_dict(), 0)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.filterwarnings("ignore:.*become dense")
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
        ({"intermediate_size": 44, "quantization_config": {"quant_method": "fp8"}}, "both sparse and quantised"),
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
