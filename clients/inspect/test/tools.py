"""What the tests share."""

import os
from pathlib import Path

from kernel import Instruction
from llvm import Llvm

LLVM = Llvm(Path(os.environ["LACUNA_LLVM_TOOLS"]))
TEST_DATA = os.environ.get("LACUNA_TEST_DATA")


def listing(*lines: str) -> list[Instruction]:
    """An instruction's address is its index here, and a branch's operand is its destination."""
    return [Instruction(address, text, int(text.split()[1]) if "branch" in text else None)
            for address, text in enumerate(lines)]
