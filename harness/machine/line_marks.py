"""As sitecustomize, tells the tracer which of the project's lines each thread is at, by looking for a file named so.

Only the run that locates a finding's effects has it. The other side is harness/explain/code_lines.cpp.
"""

import importlib
import os
import sys
import threading
from typing import Any, Dict, Optional

MOST_MARKS = 50_000  # Each stops the run for the tracer.

workspace = os.environ.get("SAMESINK_WORKSPACE", "") + "/"
own_files: Dict[str, Optional[str]] = {}  # The pipeline's Python may be older than 3.9.
marks = 0


def own_file(frame: Any) -> Optional[str]:
    name = frame.f_code.co_filename
    if name not in own_files:
        path = os.path.abspath(name)
        is_own = path.startswith(workspace) and not name.startswith("<") and "-packages/" not in path
        own_files[name] = path[len(workspace):].replace("/", "\\") if is_own else None
    return own_files[name]


def mark(frame: Any) -> None:
    global marks
    marks += 1
    while frame and not own_file(frame):
        frame = frame.f_back
    if marks > MOST_MARKS:
        sys.settrace(None)
    place = f"{own_file(frame)}:{frame.f_lineno}" if frame and marks <= MOST_MARKS else ""
    os.access(f"{workspace}.samesink-line:{place}", os.F_OK)


def follow(frame: Any, event: str, _: object) -> Any:
    if not own_file(frame):
        return None
    if event in ("line", "return"):
        mark(frame if event == "line" else frame.f_back)
    return follow


threading.settrace(follow)
sys.settrace(follow)

# The interpreter may have a module of this name too.
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
this = sys.modules.pop(__name__)
try:
    importlib.import_module(__name__)
except ImportError:
    sys.modules[__name__] = this
