#!/usr/bin/env python3
"""Measures how often the spec that `samesink init` drafts finds a flaw that the pipeline's own spec finds.

Each pipeline whose spec fails `rerun` or `kill` is copied without that spec. `init` gets its command and variables, and
with --setup its setup command too.
"""
import argparse
import os
import shlex
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FINDING, ERROR = 1, 2


def as_line(command: str | list[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def run(words: list[str], folder: Path, variables: dict[str, str]) -> tuple[int, str]:
    done = subprocess.run(["timeout", "600", *words], cwd=folder, env=os.environ | variables, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    return done.returncode, done.stdout


def outcome(case: Path, samesink: str, with_setup: bool) -> str | None:
    """Empty if the draft finds a flaw, and None if the pipeline's own spec finds none."""
    pipeline = tomllib.loads((case / "samesink.toml").read_text())["pipeline"]
    variables = pipeline.get("env", {})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(case, Path(scratch, "job"), symlinks=True))
        check = [samesink, "run", "--fault", "rerun", "--fault", "kill", "--fail-fast", "--jobs", "1",
                 "--out", f"{scratch}/out"]
        status, said = run(check, folder, {})
        if status == ERROR:
            raise SystemExit(f"{case} cannot be checked: {said}")
        if status != FINDING:
            return None
        shutil.rmtree(f"{scratch}/out")
        (folder / "samesink.toml").unlink()
        setup = ["--setup", as_line(pipeline["setup"])] if with_setup and "setup" in pipeline else []
        status, said = run([samesink, "init", *setup, "--", as_line(pipeline["run"])], folder, variables)
        if status != 0:
            return "no draft: " + " ".join(said.split())[:200]
        status, _ = run(check, folder, variables)
        return "" if status == FINDING else f"the draft's check exits {status}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, default=sorted(ROOT.glob("examples/*/flawed")))
    parser.add_argument("--bin", type=Path, default=ROOT / "build/samesink")
    parser.add_argument("--setup", action="store_true", help="give init each pipeline's setup command")
    options = parser.parse_args()
    outcomes = []
    for case in options.cases:
        if (missed := outcome(case, str(options.bin.resolve()), options.setup)) is not None:
            outcomes.append(missed)
            print(f"{case}: {missed or 'found'}", flush=True)
    print(f"found {outcomes.count('')} of {len(outcomes)}")


if __name__ == "__main__":
    main()
