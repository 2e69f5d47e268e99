"""Splits a page of the manual into its prose and its fenced blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCED = re.compile(
    r"^(?:<!-- (?P<mark>not run|file): (?P<text>[^\n]+) -->\n)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    code: str
    not_run: str | None  # the reason that the page gives
    file: str | None  # the name under which the reader saves it


def manual(root: Path) -> list[Path]:
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def blocks(page: Path) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            line=text.count("\n", 0, match.start("language")) + 1,
            language=match["language"],
            code=match["code"],
            not_run=match["text"] if match["mark"] == "not run" else None,
            file=match["text"] if match["mark"] == "file" else None,
        )
        for match in FENCED.finditer(text)
    ]


def prose(page: Path) -> str:
    """The page with empty lines in place of its blocks, so that every other line keeps its number."""
    return FENCED.sub(lambda match: "\n" * match[0].count("\n"), page.read_text(encoding="utf-8"))
