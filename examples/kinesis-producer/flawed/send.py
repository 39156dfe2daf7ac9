"""Sends each parcel's scan to a stream. The reply is not read."""
import json
import os

import boto3

# A boto3 older than 1.28 does not read this variable by itself.
kinesis = boto3.client("kinesis", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
with open("parcels.jsonl") as lines:
    records = [{"Data": line, "PartitionKey": json.loads(line)["depot"]} for line in lines]

if records:
    kinesis.put_records(StreamName="scans", Records=records)
