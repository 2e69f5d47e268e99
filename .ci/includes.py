#!/usr/bin/env python3
"""Checks that includes in library/ go one way and form no cycle, and that no client includes a header of library/."""
import graphlib
import os
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Iterator, Optional

LIBRARY = Path("library")
CLIENTS = Path("clients")
SOURCES = {".c", ".cpp", ".hip", ".in"}
HEADERS = {".h", ".hpp", ".def"}


def subfolders(name: str) -> list[str]:
    return [f"{name}/{path.name}" for path in (LIBRARY / name).iterdir() if path.is_dir()]


def read_layers() -> dict[str, list[str]]:
    """Maps each layer, the lowest first, to the other layers that it may include."""
    names = re.findall(r"^LACUNA_FAMILY\((\w+)", (LIBRARY / "kernels/families.def").read_text(), re.MULTILINE)
    families = [f"kernels/{name}" for name in [*names, "convert"]]
    base = ["common", "formats"]
    kernels = [*base, "arch", "kernels", "kernels/estimate"]
    layers: dict[str, list[str]] = {
        "common": [],
        "formats": ["common"],
        "arch": ["common"],
        "kernels": kernels,
        "kernels/estimate": kernels,
        "kernels/shared": kernels,
        "kernels/operands": [*kernels, "kernels/shared"],
        **{family: [*kernels, "kernels/shared", "kernels/operands"] for family in families},
        "select": [*base, "arch", "kernels"],
        "host": base,
        **{folder: [*base, "host"] for folder in subfolders("host")},
    }
    layers["kernels/burst"].append("kernels/hopper")  # they share the instruction
    return layers | {
        "runtime": list(layers),
        "api": [*base, "runtime"],
        "io": base,
        **{folder: [*base, "io"] for folder in subfolders("io")},
        "compat": ["common"],
    }


def layer_of(path: Path, layers: dict[str, list[str]]) -> Optional[str]:
    if not path.is_relative_to(LIBRARY):
        return None
    folders = path.relative_to(LIBRARY).parts[:-1]
    # Each folder of kernels/ must be a layer. Any other folder that is none belongs to its parent.
    depths = [2] if folders[:1] == ("kernels",) else [2, 1]
    return next((name for depth in depths if (name := "/".join(folders[:depth])) in layers), None)


def files_in(root: Path) -> list[Path]:
    return sorted(path for path in root.rglob("*") if path.suffix in SOURCES | HEADERS)


def includes_of(path: Path, roots: list[Path]) -> Iterator[tuple[int, Path]]:
    """Yields the line and the file of each include that is found beside the path or under one of the roots."""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if match := re.match(r'\s*#\s*include\s*(["<])([^">]+)', line):
            folders = [path.parent, *roots] if match[1] == '"' else roots
            if found := next((folder / match[2] for folder in folders if (folder / match[2]).is_file()), None):
                yield number, Path(os.path.normpath(found))


def faults_of_library() -> Iterator[str]:
    layers = read_layers()
    modules: dict[Path, set[Path]] = defaultdict(set)  # a header and the source of the same name are one module
    for path in files_in(LIBRARY):
        layer = layer_of(path, layers)
        if layer is None:
            yield f"{path}: its folder is in no layer"
            continue
        for number, header in includes_of(path, [LIBRARY, CLIENTS]):
            if layer_of(header, layers) not in [layer, *layers[layer]]:
                yield f"{path}:{number}: {layer} must not include {header}"
            if header.with_suffix("") != path.with_suffix(""):
                modules[path.with_suffix("")].add(header.with_suffix(""))
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as error:
        yield "includes form a cycle: " + " -> ".join(map(str, reversed(error.args[1])))


def faults_of_clients() -> Iterator[str]:
    for path in files_in(CLIENTS):
        for number, header in includes_of(path, [CLIENTS, LIBRARY]):
            if header.is_relative_to(LIBRARY):
                yield f"{path}:{number}: a client must not include {header}"


if __name__ == "__main__":
    os.chdir(Path(__file__).resolve().parent.parent)
    sys.exit("\n".join([*faults_of_library(), *faults_of_clients()]) or None)
