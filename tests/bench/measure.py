"""Runs a command and says what it cost."""
import contextlib
import ctypes
import os
import re
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mib: float = 0


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def own_peak_mib(pid: int) -> float:
    """Of samesink's two processes, the keeper and its child. Neither pipelines nor servers count."""
    peak = 0.0
    with contextlib.suppress(OSError):
        for one in [str(pid), *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{one}/status").read_text())
            if found and os.path.samefile(f"/proc/{one}/exe", f"/proc/{pid}/exe"):
                peak += int(found[1]) / 1024
    return peak


def tree_mib(pid: int) -> float:
    """What a process and all its descendants hold now."""
    total = 0.0
    with contextlib.suppress(OSError):
        found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        total += int(found[1]) / 1024 if found else 0
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(tree_mib(int(child)) for child in children.read_text().split())
    return total


def measure(argv: list[str], *, watch_memory: bool = False,
            memory_of: Callable[[int], float] = own_peak_mib) -> tuple[Cost, str]:
    """Returns the cost, with the CPU time of every descendant, and what the command printed."""
    # Otherwise the children of a killed run would go to init, and their CPU time with them.
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError("cannot adopt orphaned processes")
    peaks = [0.0]
    ended = threading.Event()

    def watch(pid: int) -> None:
        while not ended.wait(0.02 if memory_of is own_peak_mib else 0.25):
            peaks.append(memory_of(pid))

    with tempfile.TemporaryFile("w+", errors="replace") as output:
        cpu, began = children_cpu(), time.monotonic()
        with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process:
            if watch_memory:
                threading.Thread(target=watch, args=(process.pid,), daemon=True).start()
            while os.wait()[0] != process.pid:
                pass
            wall = time.monotonic() - began
            ended.set()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0] != 0:
                pass
        output.seek(0)
        return Cost(wall, children_cpu() - cpu, max(peaks)), output.read()
