"""Prints a causal language model's perplexity on text that it has sampled itself, dense and pruned by each method.

64 sequences of 256 tokens calibrate, and 64 others score.
"""

import argparse
import copy
from typing import Any

import torch
from transformers import AutoModelForCausalLM

import lacuna.torch

SEQUENCES = 64
LENGTH = 256


def sample(model: Any, count: int) -> torch.Tensor:
    tokens = torch.full((count, 1), model.config.bos_token_id, device=model.device)
    cache = None
    while tokens.shape[1] < LENGTH:
        output = model(tokens[:, -1:], past_key_values=cache, use_cache=True)
        cache = output.past_key_values
        tokens = torch.cat([tokens, torch.multinomial(output.logits[:, -1].float().softmax(-1), 1)], 1)
    return tokens


def perplexity(model: Any, tokens: torch.Tensor) -> float:
    return float(torch.stack([model(batch, labels=batch).loss for batch in tokens.split(8)]).mean().exp())


@torch.no_grad()
def perplexities(folder: str, seed: int = 0, **pattern: Any) -> dict[str, float]:
    torch.manual_seed(seed)
    dense = AutoModelForCausalLM.from_pretrained(folder)
    calibration, scored = sample(dense, 2 * SEQUENCES).split(SEQUENCES)
    results = {"dense": perplexity(dense, scored)}
    for method in ("magnitude", "wanda", "sparsegpt"):
        model = copy.deepcopy(dense)
        batches = None if method == "magnitude" else calibration.split(8)
        lacuna.torch.sparsify(model, calibration=batches, method=method, progress=False, **pattern)
        results[method] = perplexity(model, scored)
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a model for from_pretrained")
    parser.add_argument("--format", default="2:4")
    parser.add_argument("--sparsity", type=float)
    parser.add_argument("--seed", type=int, default=0)
    for name, value in perplexities(**vars(parser.parse_args())).items():
        print(f"{name:10}{value:8.2f}")
