"""fit.py on times of an H200, with a copy of the library in which one constant is far off."""
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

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

    def test_a_cards_archive_corrects_a_wrong_constant_on_held_out_sizes(self) -> None:
        header = self.library / "kernels/hopper/costs.hpp"
        header.write_text(re.sub(r" hopper_loop\{[\d.]+", " hopper_loop{90000", header.read_text()))
        unmeasured = (self.library / "kernels/rows/costs.hpp").read_text()
        with tarfile.open(self.folder / "card.tar.gz", "w:gz") as archive:
            archive.add(TIMES, "results/candidates.csv")

        result = self.fit(self.folder / "card.tar.gz", "--write")
        self.assertEqual(result.returncode, 0, result.stderr)
        before, after = map(float, re.findall(r"^held out, \w+ +\d+ +([\d.]+)%", result.stdout, re.MULTILINE))
        self.assertGreater(before, 30)
        self.assertLess(after, 15)
        self.assertLess(float(re.findall(r" hopper_loop\{([\d.]+)", header.read_text())[0]), 9000)
        self.assertEqual((self.library / "kernels/rows/costs.hpp").read_text(), unmeasured)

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
