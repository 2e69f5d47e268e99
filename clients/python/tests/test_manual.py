"""The manual's examples in Python, which its own checker leaves to these tests since it has no PyTorch."""

import re
from pathlib import Path
from typing import Any

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from support import CHECKOUT, make_batch, make_model, sparse_names

EXAMPLE = re.compile(r"<!-- not run: the CI step python runs it -->\n```python\n(.*?)```", re.DOTALL)


def run_examples(page: str, names: dict[str, Any]) -> None:
    examples = EXAMPLE.findall((CHECKOUT / page).read_text())
    assert examples
    for example in examples:
        exec(example, names)


@pytest.mark.parametrize("page", ["docs/python.md", "docs/graphs.md"])
def test_the_examples_of_matrices_run(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    run_examples(page, {})


@pytest.mark.parametrize("page", ["README.md", "docs/models.md"])
def test_the_examples_of_models_run(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    tokenizer = Tokenizer(models.WordLevel({"a": 0, "b": 1, "c": 2}, unk_token="a"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained("my-model")
    model = make_model("llama")
    model.save_pretrained("my-model")

    readers_own: dict[str, Any] = {"model": model, "batches": [make_batch("llama")], "texts": ["a b c", "c b"]}
    run_examples(page, readers_own)
    assert len(sparse_names(readers_own["model"])) == 14
    assert Path("out/model.safetensors").exists()
