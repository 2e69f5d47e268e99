"""The benchmarks run and verify themselves, at tiny sizes."""

import runpy

import pytest

from support import CHECKOUT


@pytest.mark.parametrize(
    "command", ["experts.py --shrink 32 --copies 2", "llama.py --shrink 64 --layers 1 --forms 2:4-int4"]
)
def test_it_runs(command: str, device: str, monkeypatch: pytest.MonkeyPatch) -> None:
    folder, (name, *arguments) = CHECKOUT / "clients/python/benchmarks", command.split()
    monkeypatch.syspath_prepend(folder)
    assert runpy.run_path(str(folder / name))["main"]([*arguments, "--rounds", "2", "--device", device]) == 0
