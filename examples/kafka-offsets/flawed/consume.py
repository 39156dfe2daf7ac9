"""Stores the orders of a topic. The offset is committed first."""
import json
import os

import psycopg2
from confluent_kafka import Consumer

db = psycopg2.connect(os.environ["DATABASE_URL"])
consumer = Consumer({"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "group.id": "orders-to-postgres",
                     "enable.auto.commit": False, "auto.offset.reset": "earliest", "heartbeat.interval.ms": 200})
consumer.subscribe(["orders"])

while True:
    message = consumer.poll(0.1)
    if message is None or message.error():
        continue
    consumer.commit(message, asynchronous=False)
    with db, db.cursor() as cursor:
        cursor.execute("INSERT INTO orders VALUES (%(order_id)s, %(shop)s, %(cents)s) ON CONFLICT DO NOTHING",
                       json.loads(message.value()))
