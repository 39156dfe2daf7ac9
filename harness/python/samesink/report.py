"""The parts of the JSON report that tests ask about, with their types. docs/report.schema.json describes each key."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, Optional, TypeVar

Json = dict[str, Any]
Part = TypeVar("Part")


@dataclass(frozen=True)
class Note:
    text: str
    hint: str


@dataclass(frozen=True)
class Result:
    """Of one fault or scenario file."""
    name: str
    verdict: Literal["pass", "fail", "inconclusive", "skipped"]
    reason: str
    trials: int
    points: int
    failed: int
    exhaustive: bool


@dataclass(frozen=True)
class Diagnosis:
    pattern: str
    name: str
    cause: str
    remedy: str


@dataclass(frozen=True)
class CodeLine:
    effect: str
    file: str
    line: int
    code: str


@dataclass(frozen=True)
class Finding:
    id: str
    faults: list[str]
    symptoms: list[str]
    table: str
    summary: str
    scenario: str
    diagnosis: Optional[Diagnosis]
    lines: list[CodeLine]


@dataclass(frozen=True)
class Report:
    verdict: Literal["pass", "fail", "inconclusive"]
    faults: dict[str, Result] = field(repr=False)
    scenarios: list[Result] = field(repr=False)
    findings: list[Finding] = field(repr=False)
    accepted: list[Finding] = field(repr=False)
    doubts: list[Note] = field(repr=False)
    warnings: list[Note] = field(repr=False)
    unexercised: list[str] = field(repr=False)
    text: str = field(repr=False)  # As the terminal shows it.
    json: Json = field(repr=False)  # Every key.

    def __bool__(self) -> bool:
        """So that `assert check(...)` cannot pass a failure."""
        return self.verdict == "pass"


def read(kind: type[Part], data: Json, **own: Any) -> Part:
    given = {**data, **own}
    return kind(**{key.name: given[key.name] for key in fields(kind)})  # type: ignore[arg-type]


def read_finding(data: Json) -> Finding:
    return read(Finding, data, diagnosis=data["diagnosis"] and read(Diagnosis, data["diagnosis"]),
                lines=[read(CodeLine, line) for line in data["lines"]])


def read_report(data: Json, text: str) -> Report:
    return read(Report, data, text=text, json=data,
                faults={name: read(Result, result) for name, result in data["faults"].items()},
                scenarios=[read(Result, result) for result in data["scenarios"]],
                **{key: [read_finding(finding) for finding in data[key]] for key in ("findings", "accepted")},
                **{key: [read(Note, note) for note in data[key]] for key in ("doubts", "warnings")})
