import csv
import sqlite3

with open("orders.csv") as orders, sqlite3.connect("shop.db") as db:
    db.executemany("REPLACE INTO orders VALUES (:id, :cents)", csv.DictReader(orders))
