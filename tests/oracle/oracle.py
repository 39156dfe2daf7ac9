"""Checks generated pipelines, with and without pruning, against verdicts that are known by construction.

    SAMESINK=build/samesink python3 tests/oracle/oracle.py --pipelines 500

A pipeline that gets a wrong verdict is kept, and its folder is named.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from designs import FAULTS, Design
from pipelines import write_pipeline

TRIALS = 8
RIGHT = ("true pass", "true fail")


def draw_case(draw: random.Random, fault: str) -> tuple[Design, bool]:
    """A design and whether it passes. Half do, however rare that is among designs."""
    passes = draw.random() < 0.5
    while True:
        design = Design.draw(draw)
        if design.passes(fault) is passes:
            return design, passes


def judge(samesink: str, seed: int, number: int) -> list[str]:
    """How the two checks of one pipeline turned out. The seed and the number alone decide the pipeline."""
    draw = random.Random(f"{seed}/{number}")
    fault = FAULTS[number % len(FAULTS)]
    design, passes = draw_case(draw, fault)
    folder = Path(tempfile.mkdtemp(prefix=f"oracle-{number}-"))
    write_pipeline(design, draw, folder)
    names = {0: "true pass", 1: "false alarm"} if passes else {0: "miss", 1: "true fail"}
    outcomes = []
    pruned = [samesink, "run", f"--fault={fault}", f"--seed={seed}", f"--trials={TRIALS}", "--jobs=1"]
    for command in pruned, [*pruned, "--no-prune"]:
        # Else the second check would begin with the findings of the first.
        shutil.rmtree(folder / ".samesink", ignore_errors=True)
        check = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        outcomes.append(names.get(check.returncode, "no verdict"))
        if outcomes[-1] not in RIGHT:
            print(f"{outcomes[-1]}: pipeline {number}, {design}\n  cd {folder}; {' '.join(command)}\n{check.stdout}",
                  flush=True)
    if set(outcomes) <= set(RIGHT):
        shutil.rmtree(folder)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pipelines", type=int, default=2 * len(FAULTS))
    parser.add_argument("--first", type=int, default=0, help="the number of the first pipeline")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--at-once", type=int, default=6, help="checks at a time; much of a check is waiting")
    options = parser.parse_args()
    samesink = os.path.abspath(os.environ["SAMESINK"])
    tally: Counter[str] = Counter()
    with ThreadPoolExecutor(options.at_once) as pool:
        numbers = range(options.first, options.first + options.pipelines)
        for outcomes in pool.map(lambda number: judge(samesink, options.seed, number), numbers):
            tally.update(outcomes)
    counts = ", ".join(f"{name}: {tally[name]}" for name in (*RIGHT, "miss", "false alarm", "no verdict"))
    print(f"{options.pipelines} pipelines, each with and without pruning; {counts}")
    return 0 if tally and set(tally) <= set(RIGHT) else 1


if __name__ == "__main__":
    sys.exit(main())
