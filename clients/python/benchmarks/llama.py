"""Times the whole forward pass of a model shaped like Llama 3 8B on a GPU, dense and sparse, and compares their logits.

The weights are random. The dense model is the sparse one's twin: it is checked with the pruned weights, and timed with
the unpruned ones too, since a GPU multiplies zeros with less power. The faster of its two times counts.
"""

import argparse
import copy
import sys
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM, LlamaConfig

import lacuna.torch
from common import FORMS, HELP, Step, Times, captured, conclude, describe, report

# The shape of the tokens, and whether a graph replays the pass.
CASES = [((1, 1), True), ((16, 1), True), ((1, 16), True), ((1, 2048), True), ((1, 1), False)]


def make_dense(options: argparse.Namespace) -> Any:
    # During a capture transformers gives "sdpa" a whole mask, which rules out flash attention. Another name gets none.
    AttentionInterface.register("causal_sdpa", AttentionInterface()["sdpa"])
    config = LlamaConfig(
        attn_implementation="causal_sdpa",
        vocab_size=128256 // options.shrink**2,
        hidden_size=4096 // options.shrink,
        intermediate_size=14336 // options.shrink,
        num_hidden_layers=options.layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        max_position_embeddings=8192,
    )
    with torch.device(options.device):
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def make_models(dense: Any, form: str, is_fused: bool) -> dict[str, Any]:
    sparse, twin = copy.deepcopy(dense), copy.deepcopy(dense)
    lacuna.torch.sparsify(sparse, method="magnitude", progress=False, **FORMS[form])
    for name, module in sparse.named_modules():
        if isinstance(module, lacuna.torch.SparseLinear):
            twin.get_submodule(name).weight.copy_(module.weight.to_dense())
        elif name.endswith("act_fn") and not is_fused:
            module.register_forward_hook(lambda *_: None)  # a module that has a hook is always called
    return {"dense": dense, "twin": twin, "sparse": sparse}


def forward(model: Any, tokens: torch.Tensor) -> Step:
    """As generate calls the model: with logits for the last position alone."""
    return lambda: model(tokens, use_cache=False, logits_to_keep=1).logits


def measure(models: dict[str, Any], exact_model: Any, shape: tuple[int, int], in_graph: bool, rounds: int) -> bool:
    """Prints one row, and tells whether the sparse model's logits are right."""
    device, vocabulary = exact_model.device.type, exact_model.config.vocab_size
    tokens = torch.randint(vocabulary, shape, device=device)
    steps = {name: forward(model, tokens) for name, model in models.items()}
    if in_graph:
        steps = {name: captured(step, device) for name, step in steps.items()}
    times = Times(steps, rounds, 2 if tokens.numel() > 256 else 10, device)

    tokens.random_(vocabulary)  # so that a graph which has computed nothing is found out
    label = f"{'graph' if in_graph else 'eager'}  {shape[0]:>2} x {shape[1]:<5}"
    return report(label, steps, times, 1e-3, forward(exact_model, tokens)())


@torch.no_grad()
def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["2:4", "2:4-int4"], metavar="FORM", help=HELP)
    parser.add_argument("--layers", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--unfused", action="store_true", help="leaves SwiGLU to PyTorch's own kernels")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes, to try this script on the CPU")
    options = parser.parse_args(arguments)
    torch.manual_seed(0)
    dense, verdicts = make_dense(options), []
    print(f"{describe(options.device)}. Medians in ms; errors against f32")
    for form in options.forms:
        models = make_models(dense, form, not options.unfused)
        exact_model = copy.deepcopy(models["twin"]).float()
        print(f"{form}\nmode   tokens        dense     twin   sparse  speed-up (quartiles)    error   twin's")
        for (sequences, length), in_graph in CASES:
            shape = sequences, max(1, length // options.shrink)
            verdicts.append(measure(models, exact_model, shape, in_graph, options.rounds))
        del models, exact_model
    return conclude(verdicts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
