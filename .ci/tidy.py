#!/usr/bin/env python3
"""Runs clang-tidy on all C++.

Most of its time goes into the standard headers, so it takes many targets as one file.
"""

import json
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Only under a path with this word in it does Clang's analyzer look into the files of a batch.
FOLDER = ROOT / "build-lint" / "UnifiedSource"
# A batch is a top-level folder. The first of these defines names that another target in its own
# does too, and the others need their own options.
MOVED = {
    "fftlift_mpi_module": "bench",
    "fftlift_avx512_kernels": "kernels",
    "fftlift_contact_preloaded": "preloaded",
}
# The same file again, for other instruction sets.
REPEATS = {"fftlift_avx2_kernels", "fftlift_basic_kernels"}


def batches() -> list[dict[str, object]]:
    """Joins CMake's unity files, and returns the commands that compile the results."""
    texts: dict[Path, str] = defaultdict(str)
    flags: dict[Path, dict[str, None]] = defaultdict(dict)
    for entry in json.loads((FOLDER / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        if unit.suffix not in (".cpp", ".cxx"):
            continue
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        parts = (
            Path(entry["directory"], words[words.index("-o") + 1])
            .relative_to(FOLDER)
            .parts
        )
        top, target = parts[0], Path(parts[parts.index("CMakeFiles") + 1]).stem
        if target in REPEATS:
            continue
        batch = FOLDER / MOVED.get(target, top) / "all.cxx"
        # With noexcept, it is checked for escaping exceptions as main() is.
        texts[batch] += f"#define main(...) main_of_{target}(__VA_ARGS__) noexcept\n"
        text = unit.read_text() if unit.suffix == ".cxx" else f'#include "{unit}"\n'
        for line in text.splitlines(keepends=True):
            if line not in texts[batch]:  # Two targets may share a file.
                texts[batch] += line
        texts[batch] += "#undef main\n"
        flags[batch] |= dict.fromkeys(words[1 : words.index("-o")])
    for batch, text in texts.items():
        batch.parent.mkdir(exist_ok=True)
        batch.write_text(text)
    return [
        {
            "directory": str(FOLDER),
            "file": str(batch),
            "arguments": ["c++", *used, str(batch)],
        }
        for batch, used in flags.items()
    ]


def main() -> int:
    configure = ["cmake", "-S", str(ROOT), "-B", str(FOLDER), "--preset", "default"]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    shutil.copy(ROOT / "tests" / ".clang-tidy", FOLDER / "tests")
    commands = FOLDER / "batches" / "compile_commands.json"
    commands.parent.mkdir(exist_ok=True)
    commands.write_text(json.dumps(batches()))
    # At its usual depth the analyzer alone would take half of CI's time.
    depth = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=30000"]
    return subprocess.call(
        ["run-clang-tidy", "-quiet", "-p", str(commands.parent)]
        + [
            "-checks=-bugprone-suspicious-include",
            "-extra-arg=-Wno-shadow",
            "-extra-arg=-ferror-limit=0",
        ]
        + [f"-extra-arg={word}" for word in depth]
    )


if __name__ == "__main__":
    sys.exit(main())
