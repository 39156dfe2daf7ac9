"""Stores an order under its key, then marks it as seen. The cache saves work, and nothing depends on it."""
import csv
import os
import sqlite3

import redis

cache = redis.Redis.from_url(os.environ["REDIS_URL"])
db = sqlite3.connect("warehouse.db", isolation_level=None)
with open("orders.csv") as orders:
    for order in csv.DictReader(orders):
        seen = f"seen:{order['order_id']}"
        if not cache.exists(seen):
            db.execute("INSERT OR IGNORE INTO orders VALUES (:order_id, :customer, :cents)", order)
            cache.set(seen, 1, ex=86400)
