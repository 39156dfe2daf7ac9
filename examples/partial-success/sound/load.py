"""Commits each new order together with its items."""
import json
import sqlite3

db = sqlite3.connect("warehouse.db")
with open("orders.jsonl") as orders:
    for order in map(json.loads, orders):
        is_new = db.execute("INSERT OR IGNORE INTO orders VALUES (:order_id, :customer)", order).rowcount
        if is_new:
            db.executemany("INSERT INTO items VALUES (?, ?)", [(order["order_id"], sku) for sku in order["skus"]])
        db.commit()
