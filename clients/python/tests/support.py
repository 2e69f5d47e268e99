"""References that share no code with the package, and small random models."""

import copy
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from lacuna.torch import SparseLinear, SparseWeight

CHECKOUT = Path(__file__).resolve().parents[3]

# The arguments that prune to each format.
FORMATS: dict[str, dict[str, Any]] = {
    "2:4": {"format": "2:4"},
    "csr": {"format": "csr", "sparsity": 0.5},
    "blocked-ell": {"format": "blocked-ell", "sparsity": 0.5, "block_size": 4},
}
# And to each compact form.
FORMS: dict[str, dict[str, Any]] = {
    "int4": {"format": "2:4", "bits": 4, "group_size": 32},
    "fp8": {"format": "2:4", "bits": "fp8"},
    "bitmap": {"format": "50%"},
    "bitmap-int8": {"format": "6:8", "bits": 8, "group_size": 32, "zero_points": True},
}

_SIZES = {"hidden_size": 32, "intermediate_size": 44, "num_hidden_layers": 2, "num_attention_heads": 4}
_DECODER = {**_SIZES, "vocab_size": 50, "num_key_value_heads": 2}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "llama": ("LlamaForCausalLM", _DECODER),
    "gpt2": ("GPT2LMHeadModel", {"n_embd": 32, "n_layer": 2, "n_head": 4, "vocab_size": 50}),
    "bert": ("BertForSequenceClassification", {**_SIZES, "vocab_size": 50}),
    "mixtral": ("MixtralForCausalLM", {**_DECODER, "intermediate_size": 48, "num_local_experts": 4}),
    "gpt-oss": ("GptOssForCausalLM", {**_DECODER, "head_dim": 8, "num_local_experts": 4, "num_experts_per_tok": 2}),
    "llama4": (
        "Llama4ForCausalLM",
        {**_DECODER, "head_dim": 8, "intermediate_size_mlp": 44, "num_local_experts": 4},
    ),
    "vit": ("ViTForImageClassification", {**_SIZES, "image_size": 8, "patch_size": 4}),
    "nomic": ("NomicBertModel", {**_SIZES, "vocab_size": 50}),
    "opt": ("OPTModel", {**_SIZES, "vocab_size": 50, "ffn_dim": 44, "word_embed_proj_dim": 32}),
    "t5": ("T5EncoderModel", {"d_model": 32, "d_ff": 44, "d_kv": 8, "num_layers": 2, "num_heads": 4, "vocab_size": 50}),
}


def make_model(kind: str, **changes: Any) -> Any:
    name, sizes = MODELS[kind]
    model_class = getattr(transformers, name)
    model = model_class(model_class.config_class(**{**sizes, "initializer_range": 0.2, **changes})).eval()
    for key, parameter in model.named_parameters():
        if key.endswith("bias"):
            nn.init.normal_(parameter, std=0.2)
    return model


def make_batch(kind: str, device: str = "cpu") -> dict[str, Tensor]:
    if kind == "vit":
        return {"pixel_values": torch.randn(8, 3, 8, 8, device=device)}
    return {"input_ids": torch.randint(50, (4, 16), device=device)}


def strip_pruned(weight: Tensor) -> Tensor:
    groups: Tensor = nn.functional.pad(weight, (0, -weight.shape[-1] % 4)).unflatten(-1, (-1, 4))
    smallest = groups.abs().argsort(dim=-1, descending=True, stable=True)[..., 2:]
    return groups.scatter(-1, smallest, 0).flatten(-2)[..., : weight.shape[-1]]


def sparse_names(model: nn.Module) -> list[str]:
    return [name for name, module in model.named_modules() if isinstance(module, SparseLinear)]


def twin_of(sparse: nn.Module, dense: Any) -> Any:
    """A copy of the dense model with the sparse one's weights."""
    twin = copy.deepcopy(dense)
    for name, weight in sparse.named_modules():
        if isinstance(weight, SparseWeight):
            twin.get_parameter(name).data.copy_(weight.to_dense())
    return twin


def correlated(tokens: int, features: int) -> Tensor:
    return torch.randn(tokens, features) @ torch.randn(features, features) * torch.rand(features)


def operators_in(run: Callable[[], object]) -> Counter[str]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        run()
    return Counter(event.name for event in profile.events())


def assert_close(actual: Any, expected: Any, tolerance: float = 1e-4) -> None:
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


def assert_same_gradients(actual: Tensor, expected: Tensor, *inputs: Tensor, tolerance: float = 1e-4) -> None:
    """The results themselves too."""
    assert_close(actual, expected, tolerance)
    weights = torch.randn_like(expected)
    ours, theirs = (torch.autograd.grad(each, inputs, weights, retain_graph=True) for each in (actual, expected))
    assert_close(ours, theirs, tolerance)


def run_python(code: str, *arguments: object, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options)
