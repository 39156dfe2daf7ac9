"""Publishes the tax on each order, in one transaction with the order's offset."""
import json
import os

from confluent_kafka import Consumer, Producer, TopicPartition

servers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
producer = Producer({**servers, "transactional.id": "vat"})
producer.init_transactions(30)
consumer = Consumer({**servers, "group.id": "vat", "enable.auto.commit": False, "auto.offset.reset": "earliest"})
consumer.subscribe(["orders"])

while True:
    message = consumer.poll(0.1)
    if message is None or message.error():
        continue
    order = json.loads(message.value())
    producer.begin_transaction()
    producer.produce("vat", key=order["order_id"], value=json.dumps({"cents": order["cents"] // 5}))
    producer.flush()
    position = TopicPartition(message.topic(), message.partition(), message.offset() + 1)
    producer.send_offsets_to_transaction([position], consumer.consumer_group_metadata(), 30)
    producer.commit_transaction(30)
