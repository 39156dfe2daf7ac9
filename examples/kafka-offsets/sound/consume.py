"""Stores the orders of a topic. The offset is kept in the transaction that stores the order."""
import json
import os

import psycopg2
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

db = psycopg2.connect(os.environ["DATABASE_URL"])
consumer = Consumer({"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "group.id": "orders-to-postgres",
                     "enable.auto.commit": False, "auto.offset.reset": "earliest", "heartbeat.interval.ms": 200})


def seek(_: Consumer, partitions: list[TopicPartition]) -> None:
    with db, db.cursor() as cursor:
        cursor.execute("SELECT part, next_offset FROM positions")
        stored = dict(cursor.fetchall())
    for partition in partitions:
        partition.offset = stored.get(partition.partition, OFFSET_BEGINNING)
    consumer.assign(partitions)


consumer.subscribe(["orders"], on_assign=seek)

while True:
    message = consumer.poll(0.1)
    if message is None or message.error():
        continue
    with db, db.cursor() as cursor:
        cursor.execute("INSERT INTO orders VALUES (%(order_id)s, %(shop)s, %(cents)s) ON CONFLICT DO NOTHING",
                       json.loads(message.value()))
        cursor.execute("INSERT INTO positions VALUES (%s, %s) ON CONFLICT (part) DO UPDATE SET next_offset = %s",
                       (message.partition(), message.offset() + 1, message.offset() + 1))
