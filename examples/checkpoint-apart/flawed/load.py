"""Loads the new lines of a log, then notes in a file how far it got. A crash between the two loads them again."""
import json
import sqlite3
from pathlib import Path

offset = Path("offset.txt")
done = int(offset.read_text()) if offset.exists() else 0
lines = Path("clicks.jsonl").read_text().splitlines()

with sqlite3.connect("warehouse.db") as db:
    db.executemany("INSERT INTO clicks VALUES (:page, :second)", map(json.loads, lines[done:]))

Path("offset.tmp").write_text(str(len(lines)))
Path("offset.tmp").replace(offset)
