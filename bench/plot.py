#!/usr/bin/env python3
"""Plots the transforms in the JSON of `fftlift bench`, against FFTW on one thread."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

# The key in the JSON, then its label, colour and marker.
SERIES = [
    ("fftw_all_cores", "FFTW, all cores", "#7f7f7f", "s"),
    ("cufftw", "cuFFTW", "#e69f00", "^"),
    ("floor", "the link's floor", "#000000", "|"),
    ("fftlift", "fftlift", "#0072b2", "o"),
]


def plot(source: Path, picture: Path) -> None:
    results = json.loads(source.read_text())
    transforms = [case for case in results["cases"] if "floor" in case]
    cases = sorted(transforms, key=lambda case: case["input_bytes"])
    figure = Figure(figsize=(8, 1.8 + 0.21 * len(cases)), layout="constrained")
    axes = figure.subplots()
    for key, label, colour, marker in SERIES:
        rows = [row for row, case in enumerate(cases) if case[key]]
        speeds = [cases[r]["fftw"]["seconds"] / cases[r][key]["seconds"] for r in rows]
        axes.plot(speeds, rows, marker, color=colour, label=label, markersize=6)
    axes.axvline(1, color="#7f7f7f", linewidth=1)
    axes.set_xscale("log")
    axes.set_xlim(left=0.05)
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set_xlabel("times faster than FFTW on one thread (below 0.05 is not shown)")
    axes.set_yticks(range(len(cases)), [case["case"] for case in cases], fontsize=8)
    axes.set_ylim(len(cases), -1)
    axes.grid(color="#e5e5e5")
    axes.set_title(f"{results['gpu'] or 'No GPU'}, {results['cores']} CPU cores")
    figure.legend(loc="outside lower center", ncols=len(SERIES), frameon=False)
    figure.savefig(picture, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="from fftlift bench --json")
    parser.add_argument("picture", type=Path, help="a .png, .svg or .pdf to write")
    options = parser.parse_args()
    plot(options.json, options.picture)


if __name__ == "__main__":
    main()
