#!/usr/bin/env python3
"""Prints samesink's speed as a Markdown table. Use an optimised build on an idle machine."""
import argparse
import json
import os
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from measure import Cost, measure, tree_mib
from pipelines import (add_venv, clean_run_cpu, moto_server, orders, runs_alone, sink_types, write_exporter,
                       write_loader, write_uploader)

ROOT = Path(__file__).resolve().parents[2]
REPEATS = 3

Report = dict[str, Any]


class Skipped(Exception):
    """The row has nothing to measure."""


def note(text: str) -> None:
    print(f"  {text}", file=sys.stderr)


@dataclass(frozen=True)
class Bench:
    program: Path
    cases: list[Path]
    most_cases: int
    jobs: int
    scale: float
    scratch: Path

    def size(self, full: int) -> int:
        return max(round(full * self.scale), 3)

    def check(self, folder: Path, *words: str, watch_memory: bool = False) -> tuple[Cost, Report]:
        """Each word is a flag, or the name of a fault."""
        # A new --out each time, or earlier findings would be tried first.
        with tempfile.TemporaryDirectory(dir=self.scratch) as out:
            file = Path(out, "report.json")
            argv = [str(self.program), "run", str(folder), f"--jobs={self.jobs}", f"--out={out}", f"--json={file}"]
            argv += [word if word.startswith("-") else f"--fault={word}" for word in words]
            cost, _ = measure(argv, watch_memory=watch_memory)
            report: Report = json.loads(file.read_text())
        note(f"{folder} {' '.join(words)}: {report['verdict']}, {report['runs']} runs, "
             f"{cost.wall:.2f} s, {cost.cpu:.2f} s of CPU")
        return cost, report

    def passing(self, folder: Path, *words: str, watch_memory: bool = False) -> tuple[Cost, Report]:
        cost, report = self.check(folder, *words, watch_memory=watch_memory)
        if report["verdict"] != "pass":
            raise RuntimeError(f"the verdict on {folder.name} is {report['verdict']}: {report.get('error') or ''}")
        return cost, report

    def first_cases(self, figure: Callable[[Path], float | None], cases: Iterable[Path]) -> list[float]:
        """The figures of the first cases that have one."""
        figures = list(islice(filter(None, map(figure, cases)), self.most_cases))
        if not figures:
            raise Skipped("no case fits")
        return figures

    def against_brute_force(self, fault: str, fits: Callable[[set[str]], bool]) -> str:
        def ratio(case: Path) -> float | None:
            ours, report = self.check(case, fault)
            if report["verdict"] != "pass":
                return None
            theirs, report = self.check(case, fault, "--no-prune")
            return theirs.cpu / ours.cpu if report["verdict"] == "pass" else None

        ratios = self.first_cases(ratio, (case for case in self.cases if fits(sink_types(case))))
        mean = statistics.geometric_mean(ratios)
        return f"{mean:.1f}x ({spread(ratios)})"


def spread(figures: list[float]) -> str:
    return "1 case" if len(figures) == 1 else f"{len(figures)} cases, {min(figures):.1f} to {max(figures):.1f}"


def kill(bench: Bench) -> str:
    return bench.against_brute_force("kill", lambda sinks: sinks == {"sqlite"})


def concurrent(bench: Bench) -> str:
    return bench.against_brute_force("concurrent", lambda sinks: sinks == {"sqlite"})


def postgres(bench: Bench) -> str:
    return bench.against_brute_force("kill", lambda sinks: "postgres" in sinks)


def commits(bench: Bench) -> str:
    rows = bench.size(200)
    cost, report = bench.passing(write_loader(bench.scratch / "commits", orders(rows), commit_each=True), "kill")
    return f"{report['faults']['kill']['points']:,} points in {report['runs']} runs and {cost.wall:.0f} s ({rows} rows)"


def in_clean_runs(bench: Bench, *words: str) -> str:
    def ratio(case: Path) -> float | None:
        cost, report = bench.check(case, "--fail-fast", *words)
        if report["verdict"] != "pass":
            return None
        clean = [clean_run_cpu(case)]
        clean += [clean_run_cpu(case) for _ in range(REPEATS - 1 if clean[0] < 3 else 0)]
        note(f"{case}: {cost.cpu / statistics.median(clean):.0f} clean runs of {statistics.median(clean):.3f} s")
        return cost.cpu / statistics.median(clean)

    figures = bench.first_cases(ratio, filter(runs_alone, bench.cases))
    return f"{statistics.median(figures):.0f} ({spread(figures)})"


def output_files(bench: Bench) -> str:
    counts = bench.size(30), 10 * bench.size(30)
    few, many = (bench.passing(write_exporter(bench.scratch / f"export-{count}", count), "kill")[0] for count in counts)
    return f"{many.cpu / few.cpu:.1f}x ({counts[1]} files in {many.wall:.1f} s)"


def trials(bench: Bench) -> str:
    folder = write_loader(bench.scratch / "trials", orders(30))
    counts = bench.size(50), 10 * bench.size(50)
    few, many = (bench.passing(folder, "duplicate", "reorder", "combined", f"--trials={count}")[0] for count in counts)
    return f"{many.cpu / few.cpu:.1f}x ({counts[1]} trials in {many.wall:.1f} s)"


def million(bench: Bench) -> str:
    counts = bench.size(100_000), 10 * bench.size(100_000)
    folders = [write_loader(bench.scratch / f"load-{count}", orders(count)) for count in counts]
    small, large = (bench.passing(folder, "rerun", "kill", watch_memory=True)[0] for folder in folders)
    ratio = large.wall / small.wall
    return f"{ratio:.1f}x, {large.peak_mib:.0f} MiB ({counts[1]:,} records in {large.wall:.1f} s)"


def shrink(bench: Bench) -> str:
    records = orders(bench.size(10_000))
    records[len(records) * 3 // 4] = records[len(records) // 3].replace(",1,", ",2,")
    _, flawed = bench.check(write_loader(bench.scratch / "flawed", records, sound=False), "reorder")
    if not flawed["findings"]:
        raise RuntimeError(f"the verdict on the flawed loader is {flawed['verdict']}")
    return f"{flawed['runs']} runs from {len(records):,} records to {flawed['findings'][0]['records']}"


def venv(bench: Bench) -> str:
    files = bench.size(20_000)
    folders = [write_loader(bench.scratch / "bare", orders(6)),
               add_venv(write_loader(bench.scratch / "venv", orders(6)), files)]
    rounds = [[bench.passing(folder, "rerun", "kill")[0] for folder in folders] for _ in range(REPEATS)]
    wall = statistics.median(full.wall / bare.wall for bare, full in rounds)
    cpu = statistics.median(full.cpu / bare.cpu for bare, full in rounds)
    return f"{wall:.2f}x wall, {cpu:.2f}x CPU ({files:,} files)"


def kafka(bench: Bench, faults: str) -> str:
    folder = ROOT / "examples/kafka-offsets/sound"
    argv = [str(bench.program), "-v", "run", str(folder), f"--jobs={bench.jobs}", f"--fault={faults}"]
    cost, output = measure([*argv, f"--out={bench.scratch / 'kafka'}"], watch_memory=True, memory_of=tree_mib)
    if "\nPASS " not in output:
        raise RuntimeError(output.strip().splitlines()[-1])
    return (f"{cost.wall:.0f} s, {cost.cpu:.0f} s of CPU; {median_time(output, 'bus was put back')} to put the broker "
            f"back; {cost.peak_mib / bench.jobs:.0f} MiB for each worker")


def median_time(log: str, what: str) -> str:
    return f"{statistics.median(map(float, re.findall(what + r' in ([0-9.]+) ms', log))):.0f} ms"


def fetched_programs(bench: Bench, sink: str) -> str:
    return measure([str(bench.program), "fetch", sink])[1].strip().partition(" in ")[2] + "/bin"


def sink_time(bench: Bench, example: str, what: str, python_of: str = "") -> str:
    path = ([fetched_programs(bench, python_of)] if python_of else []) + os.get_exec_path()
    argv = ["env", "PATH=" + os.pathsep.join(path), str(bench.program), "-v", "run", "--jobs=1", "--fault=kill"]
    _, output = measure([*argv, str(ROOT / "examples" / example / "sound"), "--quick",
                         f"--out={bench.scratch / 'sinks'}"])
    if "\nPASS " not in output:
        raise RuntimeError(output.strip().splitlines()[-1])
    return median_time(output, what)


def uploader(bench: Bench) -> str:
    folder = write_uploader(bench.scratch / "uploader", orders(6))
    cost, report = bench.passing(folder)
    with moto_server(fetched_programs(bench, "aws") + "/python3") as variables:
        clean = statistics.median(clean_run_cpu(folder, variables) for _ in range(REPEATS))
    return f"{cost.cpu / clean:.0f} ({report['runs']} runs; a clean run takes {clean:.2f} s)"


def default_faults(bench: Bench) -> str:
    _, text = measure([str(bench.program), "run", "--help"])
    return ",".join(text.split("Faults on by default:")[1].split("Off by default:")[0].split())


@dataclass(frozen=True)
class Row:
    title: str
    figure: Callable[[Bench], str]


ROWS = {
    "kill": Row("`kill` on SQLite: the CPU time of `--no-prune` over the default's; geometric mean", kill),
    "concurrent": Row("The same for `concurrent`", concurrent),
    "postgres": Row("The same for `kill` on PostgreSQL", postgres),
    "commits": Row("`kill` on a loader that commits each row", commits),
    "whole": Row("The default faults on a sound case, in its own untraced clean runs; median",
                 lambda bench: in_clean_runs(bench, default_faults(bench))),
    "quick": Row("The same with `--quick`", lambda bench: in_clean_runs(bench, default_faults(bench), "--quick")),
    "every-kill": Row("The same for `kill` alone", lambda bench: in_clean_runs(bench, "kill")),
    "files": Row("`kill` on a job that writes many files, against a tenth of them", output_files),
    "trials": Row("`duplicate`, `reorder` and `combined`, against a tenth of the `--trials`", trials),
    "million": Row("`rerun` and `kill` on a one-transaction load, against a tenth of the records", million),
    "shrink": Row("Finding a failure, shrinking it to the two records that matter, and confirming", shrink),
    "kafka-kill": Row("`kill` on a Kafka consumer, the broker's start included", lambda bench: kafka(bench, "kill")),
    "kafka-whole": Row("Its default check", lambda bench: kafka(bench, default_faults(bench))),
    "aws": Row("Putting back an `aws` sink", lambda bench: sink_time(bench, "s3-landing", "cloud was put back")),
    "mysql": Row("Putting back a `mysql` sink", lambda bench: sink_time(bench, "mysql-reload", "was put back")),
    "lake": Row("Reading an Iceberg table", lambda bench: sink_time(bench, "tools/iceberg-append", "was read",
                                                                    python_of="iceberg")),
    "boto3": Row("A default check of a boto3 job, in its own clean runs", uploader),
    "venv": Row("`rerun` and `kill` with a large `.venv`, against none", venv),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/samesink", help="default: build/samesink")
    parser.add_argument("--cases", type=Path, nargs="+", default=[ROOT / "tests/bench/cases"],
                        metavar="FOLDER", help="pipelines, or folders of them; default: tests/bench/cases")
    parser.add_argument("--max-cases", type=int, default=5, metavar="N",
                        help="for each row, the first N that fit and pass, in a seeded order; default: 5")
    parser.add_argument("--only", action="append", choices=ROWS, help="only this row; may be repeated")
    parser.add_argument("--jobs", type=int, default=1, help="for samesink; default: 1")
    parser.add_argument("--scale", type=float, default=1, help="of the generated pipelines")
    args = parser.parse_args()
    for path in [args.bin, *args.cases]:
        if not path.exists():
            parser.error(f"there is no {path}")
    cases = sorted({spec.parent for folder in args.cases for spec in folder.rglob("samesink.toml")})
    random.Random(1).shuffle(cases)

    lines = ["| What | Measured |", "| --- | --- |"]
    broken = False
    with tempfile.TemporaryDirectory(prefix="samesink-bench-") as scratch:
        bench = Bench(args.bin.resolve(), cases, args.max_cases, args.jobs, args.scale, Path(scratch))
        for name in dict.fromkeys(args.only or ROWS):
            row = ROWS[name]
            print(f"{name}:", file=sys.stderr)
            try:
                cells = row.figure(bench)
            except Skipped as reason:
                cells = f"skipped: {reason}"
            except RuntimeError as error:
                cells, broken = f"not measured: {' '.join(str(error).split())}", True
            note(cells)
            lines.append(f"| {row.title} | {cells} |")
    print("\n".join(lines))
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
