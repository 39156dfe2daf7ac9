"""Loads the new lines of a log, and notes how far it got in the same transaction."""
import json
import sqlite3
from pathlib import Path

with sqlite3.connect("warehouse.db") as db:
    db.execute("BEGIN IMMEDIATE")
    (done,) = db.execute("SELECT lines FROM progress").fetchone()
    lines = Path("clicks.jsonl").read_text().splitlines()
    db.executemany("INSERT INTO clicks VALUES (:page, :second)", map(json.loads, lines[done:]))
    db.execute("UPDATE progress SET lines = ?", [len(lines)])
