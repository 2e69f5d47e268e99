#!/usr/bin/env python3
"""Fits the GPU cost model's constants to measured times, and reports its error on the sizes that it held out."""
import argparse
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from constants import Constant, read_constants, rewrite, write_variables
from measurements import BadFile, case_lines, is_on_amd

HERE = Path(__file__).resolve().parent
# Another library's times say nothing of Lacuna's loops, and should not move what is published by itself.
ANCHORED = {f"lacuna::amd_costs::{name}"
            for name in ["start", "write_share", "gfx950_clock_share", "sparse_clock_share"]}


def build_fitter(library: Path, constants: list[Constant], folder: Path) -> Path:
    """Compiles the selector's own source, so that the fit cannot drift from it."""
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    eigen = shlex.split(subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True))
    flags = ["-std=c++20", "-O2", "-DNDEBUG", *eigen, *(f"-I{path}" for path in [folder, HERE, library]),
             f"-I{HERE.parent.parent / 'include'}"]
    sources = [HERE / "objective.cpp", HERE / "fitter.cpp", HERE / "samples.cpp", HERE / "published.cpp",
               library / "select/select.cpp", library / "kernels/shape.cpp", library / "kernels/expansion.cpp",
               *library.glob("kernels/*/family.cpp"), *library.glob("kernels/estimate/*.cpp"),
               write_variables(library, constants, folder)]
    objects = [folder / f"{number}.o" for number in range(len(sources))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source, to: subprocess.check_call([*compiler, *flags, "-c", source, "-o", to]),
                      sources, objects))
    subprocess.check_call([*compiler, *objects, "-o", folder / "fitter"])
    return folder / "fitter"


def report(lines: list[list[str]], constants: list[Constant], values: list[float]) -> None:
    for constant, value in zip(constants, values, strict=True):
        if value != constant.value:
            dropped = "  dropped" if value in (0, 1) else ""
            print(f"{constant.name.removeprefix('lacuna::'):<48}{constant.value:>8g} ->{value:>8g}{dropped}")
    print("\nThe loss is the chosen kernel's time over the fastest's, and the error is that of its estimate.")
    print(f"{'':<18}{'cases':>6}{'mean loss':>11}{'worst loss':>12}{'error':>8}")
    scores = [line for line in lines if line[0] != "constant"]
    for sizes, (stage, cases, mean, worst, error) in zip(["fitted", "held out"] * 2, scores, strict=True):
        print(f"{sizes + ', ' + stage:<18}{cases:>6}{float(mean):>11.1%}{float(worst):>12.1%}{float(error):>8.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    times = parser.add_mutually_exclusive_group(required=True)
    times.add_argument("files", nargs="*", default=[], type=Path, metavar="FILE",
                       help="from lacuna-bench --candidates, or the archive of ./lacuna.sh card")
    times.add_argument("--published", type=Path, metavar="FILE", help="anchor AMD's chips on hipSPARSELt's times")
    parser.add_argument("--drop", action="store_true", help="set a constant to 0 or 1 if held-out sizes allow it")
    parser.add_argument("--only", default="", metavar="REGEX", help="fit only the constants whose names match")
    parser.add_argument("--write", action="store_true", help="put the new values into the families' costs.hpp")
    parser.add_argument("--library", type=Path, default=HERE.parent.parent / "library", help="another copy of library/")
    arguments = parser.parse_args()

    unused: Counter[str] = Counter()
    cases = list(case_lines(arguments.files, unused))
    for reason, count in unused.items():
        print(f"Passed over {count} times: {reason}.")
    if not cases and not arguments.published:
        raise BadFile("no time is left to fit")
    vendors = {is_on_amd(case) for case in cases}
    constants = [constant for constant in read_constants(arguments.library)
                 if (constant.name in ANCHORED if arguments.published else constant.is_amds in vendors)
                 and re.search(arguments.only, constant.name)]
    if not constants:
        raise BadFile(f"no constant of these devices matches --only {arguments.only}")
    options = ["--drop"] * arguments.drop + (["--published", str(arguments.published)] if arguments.published else [])
    with tempfile.TemporaryDirectory() as folder:
        command = [str(build_fitter(arguments.library, constants, Path(folder))), *options]
        output = subprocess.check_output(command, input="".join(cases), text=True)
    lines = [line.split() for line in output.splitlines()]
    values = [float(line[1]) for line in lines if line[0] == "constant"]
    report(lines, constants, values)
    if arguments.write:
        rewrite(arguments.library, constants, values)


if __name__ == "__main__":
    try:
        main()
    except (BadFile, OSError, re.error, EOFError, tarfile.TarError, subprocess.CalledProcessError) as error:
        sys.exit(f"fit.py: {error}")
