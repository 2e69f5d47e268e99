"""Runs LLVM's tools."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Llvm:
    folder: Path

    def run(self, tool: str, *arguments: str, text: str = "") -> str:
        """The standard output of `tool`, given `text` as its input."""
        command = [str(self.folder / tool), *arguments]
        return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
