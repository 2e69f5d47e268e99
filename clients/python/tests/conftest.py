import os
from pathlib import Path

import pytest
import torch

import lacuna

os.environ["HF_HUB_OFFLINE"] = "1"


def gpu_or_skip() -> str:
    if lacuna.backend == "host" or not torch.cuda.is_available():
        pytest.skip("it needs a GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "gpu"])
def device(request: pytest.FixtureRequest) -> str:
    return "cpu" if request.param == "cpu" else gpu_or_skip()


@pytest.fixture
def gpu() -> str:
    return gpu_or_skip()


@pytest.fixture(autouse=True)
def _seed() -> None:
    torch.manual_seed(0)


def path_from(variable: str) -> Path:
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture
def converter() -> Path:
    return path_from("LACUNA_CONVERT")


@pytest.fixture
def test_data() -> Path:
    return path_from("LACUNA_TEST_DATA")
