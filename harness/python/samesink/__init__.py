"""Tests whether a data pipeline is idempotent, by running the samesink program."""

from .program import Error, check
from .report import CodeLine, Diagnosis, Finding, Note, Report, Result

__all__ = ["CodeLine", "Diagnosis", "Error", "Finding", "Note", "Report", "Result", "check"]
