#!/usr/bin/env python3
"""Runs the examples of README.md and docs/ against a host build.

It follows each page as a reader would, in a scratch folder that looks like a checkout and holds a small my-model and
graph.mtx. What it does with a fenced block depends on the block's language:

  c, cpp   A block with main is compiled as example.c or example.cpp, without warnings, and run as ./example.
           Any other block is put into the page's latest program, before that program's last paragraph.
  sh       Every command must succeed.
  output   The example above must have printed each of these lines.
  text     Nothing is done, as for a block with no language.

A mark on the line before the block overrides that:

  <!-- file: NAME -->        The block is saved under that name.
  <!-- not run: REASON -->   The block is reported as skipped.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from example_files import make_example_files
from pages import Block, blocks, manual

CHECKOUT = Path(__file__).resolve().parents[2]
NOT_EXAMPLES = {"", "text"}
EXCERPT_PAGES = {"architecture.md"}  # it quotes the library's own source


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Build:
    folder: Path
    cc: str
    cxx: str


class Reader:
    """Follows one page from top to bottom, in a folder that looks like a checkout with a host build."""

    def __init__(self, build: Build, folder: Path) -> None:
        self.build = build
        self.folder = folder
        self.programs: dict[str, str] = {}
        self.output = ""
        (folder / "build").mkdir()
        (folder / "build/host").symlink_to(build.folder)
        for name in ("include", "matrices"):
            (folder / name).symlink_to(CHECKOUT / name)
        make_example_files(folder)

    def follow(self, block: Block) -> None:
        if block.file:
            (self.folder / block.file).write_text(block.code, encoding="utf-8")
        elif block.language == "sh":
            self.run("bash", "-euo", "pipefail", "-c", block.code)
        elif block.language in ("c", "cpp"):
            self.compile_and_run(block.language, self.whole_program(block))
        elif block.language == "output":
            missing = [line for line in block.code.splitlines() if line not in self.output.splitlines()]
            if missing:
                raise Failure(f"the example above does not print {missing[0]!r}, but:\n{self.output}")
        else:
            raise Failure(f"a block of {block.language} needs the mark 'file' or 'not run'")

    def whole_program(self, block: Block) -> str:
        if "int main(" in block.code:
            self.programs[block.language] = block.code
            return block.code
        if block.language not in self.programs:
            raise Failure("this fragment has no program above it")
        start, _, last_paragraph = self.programs[block.language].rpartition("\n\n")
        return f"{start}\n{{\n{block.code}}}\n{last_paragraph}"

    def compile_and_run(self, language: str, program: str) -> None:
        source = f"example.{language}"
        (self.folder / source).write_text(program, encoding="utf-8")
        compiler = (self.build.cc, "-std=c11") if language == "c" else (self.build.cxx, "-std=c++17")
        libraries = self.build.folder / "lib"
        self.run(*compiler, "-Wall", "-Wextra", "-Werror", "-Iinclude", source, "-o", "example",
                 f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-llacuna_io", "-llacuna")
        self.run("./example")

    def run(self, *command: str) -> None:
        # The reader's own log and tuning file have no part in the examples.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("LACUNA_")}
        environment["PATH"] = f"{self.build.folder / 'bin'}:{environment['PATH']}"
        result = subprocess.run(command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL,
                                capture_output=True, encoding="utf-8", errors="replace")
        self.output = result.stdout
        if result.returncode != 0:
            raise Failure(f"{command[0]} ended with status {result.returncode}\n{result.stdout}{result.stderr}")


def verdicts(page: Path, build: Build) -> Iterator[tuple[str, str]]:
    """For each example of the page: passed, skipped or FAILED, and its place with any reason."""
    with tempfile.TemporaryDirectory() as folder:
        reader = Reader(build, Path(folder))
        for block in blocks(page):
            if block.language in NOT_EXAMPLES and not block.file:
                continue
            place = f"{page.name}:{block.line}"
            not_run = "it is for those who change the library" if page.name in EXCERPT_PAGES else block.not_run
            if not_run:
                yield "skipped", f"{place}: {not_run}"
                continue
            try:
                reader.follow(block)
            except Failure as failure:
                yield "FAILED", f"{place}: {failure}"
            else:
                if not block.file:
                    yield "passed", place


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path, help="the folder of a host build")
    parser.add_argument("pages", type=Path, nargs="*", default=manual(CHECKOUT), help="by default, all")
    parser.add_argument("--cc", default="cc")
    parser.add_argument("--cxx", default="c++")
    arguments = parser.parse_args()
    build = Build(arguments.build.resolve(), arguments.cc, arguments.cxx)

    counts = {"passed": 0, "skipped": 0, "FAILED": 0}
    for page in arguments.pages:
        for verdict, place in verdicts(page, build):
            counts[verdict] += 1
            print(f"{verdict:8}{place}", flush=True)
    print(", ".join(f"{count} {verdict.lower()}" for verdict, count in counts.items()))
    return 1 if counts["FAILED"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
