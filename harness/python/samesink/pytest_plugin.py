"""Collects each samesink.toml, with a test for each of its faults and scenario files."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

import pytest

from .program import Error, check, run


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--samesink", default="", metavar="FLAGS", help="for `samesink run`: --samesink='--quick'")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "samesink: a fault or a scenario of a samesink.toml")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Optional[pytest.Collector]:
    return Spec.from_parent(parent, path=file_path) if file_path.name == "samesink.toml" else None


class Spec(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            lines = run("list", str(self.path)).splitlines()
        except Error as error:
            raise self.CollectError(str(error)) from None
        for kind, name in (line.split(" ", 1) for line in lines):
            yield Trials.from_parent(self, name=name, is_fault=kind == "fault")


class Trials(pytest.Item):
    def __init__(self, *, is_fault: bool, **rest: Any) -> None:
        super().__init__(**rest)
        self.is_fault = is_fault
        self.add_marker("samesink")

    def runtest(self) -> None:
        flags = shlex.split(self.config.getoption("--samesink"))
        if self.is_fault:
            report = check(self.path, faults=[self.name], flags=flags)
        else:
            report = check(self.path, scenarios=[self.path.parent / self.name], flags=flags)
        for warning in report.warnings:
            self.warn(pytest.PytestWarning(f"{warning.text}; {warning.hint}" if warning.hint else warning.text))
        result = report.faults.get(self.name)
        if result and result.verdict == "skipped" and not report.findings:
            pytest.skip(result.reason)
        if not report:
            raise Error(report.text)

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        return str(excinfo.value) if isinstance(excinfo.value, Error) else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.name}: {self.name}"
