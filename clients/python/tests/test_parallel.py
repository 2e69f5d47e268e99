"""Tensor parallelism, in two processes on gloo."""

import copy
import datetime
import functools
import os
from pathlib import Path
from typing import Any

import pytest
import torch
import torch.distributed as dist
import transformers
from torch import nn
from torch.distributed.device_mesh import init_device_mesh

import lacuna
from lacuna.torch import ParallelSparseLinear, SparseExperts, load_model, save_model, sparsify
from support import FORMATS, FORMS, assert_close, make_batch, make_model


def mlp(width: int) -> Any:
    return nn.Sequential(nn.Linear(16, width), nn.GELU(), nn.Linear(width, 10))


def check_layers(rank: int, path: Path, format: str, width: int) -> None:
    whole = mlp(width)
    sparsify(whole, method="magnitude", progress=False, **(FORMATS | FORMS)[format])
    if rank == 0:
        save_model(whole, path)
    dist.barrier()
    with torch.device("meta"):
        loaded = mlp(width)
    load_model(loaded, path, split={"0": "rows", "2": "columns"})
    split = copy.deepcopy(whole)
    split[0], split[2] = (
        ParallelSparseLinear.from_layer(whole[0], "rows"),
        ParallelSparseLinear.from_layer(whole[2], "columns"),
    )

    x = torch.randn(2, 3, 16, requires_grad=True)
    expected = torch.autograd.grad(whole(x).square().sum(), (x, whole[0].bias, whole[2].bias))
    for model in (loaded, split):
        assert_close(model[0](x), whole[0](x).chunk(2, -1)[rank])
        assert_close(model(x), whole(x))
        found = torch.autograd.grad(model(x).square().sum(), (x, model[0].bias, model[2].bias))
        assert_close(found, (expected[0], expected[1].chunk(2)[rank], expected[2]))
    with pytest.raises(ValueError, match="only this rank's part"):
        save_model(loaded, path)


def check_transformers(rank: int, folder: Path) -> None:
    whole, batch = make_model("llama", attention_bias=True, mlp_bias=True), make_batch("llama")
    sparsify(whole, method="magnitude", progress=False, exclude="*.1.mlp.up_proj")
    whole.save_pretrained(folder)
    dist.barrier()
    shapes, load = {}, lacuna.File.load

    def record(file: lacuna.File, name: str, **options: Any) -> Any:
        matrix = load(file, name, **options)
        shapes[name] = matrix.shape
        return matrix

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lacuna.File, "load", record)
        model = transformers.AutoModelForCausalLM.from_pretrained(
            folder, distributed_config={"tp_size": 2}, device_mesh=init_device_mesh("cpu", (2,))
        )
    assert shapes["model.layers.0.self_attn.q_proj.weight"] == (16, 32)
    assert shapes["model.layers.0.mlp.down_proj.weight"] == (32, [24, 28][rank])  # 22 each, and a margin
    with torch.no_grad():
        assert_close(model(**batch).logits, whole(**batch).logits)
    for each in (model, whole):
        each(**batch).logits.square().mean().backward()
    assert_close(model.model.embed_tokens.weight.grad, whole.model.embed_tokens.weight.grad)


def check_experts(rank: int, folder: Path, kind: str, form: str) -> None:
    whole, batch = make_model(kind, intermediate_size=80), make_batch(kind)
    sparsify(whole, method="magnitude", progress=False, **FORMS[form])
    whole.save_pretrained(folder)
    dist.barrier()
    load = functools.partial(type(whole).from_pretrained, folder, device_mesh=init_device_mesh("cpu", (2,)))
    model = load(distributed_config={"tp_size": 2})
    assert next(each for each in model.modules() if isinstance(each, SparseExperts)).down_proj.layout.cols < 80
    with torch.no_grad():
        assert_close(model(**batch).logits, whole(**batch).logits)
    if kind == "mixtral":  # Llama 4 adds in place to a split layer's output, which autograd forbids
        for each in (model, whole):
            each(**batch).logits.square().mean().backward()
        for name in ("model.embed_tokens.weight", "model.layers.0.mlp.gate.weight"):
            assert_close(model.get_parameter(name).grad, whole.get_parameter(name).grad)
    with pytest.raises(ValueError, match="but sparse experts need"):
        load(distributed_config={"tp_size": 2, "enable_expert_parallel": True})


def run_rank(rank: int, folder: Path) -> None:
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")
    timeout = datetime.timedelta(minutes=2)
    dist.init_process_group("gloo", f"file://{folder}/meeting", timeout, world_size=2, rank=rank)
    torch.manual_seed(0)
    for index, format in enumerate(FORMATS | FORMS):
        for width in (64, 77):
            check_layers(rank, folder / f"{index}-{width}.safetensors", format, width)
    check_transformers(rank, folder / "llama")
    for kind, form in (("mixtral", "int4"), ("llama4", "bitmap")):
        check_experts(rank, folder / kind, kind, form)
    dist.destroy_process_group()


def test_two_ranks_give_the_results_of_one(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    torch.multiprocessing.spawn(run_rank, (tmp_path,), nprocs=2)  # type: ignore[attr-defined]
