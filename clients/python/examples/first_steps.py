"""Multiplies by a 2:4 matrix, and then prunes, saves and loads a small language model. It checks its own results."""

import importlib.util
import tempfile

import numpy as np

import lacuna


def multiply() -> None:
    w = np.array([[1, 2, 3, 4], [8, 7, 6, 5]], np.float32)
    a = lacuna.from_dense(w, "2:4", prune="strip")
    y = a @ np.array([1, 10, 100, 1000], np.float32)
    print(a, y)
    np.testing.assert_array_equal(y, [4300, 78])


def prune_a_model() -> None:
    import torch
    from transformers import AutoModelForCausalLM, LlamaConfig

    import lacuna.torch

    device = "cuda" if lacuna.backend != "host" and torch.cuda.is_available() else "cpu"
    config = LlamaConfig(
        vocab_size=256, hidden_size=64, intermediate_size=128, num_hidden_layers=2, num_attention_heads=4
    )
    model = AutoModelForCausalLM.from_config(config).to(device)  # yours comes from from_pretrained
    batches = torch.randint(256, (8, 1, 64), device=device).unbind()  # and these from a tokenizer

    print(lacuna.torch.sparsify(model, "2:4", calibration=batches))
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        loaded = AutoModelForCausalLM.from_pretrained(folder).to(device)
    print(loaded.model.layers[0].mlp)
    torch.testing.assert_close(loaded(batches[0]).logits, model(batches[0]).logits)


if __name__ == "__main__":
    multiply()
    if importlib.util.find_spec("transformers"):
        prune_a_model()
    else:
        print("Skipped the model: transformers is not installed")
