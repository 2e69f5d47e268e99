#!/usr/bin/env python3
"""Prints a size file of random products for fitting the cost model. Its kinds are mixed, so any start of it will do."""
import argparse
import math
import random

Fields = dict[str, object]

MOST_TERMS = {"f32": 1e10, "f64": 5e9, "csr": 2e10}  # of M x N x K, so that even a poor kernel is soon timed
USUAL_MOST_TERMS = 2.6e11
MOST_ELEMENTS = 7e7


def side(least: int, most: int, multiple: int) -> int:
    return max(round(math.exp(random.uniform(math.log(least), math.log(most))) / multiple), 1) * multiple


def any_shape(multiple: int, least: int = 8) -> Fields:
    return {"M": side(least, 16384, multiple), "N": side(least, 16384, multiple), "K": side(16, 16384, multiple),
            "order": random.choice(["row", "col"]), "transA": random.choice("NT"), "transB": random.choice("NT")}


def linear_layer() -> Fields:
    return {"M": side(512, 16384, 128), "N": side(1, 4096, random.choice([1, 8, 32])), "K": side(512, 16384, 128),
            "order": "col", "transA": "T"}


def compact_kinds() -> list[tuple[int, Fields]]:
    layer = linear_layer() | {"type": "bf16", "N": side(1, random.choice([32, 128, 1024]), 1)}
    bitmap: Fields = {"format": "bitmap", "sparsity": random.choice([0.3, 0.5, 0.7, 0.9])}
    experts: Fields = {"M": side(512, 4096, 64), "K": side(512, 4096, 64), "experts": side(4, 32, 1)}
    return [(3, layer | {"codes": "i4"}),
            (2, layer | {"codes": random.choice(["i8", "e4m3"])}),
            (2, layer | bitmap),
            (2, layer | bitmap | {"codes": random.choice(["i8", "e4m3"])}),
            (1, layer | experts | {"codes": random.choice(["none", "i4"])})]


def training_kinds() -> list[tuple[int, Fields]]:
    graph: Fields = {"M": side(256, 8192, 1), "N": side(8, 512, 8), "K": side(256, 8192, 1), "format": "csr",
                     "sparsity": random.choice([0.98, 0.995, 0.999]), "type": random.choice(["f16", "f32"])}
    return [(3, graph | {"sddmm": "true"}),
            (1, linear_layer() | {"sddmm": "true"}),
            (3, graph | {"reduce": random.choice(["mean", "max"])})]


def plain_kinds() -> list[tuple[int, Fields]]:
    usual = any_shape(random.choice([1, 8, 8, 32]))
    block = random.choice([16, 32, 64])
    return [
        (24, usual),
        (10, usual | {"M": side(8, 64, 8), "K": side(16, 4096, 16)}),
        (12, linear_layer()),
        (7, linear_layer() | {"type": random.choice(["i8", "e4m3"])}),
        (4, any_shape(8, 64) | {"bias": "true", "activation": "gelu"}),
        (16, usual | {"format": "dense"}),
        (4, linear_layer() | {"format": "dense"}),
        (11, any_shape(random.choice([1, 8]), 1) | {"format": "dense", "type": random.choice(["f32"] * 5 + ["f64"])}),
        (6, any_shape(64, 64) | {"format": "blocked-ell", "block": block, "sparsity": random.choice([0.5, 0.75, 0.9])}),
        (6, {"M": side(64, 16384, 1), "N": side(1, 2048, random.choice([1, 8])), "K": side(64, 8192, 1),
             "format": "csr", "sparsity": random.choice([0.7, 0.9, 0.98, 0.995]),
             "type": random.choice(["f16", "f32"])}),
    ]


def large_kinds() -> list[tuple[int, Fields]]:
    """Long enough to bring a card to its power limit, which the plain kinds seldom are."""
    layer = linear_layer() | {"M": side(2048, 32768, 128), "N": side(512, 4096, 32), "K": side(2048, 32768, 128)}
    wide: Fields = {"M": side(512, 4096, 64), "N": side(16384, 131072, 64), "K": side(512, 4096, 64),
                    "transB": random.choice("NT")}
    return [(4, layer),
            (3, layer | {"type": random.choice(["i8", "e4m3"])}),
            (4, wide),
            (2, wide | {"bias": "true", "activation": "gelu"}),
            (2, random.choice([layer, wide]) | {"format": "dense"})]


KINDS = {"plain": plain_kinds, "large": large_kinds, "compact": compact_kinds, "training": training_kinds}


def draw(name: str) -> Fields:
    kinds = KINDS[name]()
    fields = random.choices([kind for _, kind in kinds], [weight for weight, _ in kinds])[0]
    m, n, k = (int(str(fields[key])) for key in "MNK")
    most = min(MOST_TERMS.get(str(fields.get(key)), USUAL_MOST_TERMS) for key in ("type", "format"))
    return fields if m * n * k <= most and max(m * n, m * k, n * k) <= MOST_ELEMENTS else draw(name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--kinds", choices=KINDS, default="plain")
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    print("version: 1\nsets:\n  drawn:")
    for _ in range(arguments.rows):
        print("    - {" + ", ".join(f"{key}: {value}" for key, value in draw(arguments.kinds).items()) + "}")


if __name__ == "__main__":
    main()
