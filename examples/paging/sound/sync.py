"""Copies changed customers a page at a time, each from the last time and key of the one before."""
import sqlite3

PAGE = "SELECT id, city, updated_at FROM customers WHERE (updated_at, id) > (?, ?) ORDER BY updated_at, id LIMIT 2"

crm = sqlite3.connect("crm.db", timeout=20)
with sqlite3.connect("warehouse.db") as db:
    cursor = db.execute("SELECT updated_at, id FROM customers ORDER BY 1 DESC, 2 DESC").fetchone() or ("", 0)
    while rows := crm.execute(PAGE, cursor).fetchall():
        db.executemany("INSERT OR REPLACE INTO customers VALUES (?, ?, ?)", rows)
        cursor = rows[-1][2], rows[-1][0]
