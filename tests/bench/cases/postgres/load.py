import csv
import os

import psycopg2

with open("orders.csv") as orders, psycopg2.connect(os.environ["DATABASE_URL"]) as db:
    db.cursor().executemany("INSERT INTO orders VALUES (%(id)s, %(cents)s) ON CONFLICT DO NOTHING",
                            csv.DictReader(orders))
