"""Loads a log's new lines under a lease of one minute, and writes only if the position has not moved since."""
import json
import sqlite3
import time
from pathlib import Path

db = sqlite3.connect("warehouse.db", timeout=20)
with db:
    if db.execute("UPDATE job SET lease_ends = ?1 + 60 WHERE lease_ends < ?1", [time.time()]).rowcount == 0:
        raise SystemExit("another run has the lease")

done, = db.execute("SELECT done FROM job").fetchone()
lines = Path("orders.jsonl").read_text().splitlines()
with db:
    if db.execute("UPDATE job SET done = ?, lease_ends = 0 WHERE done = ?", [len(lines), done]).rowcount == 1:
        db.executemany("INSERT INTO orders VALUES (:order_id, :cents)", map(json.loads, lines[done:]))
