"""A balance moves only in the transaction that first enters the idempotency key."""
import csv
import os

import psycopg2

ENTER = "INSERT INTO entries VALUES (%(key)s, %(account)s, %(cents)s) ON CONFLICT DO NOTHING"
APPLY = "UPDATE balances SET cents = cents + %(cents)s WHERE account = %(account)s"

with open("payments.csv") as payments, psycopg2.connect(os.environ["DATABASE_URL"]) as db, db.cursor() as sql:
    for payment in csv.DictReader(payments):
        sql.execute(ENTER, payment)
        if sql.rowcount == 1:
            sql.execute(APPLY, payment)
