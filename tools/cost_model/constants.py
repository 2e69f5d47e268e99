"""The cost model's constants, as they stand in the families' costs.hpp."""
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

NUMBER = r"\d+(?:\.\d+)?"
DEFINITION = re.compile(rf"^inline constexpr (\w+) (\w+)(?: = {NUMBER}|\{{[^}}]*\}});", re.MULTILINE)
STRUCT = re.compile(r"^struct (\w+) \{(.*?)^\};", re.MULTILINE | re.DOTALL)
SHARE = re.compile(r"_(share|overlap|missed)$")  # these cannot pass 1


@dataclass(frozen=True)
class Constant:
    header: Path  # within library/
    name: str  # in C++, with its namespace
    span: tuple[int, int]
    value: float
    is_amds: bool  # its namespace, type or name says so; all others are NVIDIA's


def read_constants(library: Path) -> list[Constant]:
    members = {struct: [f".{name}" for name in re.findall(r"^  double (\w+);", body, re.MULTILINE)]
               for path in library.glob("kernels/estimate/*.hpp") for struct, body in STRUCT.findall(path.read_text())}
    return [constant for path in sorted(library.glob("kernels/*/*costs.hpp"))
            for constant in constants_in(path.relative_to(library), path.read_text(), members | {"double": [""]})]


def constants_in(header: Path, text: str, members: dict[str, list[str]]) -> Iterator[Constant]:
    namespace = re.findall(r"^namespace (\S+) \{", text, re.MULTILINE)[0]
    for definition in DEFINITION.finditer(text):
        numbers = re.compile(NUMBER).finditer(text, definition.end(2), definition.end())
        for member, number in zip(members[definition[1]], numbers, strict=True):
            name = f"{namespace}::{definition[2]}{member}"
            yield Constant(header, name, number.span(), float(number[0]), "amd" in (definition[1] + name).lower())


def write_variables(library: Path, constants: list[Constant], folder: Path) -> Path:
    """Writes headers in which the constants are variables, and returns a source that lists them for the fitter."""
    headers = sorted({constant.header for constant in constants})
    for header in headers:
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        text = (library / header).read_text()
        (folder / header).write_text(DEFINITION.sub(lambda found: found[0].replace("constexpr ", ""), text))
    includes = "".join(f'#include "{header}"\n' for header in ["constants.hpp", *headers])
    rows = ", ".join(f"{{&{each.name}, {0.999 if SHARE.search(each.name) else 1e5}}}" for each in constants)
    source = folder / "constants.cpp"
    function = f"std::vector<Constant> all_constants() {{ return {{{rows}}}; }}"
    source.write_text(f"{includes}namespace lacuna::fit {{ {function} }}\n")
    return source


def rewrite(library: Path, constants: list[Constant], values: list[float]) -> None:
    # From the last to the first, so that the earlier spans stay valid.
    for constant, value in reversed(list(zip(constants, values, strict=True))):
        path = library / constant.header
        text = path.read_text()
        number = f"{value:.9f}".rstrip("0").rstrip(".")
        path.write_text(text[:constant.span[0]] + number + text[constant.span[1]:])
