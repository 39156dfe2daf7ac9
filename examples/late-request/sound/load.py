"""Keeps each parcel's status in PostgreSQL, where a stale statement changes nothing."""
import json
import os
from contextlib import closing

import psycopg2

SAVE = """INSERT INTO parcels VALUES (%(parcel)s, %(status)s, %(version)s)
          ON CONFLICT (parcel) DO UPDATE SET status = excluded.status, version = excluded.version
          WHERE parcels.version < excluded.version"""

with open("scans.jsonl") as scans:
    for scan in map(json.loads, scans):
        while True:
            try:
                with closing(psycopg2.connect(os.environ["DATABASE_URL"])) as db:
                    db.autocommit = True
                    db.cursor().execute(SAVE, scan)
                break
            except psycopg2.OperationalError:
                continue
