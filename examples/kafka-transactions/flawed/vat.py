"""Publishes the tax on each order, and then commits the order's offset."""
import json
import os

from confluent_kafka import Consumer, Producer

servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer({**servers, "enable.idempotence": "true"})
consumer = Consumer({**servers, "group.id": "vat", "enable.auto.commit": False, "auto.offset.reset": "earliest"})
consumer.subscribe(["orders"])

while True:
    message = consumer.poll(0.1)
    if message is None or message.error():
        continue
    order = json.loads(message.value())
    producer.produce("vat", key=order["order_id"], value=json.dumps({"cents": order["cents"] // 5}))
    producer.flush()
    consumer.commit(message, asynchronous=False)
