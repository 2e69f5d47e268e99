"""Prints a causal language model's perplexity on text that it has sampled itself, dense and in each sparse form.

64 sequences of 256 tokens calibrate, and 64 others score.
"""

import argparse
import copy
from typing import Any

import torch
from transformers import AutoModelForCausalLM

import lacuna.torch
from common import FORMS, HELP

SEQUENCES = 64
LENGTH = 256
METHODS = ("sparsegpt", "wanda", "magnitude")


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


class Scorer:
    @torch.no_grad()
    def __init__(self, folder: str, seed: int = 0, dtype: str = "float32") -> None:
        torch.manual_seed(seed)
        self._model = AutoModelForCausalLM.from_pretrained(folder)
        self._calibration, self._scored = sample(self._model, 2 * SEQUENCES).split(SEQUENCES)
        self.dense = perplexity(self._model.to(getattr(torch, dtype)), self._scored)

    @torch.no_grad()
    def __call__(self, form: dict[str, Any], method: Any) -> float:
        model = copy.deepcopy(self._model)
        batches = None if method == "magnitude" else self._calibration.split(8)
        lacuna.torch.sparsify(model, calibration=batches, method=method, progress=False, **form)
        return perplexity(model, self._scored)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a model for from_pretrained")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS, metavar="FORM", help=HELP)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--dtype", choices=("bfloat16", "float16", "float32"), default="bfloat16")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    score = Scorer(options.folder, options.seed, options.dtype)
    print(f"{'dense':10}{score.dense:11.2f}\n{'':10}" + "".join(f"{method:>11}" for method in options.methods))
    for form in options.forms:
        print(f"{form:10}" + "".join(f"{score(FORMS[form], each):11.2f}" for each in options.methods), flush=True)


if __name__ == "__main__":
    main()
