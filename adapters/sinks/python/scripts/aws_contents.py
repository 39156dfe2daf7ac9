"""What moto holds: as rows to compare, and as a state to put back."""

import base64
import copyreg
import decimal
import gzip
import pickle
import shutil
import threading
import time
import urllib.parse
import zlib
from pathlib import Path
from typing import Any, Callable

from moto.core import DEFAULT_ACCOUNT_ID
from moto.core.model_instances import reset_model_data
from moto.dynamodb.models import dynamodb_backends
from moto.kinesis.models import kinesis_backends
from moto.s3.models import FakeKey, s3_backends
from moto.sqs.models import sqs_backends

import host

REGION = "us-east-1"
s3 = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
sqs = sqs_backends[DEFAULT_ACCOUNT_ID][REGION]
kinesis = kinesis_backends[DEFAULT_ACCOUNT_ID][REGION]
dynamodb = dynamodb_backends[DEFAULT_ACCOUNT_ID][REGION]

# What AWS remembers and moto does not: the tokens of transactions, and other changes whose result we do not read.
tokens: dict[str, float] = {}
settings: list[str] = []

copyreg.pickle(threading.Condition, lambda _: (threading.Condition, ()))


def now_in_milliseconds() -> float:
    return time.time() * 1000


def objects() -> dict[str, Any]:
    return {f"{name}/{key}": latest for name, bucket in s3.buckets.items() for key in bucket.keys
            if isinstance(latest := bucket.keys[key], FakeKey)}


def copy_objects(folder: Path, is_wanted: Callable[[str], bool]) -> None:
    """Any key must make a file of its own below `folder`, though it be `..`, or the start of another key."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    stored = {key: one for key, one in objects().items() if is_wanted(key) and (one.size or not key.endswith("/"))}
    parents = {key[:end] for key in stored for end, letter in enumerate(key) if letter == "/"}
    for key, one in stored.items():
        parts = [{"": "%", ".": "%2E", "..": "%2E%2E"}.get(part, part.replace("\0", "%00")) for part in key.split("/")]
        parts = [part if len(part.encode()) < 250 else host.digest(part) + part[-20:] for part in parts]
        path = folder.joinpath(*parts[:-1], parts[-1] + (urllib.parse.quote("/", safe="") if key in parents else ""))
        path.parent.mkdir(parents=True, exist_ok=True)
        # Its readers get the text, and gzip's header holds the time.
        is_encoded = "gzip" in one.metadata.get("content-encoding", "") and not key.endswith(".gz")
        path.write_bytes(decompressed(one.value) if is_encoded else one.value)


def decompressed(data: bytes) -> bytes:
    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error):
        return data


def tags_of(one: Any) -> dict[str, str]:
    return dict(s3.tagger.get_tag_dict_for_resource(one.arn))


def warnings() -> list[str]:
    described = (tags_of(one) or any(name.lower().startswith("x-amz-meta-") for name in one.metadata)
                 for one in objects().values())
    return ["the tags and metadata of S3 objects are not compared; an [[assert]] can read them"] * any(described)


def plain(attribute: Any) -> Any:
    """The value of a DynamoDB attribute."""
    kind, value = attribute.type, attribute.value
    if kind == "M":
        return {name: plain(member) for name, member in sorted(value.items())}
    if kind == "L":
        return list(map(plain, value))
    if kind in ("SS", "NS", "BS"):
        return sorted(map(str, value))
    if kind == "N":
        return decimal.Decimal(str(value)).normalize(decimal.Context(38))
    return None if kind == "NULL" else value


def payload(data: bytes) -> host.Cell:
    try:
        return "value", "members", data.decode()
    except UnicodeDecodeError:
        return host.cell("value", data)


def message_row(message: Any) -> list[host.Cell]:
    attributes = (host.cell("@" + name, one.get("StringValue", one.get("BinaryValue")))
                  for name, one in sorted(message.message_attributes.items()))
    return [payload(message.body.encode()), *attributes]


def tables() -> dict[str, Any]:
    found = {}
    for name, queue in sqs.queues.items():
        found[f"sqs/{name}"] = host.table(map(message_row, queue._messages))
    for name, stream in kinesis.streams.items():
        found[f"kinesis/{name}"] = host.table(
            [host.cell("key", record.partition_key), payload(base64.b64decode(record.data))]
            for shard in stream.shards.values() for record in shard.records.values())
    for name, table in dynamodb.tables.items():
        rows = ([host.cell(column, plain(value)) for column, value in item.attrs.items()] for item in table.all_items())
        key = [column for column in (table.hash_key_attr, table.range_key_attr) if column]
        found[f"dynamodb/{name}"] = host.table(rows, key=key)
    return found


def fingerprint() -> str:
    """Ids are random and left out, and of the times only their order counts."""
    times = sorted({one.last_modified.replace(microsecond=0) for one in objects().values()})
    stored = [(key, one.etag, dict(one.metadata), tags_of(one), times.index(one.last_modified.replace(microsecond=0)))
              for key, one in sorted(objects().items())]
    buckets = [(name, [(key, len(versions)) for key, versions in sorted(bucket.keys.lists())],
                [(one.key_name, [part.etag for part in one.parts.values()]) for one in bucket.multiparts.values()])
               for name, bucket in sorted(s3.buckets.items())]

    def seconds_left(message: Any) -> int:
        return round(max(0, max(message.visible_at, message.delayed_until) - now_in_milliseconds()) / 1000)
    queues = [(name, sorted(getattr(queue, "deduplicated", ())),
               [(one.group_id, one.approximate_receive_count, one.visible, seconds_left(one))
                for one in queue._messages])
              for name, queue in sorted(sqs.queues.items())]
    # An SDK's own tokens are random UUIDs, which no later run sends again.
    chosen = sorted(token for token in tokens if len(token) != 36 or token[14] != "4")
    return host.digest(stored, buckets, queues, tables(), chosen, settings)


def holders() -> list[Any]:
    return [*(vars(backend) for backend in (s3, sqs, kinesis, dynamodb)), s3_backends.bucket_accounts, tokens]


def capture() -> bytes:
    return pickle.dumps((holders(), settings))


def restore(state: bytes) -> None:
    # Otherwise moto lists every object that was ever made.
    reset_model_data()
    contents, settings[:] = pickle.loads(state)
    for holder, content in zip(holders(), contents):
        holder.clear()
        holder.update(content)
