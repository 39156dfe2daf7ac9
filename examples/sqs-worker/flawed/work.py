"""Files a label for each parcel on the queue. The message is deleted first."""
import json
import os

import boto3

# A boto3 older than 1.28 does not read this variable by itself.
sqs = boto3.client("sqs", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
s3 = boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
queue = sqs.get_queue_url(QueueName="parcels")["QueueUrl"]

while messages := sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10).get("Messages"):
    for message in messages:
        name = json.loads(message["Body"])["parcel"]
        sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
        s3.put_object(Bucket="labels", Key=f"{name}.jsonl", Body=message["Body"] + "\n")
