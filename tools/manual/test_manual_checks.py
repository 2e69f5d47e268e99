"""Shows that the checks of the manual can fail. It needs no build."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

FENCE = "```"


def check(script: str, readme: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "manual")
        (root / "docs").mkdir(parents=True)
        (root / "README.md").write_text(readme)
        (root / "docs/page.md").write_text(f"# The `2:4` layout\n\n{FENCE}sh\n# comment\n{FENCE}\n")
        Path(folder, "outside.h").touch()
        command = [sys.executable, "-B", str(Path(__file__).resolve().with_name(script)), ".", *arguments]
        return subprocess.run(command, cwd=root, capture_output=True, text=True)


class Links(unittest.TestCase):
    def test_live_links_pass(self) -> None:
        result = check("check_links.py", "# Top\n[a](docs/page.md#the-24-layout) [b](#top) `x[i](j)`\n")
        self.assertEqual((result.returncode, result.stdout), (0, "0 dead links in 2 pages\n"))

    def test_each_dead_link_is_named(self) -> None:
        for link in ("docs/gone.md", "docs/page.md#gone", "docs/page.md#comment", "#gone", "../outside.h"):
            with self.subTest(link):
                result = check("check_links.py", f"# Top\n[`a`]({link})\n")
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"README.md:2: {link} leads to no", result.stdout)


class Examples(unittest.TestCase):
    def after_a_good_one(self, block: str) -> subprocess.CompletedProcess[str]:
        return check("check_examples.py", f"{FENCE}sh\necho one\n{FENCE}\n{block}\n{FENCE}\n", "README.md")

    def test_a_marked_block_is_reported_as_skipped(self) -> None:
        result = self.after_a_good_one(f"<!-- not run: it needs a GPU -->\n{FENCE}sh\nfalse")
        self.assertEqual(result.returncode, 0)
        self.assertIn("skipped README.md:5: it needs a GPU", result.stdout)

    def test_each_bad_example_is_named(self) -> None:
        for block, cause in (
            ("sh\nfalse\ntrue", "bash ended with status 1"),
            ("output\ntwo", "the example above does not print 'two'"),
            ("c\nint main(void) { return undeclared; }", "cc ended with status 1"),
            ("c\nint fragment;", "this fragment has no program above it"),
            ("cmake\nproject(a)", "a block of cmake needs the mark"),
        ):
            with self.subTest(block):
                result = self.after_a_good_one(FENCE + block)
                self.assertEqual(result.returncode, 1)
                self.assertIn(f"FAILED  README.md:4: {cause}", result.stdout)


if __name__ == "__main__":
    unittest.main()
