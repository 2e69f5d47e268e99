#!/usr/bin/env python3
"""Checks that each link of ROOT/README.md and ROOT/docs leads to a file below ROOT, and to a heading of that file.

Links to the web are not followed.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pages import manual, prose

CODE_SPAN = re.compile(r"`[^`\n]*`")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]\n]+\]: +(\S+)", re.MULTILINE)
HEADING = re.compile(r"^#+ +(.+)$", re.MULTILINE)


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives the page's headings."""
    names = [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in HEADING.findall(prose(page))]
    return {*names, *(f"{name}-{repeat}" for name in names for repeat in range(1, names.count(name)))}


def dead_links(root: Path) -> Iterator[str]:
    for page in manual(root):
        text = CODE_SPAN.sub("", prose(page))
        for match in LINK.finditer(text):
            link = match[1] or match[2]
            url = urlsplit(link)
            if url.scheme:
                continue
            target = (page.parent / unquote(url.path) if url.path else page).resolve()
            line = text.count("\n", 0, match.start()) + 1
            place = f"{page.relative_to(root)}:{line}: {link}"
            if not target.exists() or not target.is_relative_to(root.resolve()):
                yield f"{place} leads to no file below {root}"
            elif url.fragment and target.suffix == ".md" and url.fragment not in anchors(target):
                yield f"{place} leads to no heading"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", metavar="ROOT", type=Path, help="a checkout, or an installed share/doc/lacuna")
    root = parser.parse_args().root
    dead = list(dead_links(root))
    print(*dead, f"{len(dead)} dead links in {len(manual(root))} pages", sep="\n")
    return 1 if dead else 0


if __name__ == "__main__":
    sys.exit(main())
