#!/usr/bin/env python3
"""Times whole jobs with one process on each core, alone and on fftlift with default settings.

The job is a loop that is four fifths FFT, on each of the shapes, or the command after `--`. Runs
alone and on fftlift take turns. A gain is the geometric mean over those pairs, and the margin is
twice its standard error.
"""

import argparse
import math
import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SHAPES = "18x18x20,36x36x36,60x64x60,1x512x512,108x108x108,120x125x125"
FFT_SHARE = 0.8


@dataclass
class Node:
    """Starts one process on each core: the ranks of a job, or unrelated jobs."""

    launcher: list[str]
    processes: int
    unrelated: bool

    def run(self, command: list[str]) -> tuple[float, str]:
        """Returns the seconds until all have ended, and what the first printed."""
        commands = [[*self.launcher, "-n", str(self.processes), *command]]
        if self.unrelated:
            cores = sorted(os.sched_getaffinity(0))[: self.processes]
            commands = [["taskset", "-c", str(core), *command] for core in cores]
        start = time.perf_counter()
        jobs = [
            subprocess.Popen(c, stdout=subprocess.PIPE, text=True) for c in commands
        ]
        printed = [job.communicate()[0] for job in jobs]
        seconds = time.perf_counter() - start
        if any(job.returncode != 0 for job in jobs):
            raise SystemExit(f"{shlex.join(commands[0])} failed")
        return seconds, printed[0]


def loop_of(node: Node, program: Path, shape: str, seconds: float) -> list[str]:
    """Finds the steps and the other work that make the loop take this long alone."""
    sizes = shape.split("x")

    def command(steps: int, extra: int) -> list[str]:
        last = ["unrelated"] if node.unrelated else []
        return [str(program), *sizes, str(steps), str(extra), *last]

    points = math.prod(int(size) for size in sizes)
    steps = max(3, int(min(seconds, 1) * 5e6 / points))
    printed = node.run(command(steps, points))[1]
    ffts, scaling, extra = (float(word) / steps for word in printed.split()[:3])
    step = ffts / FFT_SHARE
    more = max(0, int(points * (step - ffts - scaling) / extra))
    return command(max(1, round(seconds / step)), more)


def compare(
    node: Node, fftlift: Path, command: list[str], pairs: int, with_verdict: bool
) -> tuple[float, str, set[str]]:
    """Returns the gain, a line about it, and the last word that each run printed."""
    alone: list[float] = []
    lifted: list[float] = []
    verdicts: list[float] = []
    answers: set[str] = set()
    for pair in range(pairs):
        with tempfile.TemporaryDirectory() as folder:
            report = ["--json", f"{folder}/%p.json"] if with_verdict else []
            runs = [
                (alone, command),
                (lifted, [str(fftlift), "run", *report, "--", *command]),
            ]
            for samples, words in runs if pair % 2 == 0 else reversed(runs):
                seconds, printed = node.run(words)
                samples.append(seconds)
                answers.update(printed.split()[-1:])
            if with_verdict:
                table = subprocess.check_output(
                    [fftlift, "report", *Path(folder).iterdir()], text=True
                )
                verdicts += [
                    float(v) for v in re.findall(r"verdict: about (\S+)", table)
                ]
    logs = [math.log(a / b) for a, b in zip(alone, lifted, strict=True)]
    gain = math.exp(statistics.mean(logs))
    line = (
        f"alone {statistics.median(alone):.2f} s, "
        f"fftlift {statistics.median(lifted):.2f} s, gain {gain:.3f}"
    )
    if pairs > 1:
        line += f" ± {200 * statistics.stdev(logs) / math.sqrt(pairs):.1f} %"
    if verdicts:
        line += f", verdict {statistics.geometric_mean(verdicts):.3f}"
    return gain, line, answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="folder")
    parser.add_argument("--launcher", default="mpirun --bind-to core")
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--unrelated", action="store_true", help="jobs, not ranks")
    parser.add_argument("--shapes", default=SHAPES, help="each with three sizes")
    parser.add_argument("--seconds", type=float, default=5, help="of the loop alone")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--verdict", action="store_true", help="run with a report")
    parser.add_argument("command", nargs="*")
    options = parser.parse_args()
    shapes = options.shapes.split(",")
    if not all(re.fullmatch(r"[1-9]\d*(x[1-9]\d*){2}", shape) for shape in shapes):
        parser.error("a shape has three sizes, such as 1x512x512")
    if options.pairs < 1 or options.ranks < 1:
        parser.error("--pairs and --ranks need a number above 0")
    node = Node(shlex.split(options.launcher), options.ranks, options.unrelated)
    build = options.build.resolve()
    fftlift = build / "bin/fftlift"
    if options.command:
        print(
            compare(node, fftlift, options.command, options.pairs, options.verdict)[1]
        )
        return

    gains = []
    for shape in shapes:
        command = loop_of(node, build / "tests/node_loop", shape, options.seconds)
        gain, line, answers = compare(
            node, fftlift, command, options.pairs, options.verdict
        )
        print(f"{shape}: {line}", flush=True)
        if len(answers) != 1:
            raise SystemExit(f"the answers differ: {sorted(answers)}")
        gains.append(gain)
    print(
        f"geometric mean {statistics.geometric_mean(gains):.3f}, least {min(gains):.3f}"
    )


if __name__ == "__main__":
    main()
