"""Stores each order with the batch that first brought it."""
import csv
import os
import sqlite3

with open("orders.csv") as orders, sqlite3.connect("warehouse.db") as db:
    for order in csv.DictReader(orders):
        order["batch"] = os.environ["SAMESINK_BATCH"]
        db.execute("INSERT OR IGNORE INTO orders VALUES (:order_id, :customer, :cents, :batch)", order)
