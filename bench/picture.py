#!/usr/bin/env python3
"""Draws a pressure file of the contact examples."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pressure", type=Path, help="as written by --pressure")
    parser.add_argument("mx", type=int)
    parser.add_argument("my", type=int)
    parser.add_argument("picture", type=Path, help="such as pressure.png")
    options = parser.parse_args()
    elements = options.mx * options.my
    values = np.fromfile(options.pressure, dtype="<f8", count=elements)
    if values.size != elements:
        parser.error(f"{options.pressure} has fewer than {elements} values")

    figure, axes = plt.subplots(figsize=(8, 3.4), layout="constrained")
    grid = values.reshape(options.my, options.mx)
    brightest = float(np.percentile(grid, 99.7)) or None
    image = axes.imshow(grid, origin="lower", cmap="inferno", vmax=brightest)
    axes.set(xlabel="element in x", ylabel="element in y")
    figure.colorbar(image, label="pressure, N/mm²", extend="max")
    figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
