"""Stores each order with its outgoing message, then relays the messages. Billing knows a repeat by its key."""
import csv
import json
import os
from http import HTTPStatus
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psycopg2


def send(order_id: str, currency: str, body: str) -> bool:
    """False if billing will never take it. Any other failure ends the run, which is then retried."""
    headers = {"Content-Type": "application/json", "Idempotency-Key": order_id}
    try:
        urlopen(Request(f"{os.environ['BILLING_URL']}/invoices/{currency}", body.encode(), headers)).close()
    except HTTPError as error:
        if error.code == HTTPStatus.UNPROCESSABLE_ENTITY:
            return False
        raise
    return True


db = psycopg2.connect(os.environ["DATABASE_URL"])
sql = db.cursor()

with open("orders.csv") as orders, db:
    for order in csv.DictReader(orders):
        sql.execute("INSERT INTO orders VALUES (%(order_id)s, %(currency)s, %(cents)s) ON CONFLICT DO NOTHING", order)
        if sql.rowcount == 1:
            sql.execute("INSERT INTO outbox VALUES (%s, %s, %s)",
                        [order["order_id"], order["currency"], json.dumps(order)])

while True:
    with db:
        sql.execute("DELETE FROM outbox WHERE order_id = (SELECT min(order_id) FROM outbox) RETURNING *")
        message = sql.fetchone()
        if message is None:
            break
        if not send(*message):
            sql.execute("INSERT INTO dead_letters VALUES (%s, %s, %s)", message)
