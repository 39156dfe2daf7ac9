"""Starts the program that the wheel carries."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Union

from .report import Report, read_report

PROGRAM = Path(__file__).with_name("bin") / "samesink"
VERDICT_CODES = (0, 1, 3)

AnyPath = Union[str, "os.PathLike[str]"]


class Error(Exception):
    """The program came to no verdict. The message is its own."""


def environment() -> dict[str, str]:
    """The program looks along the PATH for what the extras bring, and this environment may not be activated."""
    folders = [*os.get_exec_path(), sysconfig.get_path("scripts")]
    return {**os.environ, "PATH": os.pathsep.join(dict.fromkeys(folders))}


def run(*arguments: str) -> str:
    done = subprocess.run([PROGRAM, *arguments], env=environment(), stdin=subprocess.DEVNULL, capture_output=True,
                          encoding="utf-8", errors="replace")
    if done.returncode not in VERDICT_CODES:
        raise Error(done.stderr.strip() or f"samesink ended with status {done.returncode}")
    return done.stdout


def check(folder: AnyPath = ".", *, faults: Iterable[str] = (), scenarios: Iterable[AnyPath] = (),
          flags: Iterable[str] = ()) -> Report:
    """`samesink run` on a spec or its folder. With no fault and no scenario file, it tries those of the spec."""
    chosen = [*(f"--fault={name}" for name in faults), *(f"--scenario={os.fspath(file)}" for file in scenarios)]
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "report.json")
        text = run("run", *chosen, *flags, f"--json={file}", "--", os.fspath(folder))
        return read_report(json.loads(file.read_bytes()), text)


def main() -> None:
    # Python ignores these two, and a pipeline would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execve(PROGRAM, ["samesink", *sys.argv[1:]], environment())
