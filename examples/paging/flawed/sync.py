"""Copies changed customers a page at a time. A change moves its row to the end, and so shifts the pages."""
import sqlite3

PAGE = "SELECT id, city, updated_at FROM customers WHERE (updated_at, id) > (?, ?) ORDER BY updated_at, id LIMIT 2"

crm = sqlite3.connect("crm.db", timeout=20)
with sqlite3.connect("warehouse.db") as db:
    cursor = db.execute("SELECT updated_at, id FROM customers ORDER BY 1 DESC, 2 DESC").fetchone() or ("", 0)
    offset = 0
    while rows := crm.execute(f"{PAGE} OFFSET ?", [*cursor, offset]).fetchall():
        db.executemany("INSERT OR REPLACE INTO customers VALUES (?, ?, ?)", rows)
        offset += len(rows)
