"""Makes the files that the manual's examples take to be the reader's own: a small model and a graph."""

import json
import math
import random
import struct
from pathlib import Path

TENSORS = {
    "model.embed_tokens.weight": [128, 64],
    "model.layers.0.mlp.up_proj.weight": [256, 64],
    "model.layers.0.mlp.up_proj.bias": [256],
    "model.layers.0.mlp.down_proj.weight": [64, 256],
}


def checkpoint() -> bytes:
    generator = random.Random(0)
    header = {}
    data = b""
    for name, shape in TENSORS.items():
        values = b"".join(struct.pack("<f", generator.random() - 0.5) for _ in range(math.prod(shape)))
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [len(data), len(data) + len(values)]}
        data += values
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def make_example_files(folder: Path) -> None:
    model = folder / "my-model"
    model.mkdir()
    (model / "config.json").write_text(json.dumps({"model_type": "llama", "hidden_size": 64}))
    (model / "model.safetensors").write_bytes(checkpoint())
    (folder / "graph.mtx").write_text("%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1\n2 3 2\n3 1 3\n")
