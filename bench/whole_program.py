#!/usr/bin/env python3
"""Times whole runs of a program alone and on fftlift, start and exit included.

The ways take turns. A time is a median, and a gain is the median over the turns, which cancels a
machine's drift. The ceiling is the gain if FFTs cost nothing: the time alone, over what the run
without a GPU spent on other things.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

TUNED_HEAP = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "MALLOC_TOP_PAD_": str(1 << 26),
}
WAYS = ["alone", "tuned", "cores", "fftlift"]


def seconds_of(command: list[str], settings: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="folder")
    parser.add_argument("--relinked", help="this takes the program's place on fftlift")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--ways",
        default=",".join(WAYS),
        help="of: alone; alone with a tuned heap; on fftlift without a GPU, and with one",
    )
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    plain: list[str] = options.command
    lifted = [options.relinked, *plain[1:]] if options.relinked else plain
    library = (options.build / "lib/libfftlift.so").resolve()
    preload = {} if options.relinked else {"LD_PRELOAD": str(library)}

    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        no_gpu = {"CUDA_VISIBLE_DEVICES": "", "FFTLIFT_REPORT": str(report)}
        runs = {
            "alone": (plain, {}),
            "tuned": (plain, TUNED_HEAP),
            "cores": (lifted, preload | no_gpu),
            "fftlift": (lifted, preload),
        }
        times: dict[str, list[float]] = {w: [] for w in options.ways.split(",")}
        rests = []
        for _ in range(max(options.repeats, 1)):
            for way, samples in times.items():
                samples.append(seconds_of(*runs[way]))
                if way == "cores":
                    ffts = json.loads(report.read_text())["cpu_seconds"]
                    rests.append(samples[-1] - ffts)

    first = next(iter(times.values()))

    def cell(name: str, samples: list[float]) -> str:
        gain = statistics.median(a / b for a, b in zip(first, samples, strict=True))
        return f"{name} {statistics.median(samples):.4g} s ({gain:.3f} x)"

    cells = [cell(way, samples) for way, samples in times.items()]
    if rests:
        cells.append(cell("ceiling", rests))
    print(", ".join(cells), flush=True)


if __name__ == "__main__":
    main()
