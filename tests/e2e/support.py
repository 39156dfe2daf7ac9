"""Writes tiny pipelines into temporary folders, checks them with the binary in $SAMESINK, and reads the reports."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Optional, Sequence, Union

SAMESINK = os.path.abspath(os.environ["SAMESINK"])
PATIENCE = 300  # Seconds. Only a hang comes near it.
TESTS_AT_ONCE = 4  # A check spends most of its time waiting for the clock's next second.
SKIPPED = 77  # The exit code by which ctest knows that a file did not run all of its tests.

FILES = '[sinks.out]\ntype = "files"\npath = "out"\n'
EMPTY_OUTPUT = "mkdir out && : > out/rows.jsonl"
APPEND = "cat in.jsonl >> out/rows.jsonl"
MERGE = "sort -u in.jsonl out/rows.jsonl > merged.$$; mv merged.$$ out/rows.jsonl"

WAIT = 'touch "$TEST_ROOT/open/started"; sleep 200'

SQLITE = '[sinks.db]\ntype = "sqlite"\npath = "data.db"\n'

Files = Mapping[str, Union[str, bytes]]


def lines(*records: Mapping[str, Any]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def numbered(count: int) -> str:
    return lines(*({"id": number, "n": 10 * number} for number in range(1, count + 1)))


def sql(statements: str) -> str:
    """A shell command that runs SQL on data.db, where the table `input` holds the records of in.jsonl."""
    records = "json_each('[' || replace(trim(readfile('in.jsonl'), char(10)), char(10), ',') || ']')"
    return (
        "sqlite3 -bail -cmd '.timeout 20000' data.db <<SQL\n"
        f"CREATE TEMP TABLE input AS SELECT value ->> 'id' AS id, value ->> 'n' AS n FROM {records};\n"
        f"{statements}\nSQL\n"
    )


def fetched_python(sink: str) -> str:
    """The Python that has a sink's packages, and so those that write to it too."""
    said = subprocess.run([SAMESINK, "fetch", sink], check=True, text=True, capture_output=True).stdout
    return said.strip().partition(" in ")[2] + "/bin/python3"


def wait_until(condition: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.01)


@dataclass
class Result:
    code: int
    output: str
    report: dict[str, Any]

    @property
    def findings(self) -> list[tuple[str, str]]:
        """Each finding's id and saved scenario, which hold all that must not vary between checks."""
        return [(finding["id"], finding["scenario_text"]) for finding in self.report["findings"]]

    def saved_by(self, reduction: str) -> dict[str, Any]:
        return next(one for one in self.report["reductions"] if one["name"] == reduction)


class Project:
    """A pipeline's folder, beside a scratch folder of its own that shows whatever a check leaves behind."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / "project"
        self.scratch = root / "scratch"
        self.report = root / "report.json"
        self.launcher: Sequence[str] = [SAMESINK]
        self.env = {**os.environ, "SAMESINK_SCRATCH": str(self.scratch), "TEST_ROOT": str(root)}
        self.folder.mkdir()
        self.scratch.mkdir()
        # Under root, PostgreSQL runs as another user, who must be able to reach the scratch folder.
        root.chmod(0o755)

    def write(self, files: Files) -> None:
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [*self.launcher, *arguments], cwd=self.folder, env=self.env, text=True, errors="replace",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def finish(self, process: "subprocess.Popen[str]", typed: str = "") -> Result:
        with process:
            try:
                output = process.communicate(typed, timeout=PATIENCE)[0]
            finally:
                process.kill()
        report = json.loads(self.report.read_text()) if self.report.exists() else {}
        self.report.unlink(missing_ok=True)
        return Result(process.returncode, output, report)

    def samesink(self, *arguments: str, typed: str = "") -> Result:
        return self.finish(self.start(*arguments), typed)

    def start_check(self, faults: str, *options: str, jobs: int = 1, trials: int = 4) -> "subprocess.Popen[str]":
        chosen = [f"--fault={fault}" for fault in faults.split()]
        return self.start("run", *chosen, *options, f"--jobs={jobs}", f"--trials={trials}", f"--json={self.report}")

    def check(self, faults: str = "", *options: str, jobs: int = 1, trials: int = 4) -> Result:
        return self.finish(self.start_check(faults, *options, jobs=jobs, trials=trials))

    def play(self, scenario: str) -> Result:
        self.write({"trial.toml": scenario})
        return self.check("", "--scenario=trial.toml")

    def replay(self, scenario: str, *options: str, typed: str = "") -> Result:
        return self.samesink("replay", scenario, *options, f"--json={self.report}", typed=typed)

    def contents(self) -> dict[str, object]:
        """Everything in the folder but .samesink: kinds, modes, bytes, link targets and the mtimes of files."""
        found: dict[str, object] = {}
        for path in self.folder.rglob("*"):
            name, status = str(path.relative_to(self.folder)), path.lstat()
            if path.is_symlink():
                found[name] = os.readlink(path)
            elif not name.startswith(".samesink"):
                found[name] = (status.st_mode, path.is_file() and (status.st_mtime_ns, path.read_bytes()))
        return found

    def processes(self) -> list[str]:
        """The live processes that work under this project's root, which servers and pipelines all do."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if Path(os.readlink(process / "cwd")).is_relative_to(self.root):
                    found.append(f"{process.name} {(process / 'comm').read_text().strip()}")
            except OSError:
                continue
        return found


class Case(unittest.TestCase):
    maxDiff = None

    def temporary(self, parent: Optional[str] = None) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="e2e-", dir=parent)
        self.addCleanup(folder.cleanup)
        return Path(folder.name).resolve()

    def project(self, files: Files) -> Project:
        project = Project(self.temporary())
        project.write(files)
        return project

    def pipeline(self, job: str, *, records: str = numbered(2), source: Optional[str] = "", sinks: str = FILES,
                 setup: str = EMPTY_OUTPUT, options: str = "", more: str = "", files: Files = {}) -> Project:
        """A shell script that reads in.jsonl. `options`, `source` and `more` are lines for the spec."""
        spec = f'[pipeline]\nrun = ["sh", "-e", "job.sh"]\nsetup = {json.dumps(setup)}\n{options}\n'
        if source is not None:
            spec += f'[source]\nfile = "in.jsonl"\n{source}\n'
        return self.project({"samesink.toml": f"{spec}{sinks}\n{more}\n", "job.sh": job, "in.jsonl": records, **files})

    def database(self, job: str, schema: str, *, sinks: str = SQLITE, **keywords: Any) -> Project:
        project = self.pipeline(job, sinks=sinks, setup="sqlite3 data.db < schema.sql", **keywords)
        project.write({"schema.sql": schema})
        return project

    def script(self, code: str, sinks: str, *, python: str = "python3", setup: str = "", shared: str = "",
               **keywords: Any) -> Project:
        """A pipeline in Python. `shared` comes before both `code` and `setup`, and `records` holds the delivery."""
        start = 'import json, os\nrecords = [json.loads(line) for line in open("in.jsonl")]\n'
        return self.pipeline(f"exec {python} job.py", sinks=sinks, setup=f"{python} setup.py" if setup else "true",
                             files={"job.py": start + shared + code, "setup.py": "import os\n" + shared + setup},
                             **keywords)

    def rows_after(self, project: Project, scenario: str = "[[step]]") -> str:
        """The sinks' rows at the end of one trial, as `--keep` lists them."""
        project.write({"kept.toml": scenario})
        result = project.replay("kept.toml", "--keep")
        self.assertIn(result.code, (0, 1), result.output)
        return (project.folder / ".samesink/kept/kept/trial/sinks.tsv").read_text()

    def assert_server_death_is_an_error(self, project: Project, program: str, phrase: str) -> None:
        """The pipeline must create `started` in $TEST_ROOT/open, and then wait."""
        (project.root / "open").mkdir()
        with open(project.folder / "samesink.toml", "a") as spec:
            spec.write(f'[workspace]\nwritable = ["{project.root}/open"]\n')
        check = project.start_check("rerun")
        wait_until(lambda: (project.root / "open/started").exists() or check.poll() is not None, "the run has started")
        for process in project.processes():
            if process.split()[1].startswith(program):
                os.kill(int(process.split()[0]), signal.SIGKILL)
        result = project.finish(check)
        self.assert_exit(result, 2, phrase)
        self.assertEqual(result.report["findings"], [])
        self.assert_nothing_left(project)

    def assert_exit(self, result: Result, code: int, *phrases: str) -> None:
        self.assertEqual(result.code, code, result.output)
        for phrase in phrases:
            self.assertIn(phrase, " ".join(result.output.split()))

    def assert_passes(self, result: Result) -> None:
        """Passes, and not for want of trials."""
        self.assert_exit(result, 0)
        for account in [*result.report["faults"].values(), *result.report["scenarios"]]:
            self.assertEqual(account["verdict"], "pass", result.output)
            self.assertGreater(account["trials"], 0, result.output)

    def assert_finds(self, result: Result, symptom: str, records: Optional[int] = None) -> dict[str, Any]:
        self.assert_exit(result, 1)
        matches = [finding for finding in result.report["findings"] if finding["symptoms"][0] == symptom]
        self.assertTrue(matches, result.output)
        if records is not None:
            self.assertEqual(matches[0]["records"], records, result.output)
        return matches[0]

    def assert_inconclusive(self, result: Result, *phrases: str) -> None:
        self.assert_exit(result, 3, *phrases)
        self.assertEqual((result.report["verdict"], result.report["findings"]), ("inconclusive", []))

    def assert_nothing_left(self, project: Project) -> None:
        self.assertEqual(project.processes(), [])
        self.assertEqual(os.listdir(project.scratch), [])


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases_in(test) if isinstance(test, unittest.TestSuite) else [test]


class ThreadedRunner(unittest.TextTestRunner):
    def run(self, test: Any) -> Any:
        def run_all(result: unittest.TestResult) -> None:
            with ThreadPoolExecutor(TESTS_AT_ONCE) as pool:
                list(pool.map(lambda case: case.run(result), cases_in(test)))

        return super().run(run_all)  # type: ignore[arg-type]


def main() -> None:
    result = unittest.main(testRunner=ThreadedRunner, exit=False).result
    for test, reason in result.skipped:
        print(f"skipped {test.id().removeprefix('__main__.')}: {reason}")  # For ci/skips.py.
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
