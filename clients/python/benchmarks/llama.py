"""Times the whole forward pass of a model shaped like Llama 3 8B on a GPU, dense and 2:4, and compares their logits.

The weights are random. The dense model is the sparse one's twin: it is checked with the pruned weights, and timed with
the unpruned ones too, since a GPU multiplies zeros with less power. The faster of its two times counts.
"""

import argparse
import copy
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM, LlamaConfig

import lacuna.torch

ROUNDS = 15
Step = Callable[[], torch.Tensor]


def make_models(layers: int) -> dict[str, Any]:
    # During a capture transformers gives "sdpa" a whole mask, which rules out flash attention. Another name gets none.
    AttentionInterface.register("causal_sdpa", AttentionInterface()["sdpa"])
    config = LlamaConfig(
        attn_implementation="causal_sdpa",
        vocab_size=128256,
        hidden_size=4096,
        intermediate_size=14336,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        max_position_embeddings=8192,
    )
    with torch.device("cuda"):
        dense = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
    sparse, twin = copy.deepcopy(dense), copy.deepcopy(dense)
    lacuna.torch.sparsify(sparse, "2:4", method="magnitude", progress=False)
    for name, layer in sparse.named_modules():
        if isinstance(layer, lacuna.torch.SparseLinear):
            twin.get_submodule(name).weight.copy_(layer.weight.to_dense())
    return {"dense": dense, "twin": twin, "sparse": sparse}


def forward(model: Any, tokens: torch.Tensor) -> Step:
    """As generate calls the model: with logits for the last position alone."""
    return lambda: model(tokens, use_cache=False, logits_to_keep=1).logits


def captured(step: Step) -> Step:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = step()

    def replay() -> torch.Tensor:
        graph.replay()
        return logits

    return replay


def milliseconds(step: Step, repeats: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats * 1e3


def distance(logits: torch.Tensor, exact: torch.Tensor) -> float:
    return float((logits.float() - exact).norm() / exact.norm())


def measure(models: dict[str, Any], exact_model: Any, shape: tuple[int, int], in_graph: bool) -> bool:
    """Prints one row, and tells whether the sparse model's logits are right."""
    tokens = torch.randint(128256, shape, device="cuda")
    steps = {name: forward(model, tokens) for name, model in models.items()}
    for step in steps.values():
        milliseconds(step, 3)
    if in_graph:
        steps = {name: captured(step) for name, step in steps.items()}
    repeats = 2 if tokens.numel() > 256 else 10
    rounds = [{name: milliseconds(step, repeats) for name, step in steps.items()} for _ in range(ROUNDS)]
    times = {name: statistics.median(each[name] for each in rounds) for name in steps}
    dense = min(("dense", "twin"), key=times.__getitem__)
    low, _, high = statistics.quantiles([each[dense] / each["sparse"] for each in rounds], n=4)

    tokens.random_(128256)  # so that a graph which has computed nothing is found out
    exact = forward(exact_model, tokens)()
    error, twins_error = distance(steps["sparse"](), exact), distance(steps["twin"](), exact)
    print(
        f"{'graph' if in_graph else 'eager'}  {shape[0]:>2} x {shape[1]:<5}{times['dense']:9.3f}{times['twin']:9.3f}"
        f"{times['sparse']:9.3f}{times[dense] / times['sparse']:8.2f}x ({low:.2f}-{high:.2f})"
        f"{error:9.4f}{twins_error:9.4f}"
    )
    return error <= 1.5 * twins_error


@torch.no_grad()
def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=8)
    torch.manual_seed(0)
    models = make_models(parser.parse_args().layers)
    exact_model = copy.deepcopy(models["twin"]).float()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}. Medians in ms; errors against f32")
    print("mode   tokens        dense     twin   sparse  speed-up (quartiles)    error   twin's")
    cases = [((1, 1), True), ((16, 1), True), ((1, 16), True), ((1, 2048), True), ((1, 1), False)]
    verdicts = [measure(models, exact_model, shape, in_graph) for shape, in_graph in cases]
    print(
        "Verified" if all(verdicts) else "WRONG: the sparse model is further from the exact logits than bf16 explains"
    )
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
