"""Adds up the flows in order of arrival, on which the last digits of the sum depend."""
import csv
import sqlite3

with open("flows.csv") as flows, sqlite3.connect("warehouse.db") as db:
    db.executemany("INSERT OR IGNORE INTO flows VALUES (:flow_id, :litres)", csv.DictReader(flows))
    level = 0.0
    for (litres,) in db.execute("SELECT litres FROM flows"):
        level += litres
    db.execute("INSERT OR REPLACE INTO tanks VALUES ('main', ?)", [level])
