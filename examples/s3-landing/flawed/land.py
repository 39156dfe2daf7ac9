"""Moves each object that has landed into the lake. It gets a random name."""
import os
import uuid

import boto3

# A boto3 older than 1.28 does not read this variable by itself.
s3 = boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])

for landed in s3.list_objects_v2(Bucket="landing").get("Contents", []):
    source = {"Bucket": "landing", "Key": landed["Key"]}
    s3.copy_object(CopySource=source, Bucket="lake", Key=f"parcels/{uuid.uuid4()}.jsonl")
    s3.delete_object(**source)
