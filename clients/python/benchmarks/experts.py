"""Times the grouped product of a mixture of experts on a GPU, in 2:4 and as PyTorch's dense one, both in bf16.

A graph holds one product for each of several copies of the weights, so that none is still in a cache when its turn
comes. Another kernel runs between the products, as in a model, and its own time is taken off. PyTorch is timed with the
unpruned weights and with the pruned twin's, and the faster counts.
"""

import argparse
import copy
import functools
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

import lacuna
from common import Step, Times, captured, conclude, describe, report

SHAPES = [(8, 14336, 4096), (64, 1408, 2048)]  # experts, outputs and inputs
ROTATED_BYTES = 2 << 30  # of the sparse weights that have tokens: eight times MI300X's last cache


def uneven_ends(experts: int, tokens: int) -> list[int]:
    """The experts are chosen by Zipf's law, in a random order."""
    generator = torch.Generator().manual_seed(0)
    odds = 1 / (1 + torch.randperm(experts, generator=generator))
    chosen = torch.multinomial(odds, tokens, replacement=True, generator=generator)
    return chosen.bincount(minlength=experts).cumsum(0).tolist()


def in_turn(product: Callable[[Any], Tensor], copies: Sequence[Any], spacer: Tensor) -> Step:
    def step() -> Tensor:
        for weights in copies:
            spacer.neg_()
            result = product(weights)
        return result

    return captured(step, spacer.device.type)


def measure(experts: int, rows: int, cols: int, options: argparse.Namespace) -> bool:
    """Prints one row, and tells whether the sparse product is right."""
    device, bounds = options.device, [0, *uneven_ends(experts, options.tokens)]
    groups = [(g, slice(start, end)) for g, (start, end) in enumerate(itertools.pairwise(bounds)) if start < end]
    new = functools.partial(torch.randn, dtype=torch.bfloat16, device=device)
    x, y, spacer, dense = new(options.tokens, cols), new(options.tokens, rows), new(1), new(experts, rows, cols)
    ends = torch.tensor(bounds[1:], dtype=torch.int32, device=device)
    sparse = lacuna.from_dense(dense, "2:4", prune="strip")
    twin = sparse.to_dense()
    count = options.copies or max(2, math.ceil(ROTATED_BYTES / (sparse.nbytes * len(groups) / experts)))

    def pytorchs(weights: Tensor) -> Tensor:
        return nn.functional.grouped_mm(x, weights.mT, offs=ends)

    def lacunas(weights: lacuna.SparseMatrix) -> Tensor:
        return lacuna.grouped(weights, x.T, ends, out=y.T).T

    cases: dict[str, Any] = {"dense": (pytorchs, dense), "twin": (pytorchs, twin), "sparse": (lacunas, sparse)}
    steps = {
        name: in_turn(product, [copy.deepcopy(weights) for _ in range(count)], spacer)
        for name, (product, weights) in cases.items()
    }
    times = Times(steps, options.rounds, 10, device, overhead=in_turn(lambda _: spacer, range(count), spacer))

    x.normal_()  # so that a graph which has computed nothing is found out
    exact = torch.cat([x[own].float() @ twin[g].float().T for g, own in groups])
    return report(f"{experts:3} of {rows:5} x {cols:<5}{len(groups):5}{count:7}", steps, times, count * 1e-6, exact)


@torch.no_grad()
def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=64, help="of all experts together")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--copies", type=int, help="of the weights; by default enough to pass every cache")
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divides the sizes, to try this script on the CPU")
    options = parser.parse_args(arguments)
    torch.manual_seed(0)
    print(f"{describe(options.device)}. Medians in µs for {options.tokens} tokens; errors against f32")
    print("experts              used copies    dense     twin   sparse  speed-up (quartiles)    error   twin's")
    return conclude([measure(n, rows // options.shrink, cols // options.shrink, options) for n, rows, cols in SHAPES])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
