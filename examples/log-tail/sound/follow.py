"""Follows a log up to its last line break, and starts again when what it has read is no longer there."""
import sqlite3
from pathlib import Path
from zlib import crc32

log = Path("access.log").read_text()
log = log[:log.rfind("\n") + 1]
with sqlite3.connect("hits.db") as db:
    offset, checksum = db.execute("SELECT offset, checksum FROM place").fetchone()
    if crc32(log[:offset].encode()) != checksum:
        offset = 0
    db.executemany("INSERT INTO hits VALUES (?)", [[line] for line in log[offset:].splitlines()])
    db.execute("UPDATE place SET offset = ?, checksum = ?", [len(log), crc32(log.encode())])
