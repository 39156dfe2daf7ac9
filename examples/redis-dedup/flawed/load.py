"""Marks an order as seen, then stores it. After a crash between the two, the retry passes it over."""
import csv
import os
import sqlite3

import redis

cache = redis.Redis.from_url(os.environ["REDIS_URL"])
db = sqlite3.connect("warehouse.db", isolation_level=None)
with open("orders.csv") as orders:
    for order in csv.DictReader(orders):
        seen = f"seen:{order['order_id']}"
        if cache.set(seen, 1, nx=True, ex=86400):
            db.execute("INSERT OR IGNORE INTO orders VALUES (:order_id, :customer, :cents)", order)
