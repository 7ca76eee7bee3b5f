#!/usr/bin/env python3
"""Times whole runs of the contact solver on FFTW and on fftlift, start and exit included."""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

SWEEP = ["--force", "20000", "40000", "60000", "80000", "100000"]
# Most lengths lie where CUDA is starting, which is the worst time to end.
LENGTHS = [0.01, 0.1, 0.5, 1.6, 1.8, 1.9, 2.0, 2.1, 2.2, 2.5, 3.5]


def seconds_of(
    program: Path, arguments: list[str], report: Path | None = None
) -> float:
    """Runs with default settings and an empty driver cache."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("FFTLIFT_")}
    if report:
        environment["FFTLIFT_REPORT"] = str(report)
    with tempfile.TemporaryDirectory() as cache:
        environment["CUDA_CACHE_PATH"] = cache
        start = time.perf_counter()
        subprocess.run(
            [program, *arguments],
            env=environment,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        return time.perf_counter() - start


def equal_loads(grid: int, count: int) -> list[str]:
    return ["--grid", str(grid), str(grid), "--force", *["100000"] * count]


def compare_lengths(plain: Path, lifted: Path, repeats: int) -> None:
    grid = 128
    load_seconds = min(seconds_of(plain, equal_loads(grid, 10)) for _ in range(2)) / 10
    print("   FFTW s  fftlift s   ratio")
    for length in LENGTHS:
        loads = round(length / load_seconds)
        arguments = equal_loads(grid, loads) if loads > 0 else equal_loads(48, 1)
        # Short runs are cheap, and the noisiest.
        count = max(repeats, min(60, round(6 / length)))
        pairs = [
            (seconds_of(plain, arguments), seconds_of(lifted, arguments))
            for _ in range(count)
        ]
        before, after = (min(times) for times in zip(*pairs, strict=True))
        print(f"{before:9.3f}{after:11.3f}{after / before:8.2f}", flush=True)


def compare_sweep(plain: Path, lifted: Path, repeats: int) -> None:
    before = after = math.inf
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        for _ in range(repeats):
            before = min(before, seconds_of(plain, SWEEP))
            if (seconds := seconds_of(lifted, SWEEP, path)) < after:
                after, report = seconds, json.loads(path.read_text())
    rest = after - report["gpu_seconds"] - report["cpu_seconds"]
    print(
        f"Five loads at 575x647 on {report['device'] or 'no GPU'}: "
        f"FFTW {before:.2f} s, fftlift {after:.2f} s, {before / after:.2f} times faster.\n"
        f"Of fftlift's run, {rest:.2f} s ({rest / after:.0%}) is not FFT; "
        f"{report['cpu_calls']} calls on FFTW took {report['cpu_seconds']:.2f} s, "
        f"{report['gpu_calls']} on the GPU {report['gpu_seconds']:.2f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="folder")
    parser.add_argument("--repeats", type=int, default=3, help="the best one counts")
    parser.add_argument("--only", choices=["lengths", "sweep"])
    options = parser.parse_args()
    plain = options.build / "examples/contact_fftw"
    lifted = options.build / "examples/contact_relinked"
    if not lifted.exists():
        parser.error(f"there is no {lifted}; examples/demo.sh builds it")
    if options.only != "sweep":
        compare_lengths(plain, lifted, max(options.repeats, 1))
    if options.only != "lengths":
        compare_sweep(plain, lifted, max(options.repeats, 1))


if __name__ == "__main__":
    main()
