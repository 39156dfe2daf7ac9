"""Sends each parcel's scan to a stream. What the reply lists as failed is sent again."""
import json
import os

import boto3

# A boto3 older than 1.28 does not read this variable by itself.
kinesis = boto3.client("kinesis", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
with open("parcels.jsonl") as lines:
    records = [{"Data": line, "PartitionKey": json.loads(line)["depot"]} for line in lines]

while records:
    results = kinesis.put_records(StreamName="scans", Records=records)["Records"]
    records = [record for record, result in zip(records, results) if "ErrorCode" in result]
