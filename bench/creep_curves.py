#!/usr/bin/env python3
"""Draws the creep curves of examples/creep_table beside Kalker's linear theory."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

# Kalker's C11 for nu = 0.25, by a/b.
C11 = {0.2: 3.37, 1.0: 4.12, 5.0: 7.78}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="as written by creep_table")
    parser.add_argument("picture", type=Path, help="such as creep.png")
    options = parser.parse_args()
    table = np.genfromtxt(options.table, delimiter=",", names=True)

    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for ratio, slope in C11.items():
        rows = table[
            (table["a_over_b"] == ratio) & (table["eta"] == 0) & (table["phi"] == 0)
        ]
        (curve,) = axes.plot(rows["xi"], -rows["fx"], ".-", label=f"a/b = {ratio:g}")
        axes.plot([0, 1 / slope], [0, 1], "--", color=curve.get_color(), linewidth=1)
    axes.plot([], [], "k--", linewidth=1, label="Kalker's linear theory")
    axes.axhline(1, color="black", linestyle=":", label="full slip")
    axes.set(xlabel="creepage, G a b ξ / (μ N)", ylabel="force, −Fx / (μ N)")
    axes.set(xlim=(0, 1.1), ylim=(0, 1.08))
    axes.legend(loc="lower right")
    figure.savefig(options.picture, dpi=100)


if __name__ == "__main__":
    main()
