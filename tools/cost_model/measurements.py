"""The times that lacuna-bench --candidates wrote, from its CSV or from the archive of ./lacuna.sh card."""
import csv
import io
import tarfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator, Optional

Row = dict[str, str]

DEVICE = ["architecture", "compute_units", "shared_bytes", "l2_bytes", "clock_khz", "memory_clock_khz",
          "memory_bus_bits"]
# The selector does not ask for these.
UNSEEN_DETAILS = {"out_of_place", "prune", "bias_type", "syrk", "axpy", "zero_points", "pattern", "no_values"}
# With what their absence stands for, in the order in which samples.cpp reads them.
SEEN_DETAILS = {"codes": "none", "group_size": "0", "f32_scales": "0", "experts": "0", "reduce": "sum", "winners": "0"}
HELD_OUT_ONE_IN = 4


class BadFile(Exception):
    pass


def read_rows(path: Path) -> list[Row]:
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as archive:
            member = next((each for each in archive if each.name.endswith("/candidates.csv")), None)
            file = archive.extractfile(member) if member else None
            if not file:
                raise BadFile(f"{path}: the archive holds no candidates.csv")
            data = file.read()
    else:
        data = path.read_bytes()
    reader = csv.DictReader(io.StringIO(data.decode("utf-8-sig", "replace"), newline=""))
    if "measured_us" not in (reader.fieldnames or []):
        raise BadFile(f"{path}: it has no column measured_us, so lacuna-bench --candidates did not write it")
    if not set(DEVICE) <= set(reader.fieldnames or []):
        raise BadFile(f"{path}: it describes no GPU: it is from the host, or from a release before 0.2")
    return [row for row in reader if row["measured_us"] != "measured_us"]  # joined files repeat their header


def details_of(row: Row) -> dict[str, str]:
    return {name: value or "1" for name, _, value in (word.partition("=") for word in row["details"].split())}


def why_unused(row: Row) -> Optional[str]:
    if None in row.values():
        return "the line is cut off"
    if row["status"] != "ok":
        return "the kernel failed or was wrong"
    if row["method"] != "apart":
        return "launches were chained, and the model is of launches apart"
    if row["optimize"] != "no":
        return "the matrix was optimised, and its pattern is not recorded"
    is_plain = details_of(row).keys() <= {*UNSEEN_DETAILS, *SEEN_DETAILS, "b_type"}
    if not is_plain or row["sparse"] != "A" or row["bias"] not in ("none", "row"):
        return "the layout or the epilogue is a rare one"
    return None


def case_of(row: Row) -> str:
    """The start of a line for samples.cpp. All cases of one size are held out, or none."""
    size = [row["M"], row["N"], row["K"], row["batch"]]
    is_held_out = zlib.crc32(" ".join(size).encode()) % HELD_OUT_ONE_IN == 0

    details = SEEN_DETAILS | details_of(row)

    def view(kind: str, transposition: str, ld: str) -> list[str | int]:
        return [kind, int((row["order"] == "row") == (transposition == "N")), row[ld]]

    fields = [int(is_held_out), *(row[key] for key in DEVICE), *size, *view(row["type"], row["transA"], "lda"),
              row["format"], row["sparsity"], row["block"] or 1,
              *view(details.get("b_type", row["type"]), row["transB"], "ldb"), *view(row["out_type"], "N", "ldd"),
              int(row["alpha"] != "1"), int(row["beta"] != "0"), int(row["bias"] != "none"), row["activation"],
              *(details[name] for name in SEEN_DETAILS), row["task"]]
    return " ".join(map(str, fields))


def is_on_amd(case: str) -> bool:
    return case.split()[1].startswith("gfx")


def case_lines(paths: list[Path], unused: Counter[str]) -> Iterator[str]:
    """A line for each case, with its kernels, splits and times. It counts the times that it passes over, by reason."""
    cases: dict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        for row in read_rows(path):
            if reason := why_unused(row):
                unused[reason] += 1
            else:
                cases[case_of(row)][f"{row['kernel']} {row['splits']}"] = row["measured_us"]
    for case, times in cases.items():
        yield " ".join([case, *(f"{candidate} {us}" for candidate, us in times.items())]) + "\n"
