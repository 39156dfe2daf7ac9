"""Follows a log by its offset, and starts again when the log has become shorter."""
import sqlite3
from pathlib import Path

log = Path("access.log").read_text()
with sqlite3.connect("hits.db") as db:
    offset, = db.execute("SELECT offset FROM place").fetchone()
    if len(log) < offset:
        offset = 0
    db.executemany("INSERT INTO hits VALUES (?)", [[line] for line in log[offset:].splitlines()])
    db.execute("UPDATE place SET offset = ?", [len(log)])
