"""fit.py on times of an H100 and on made-up times of an MI300X, with a copy of the library."""
import csv
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

from constants import read_constants

HERE = Path(__file__).resolve().parent
TIMES = HERE / "test_candidates.csv"


class Fit(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.library = Path(shutil.copytree(HERE.parent.parent / "library", self.folder / "library"))

    def fit(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command: list[str | Path] = [sys.executable, "-B", HERE / "fit.py", "--library", self.library, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    def fit_archive(self, times: Path) -> tuple[str, set[str]]:
        """The report, and the names of the constants that were rewritten."""
        before = {constant.name: constant.value for constant in read_constants(self.library)}
        with tarfile.open(self.folder / "card.tar.gz", "w:gz") as archive:
            archive.add(times, "results/candidates.csv")
        result = self.fit(self.folder / "card.tar.gz", "--write")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout, {each.name for each in read_constants(self.library) if each.value != before[each.name]}

    def test_a_cards_archive_corrects_a_wrong_constant_on_held_out_sizes(self) -> None:
        header = self.library / "kernels/hopper/costs.hpp"
        header.write_text(re.sub(r" hopper_loop\{[\d.]+", " hopper_loop{90000", header.read_text()))

        report, changed = self.fit_archive(TIMES)
        before, after = map(float, re.findall(r"^held out, \w+ +\d+ +([\d.]+)%", report, re.MULTILINE))
        self.assertGreater(before, 30)
        self.assertLess(after, 15)
        self.assertLess(float(re.findall(r" hopper_loop\{([\d.]+)", header.read_text())[0]), 9000)
        self.assertEqual([name for name in changed if "rows::" in name or "amd" in name], [])

    def test_an_amd_cards_archive_changes_amds_constants_alone(self) -> None:
        with TIMES.open() as file:
            rows = [row | {"architecture": "gfx942", "splits": "1", "measured_us": "1000"}
                    for row in csv.DictReader(file) if row["format"] == "2:4"]
        with (self.folder / "times.csv").open("w") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            for row in rows:
                writer.writerow(row | {"kernel": "tiled_f16_128x128x64_n"})
                writer.writerow(row | {"kernel": "rows_f16", "format": "csr"})
                writer.writerow(row | {"kernel": "reduce_f16", "format": "csr", "details": "reduce=max winners"})
                writer.writerow(row | {"kernel": "sample_f16", "format": "csr", "task": "sddmm"})
                writer.writerow(row | {"kernel": "tiled_f16_128x128x64_n", "details": "codes=i4 group_size=128"})
                writer.writerow(row | {"kernel": "decoding_bitmap_f16_128x16x256_k", "format": "bitmap", "K": "4096",
                                       "details": "experts=4"})

        _, changed = self.fit_archive(self.folder / "times.csv")
        for name in ["amd_costs::start", "tiled::amd_loop.per_stage", "rows::rows_start.amd", "costs::expand_start.amd",
                     "decoding::decoding_start.amd", "sample::sample_start.amd", "reduce::reduce_start.amd"]:
            self.assertIn(f"lacuna::{name}", changed)
        self.assertEqual([name for name in changed if "amd" not in name], [])

    def test_times_that_cannot_be_used_are_refused_with_the_cause(self) -> None:
        for text, cause in [("M,N,K,lacuna_us\n", "no column measured_us"),
                            ("M,N,K,measured_us\n", "describes no GPU"),
                            (TIMES.read_text().replace(",apart,", ",chained,"), "launches were chained")]:
            (self.folder / "times.csv").write_text(text)
            result = self.fit(self.folder / "times.csv")
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stdout + result.stderr)


if __name__ == "__main__":
    unittest.main()
