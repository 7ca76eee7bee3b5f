#!/usr/bin/env python3
"""Checks the manual's links, and builds and runs each whole program in it.

Usage: docs.py BUILD_FOLDER
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
# The compiler and the suffix for each language, and what marks a whole program.
LANGUAGES = {
    "fortran": ("gfortran", "f90", "end program"),
    "c": ("cc", "c", "int main("),
    "cpp": ("c++", "cpp", "int main("),
}


def anchors_of(page: Path) -> set[str]:
    """Returns the page's headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def broken_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\(([^)]+)\)", BLOCK.sub("", page.read_text())):
        if link.startswith("https://"):
            continue
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"the link {link} leads nowhere"


def failed_programs(page: Path, build: Path) -> Iterator[str]:
    for language, text in BLOCK.findall(page.read_text()):
        if language not in LANGUAGES or LANGUAGES[language][2] not in text:
            continue
        compiler, suffix, _ = LANGUAGES[language]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, f"made.{suffix}").write_text(text)
            command = [compiler, f"made.{suffix}", "-o", "made", "-Wall", "-Werror"]
            command += [f"-I{ROOT}/include", f"-I{build}/include/fftlift"]
            command += [f"-L{build}/lib", f"-Wl,-rpath,{build}/lib"]
            command += ["-lfftlift_fortran", "-lfftlift_solvers", "-lfftlift"]
            for step in (command, ["./made"]):
                done = subprocess.run(
                    step, cwd=folder, capture_output=True, text=True, check=False
                )
                if done.returncode != 0:
                    yield f"{step[0]} failed on a program:\n{done.stderr}"
                    break


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    faults = [
        f"{page.relative_to(ROOT)}: {fault}"
        for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
        for fault in (*broken_links(page), *failed_programs(page, build))
    ]
    print(*faults, sep="\n", end="", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
