"""What a request to AWS asks for, and the replies that moto never gives: throttling, and a batch failed in part."""

import json
import re
import urllib.parse
from dataclasses import dataclass, replace
from typing import Any, Callable
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import host

SERVICES = ("s3", "sqs", "kinesis", "dynamodb")
READS = ("Get", "Head", "List", "Describe", "Query", "Scan", "BatchGet", "TransactGet")
SIGNED_FOR = re.compile(r"/\d{8}/[\w-]*/([\w-]+)/aws4_request")

# By method, whether there is a key, and a part of the query. The first that fits is taken.
S3_OPERATIONS = [
    ("POST", True, "uploads", "CreateMultipartUpload"), ("POST", True, "uploadId", "CompleteMultipartUpload"),
    ("PUT", True, "uploadId", "UploadPart"), ("DELETE", True, "uploadId", "AbortMultipartUpload"),
    ("GET", True, "uploadId", "ListParts"), ("POST", False, "delete", "DeleteObjects"),
    ("GET", False, "uploads", "ListMultipartUploads"), ("GET", False, "versions", "ListObjectVersions"),
    ("GET", False, "list-type", "ListObjectsV2"), ("GET", False, "prefix", "ListObjects"),
]


@dataclass
class Call:
    service: str
    operation: str
    subject: str  # The object, queue, stream or table.
    parameters: dict[str, Any]
    entries: int = 0

    @property
    def reads_only(self) -> bool:
        return self.operation.startswith(READS)


def objects_in(deletion: ElementTree.Element) -> list[ElementTree.Element]:
    return deletion.findall("{*}Object")


def s3_call(request: host.Request) -> Call:
    subject, query = request.path.lstrip("/"), request.query
    has_key = "/" in subject.rstrip("/")
    settings = [name for name, value in query.items() if not value]
    operation = request.method.title() + ("Object" if has_key else "Bucket") + "".join(map(str.title, settings))
    operation = {"PutBucket": "CreateBucket", "GetBucket": "ListObjects"}.get(operation, operation)
    if operation == "PutObject" and "x-amz-copy-source" in request.headers:
        operation = "CopyObject"
    for method, with_key, word, name in reversed(S3_OPERATIONS):
        operation = name if (method, with_key) == (request.method, has_key) and word in query else operation
    call = Call("s3", operation, f"{subject.rstrip('/')}/{query['prefix']}" if query.get("prefix") else subject, query)
    if operation == "DeleteObjects":
        call.entries = request.body.count(b"</Object>")
    return call


def call_of(request: host.Request) -> Call:
    signed = SIGNED_FOR.search(request.headers.get("authorization", "") + request.query.get("X-Amz-Credential", ""))
    service = signed[1] if signed else "s3"
    if service == "s3":
        return s3_call(request)
    if "x-amz-target" in request.headers:
        if "cbor" in request.headers.get("content-type", ""):
            raise host.UserError("an aws sink does not speak CBOR", 'add: [pipeline] env = { AWS_CBOR_DISABLE = "1" }')
        operation, given = request.headers["x-amz-target"].rpartition(".")[2], json.loads(request.body or "{}")
    else:
        given = {**request.query, **dict(urllib.parse.parse_qsl(request.body.decode(errors="replace")))}
        operation = given.get("Action", "")
    if service not in SERVICES and (service, operation) != ("sts", "GetCallerIdentity"):
        raise host.UserError(f"the pipeline calls {service} {operation}".strip() + ", which an aws sink does not have",
                             "it has S3, SQS, Kinesis and DynamoDB")
    names = [given[name] for name in ("QueueUrl", "QueueName", "StreamName", "StreamARN", "TableName") if name in given]
    subject = names[0].rpartition("/")[2] if names else ", ".join(given.get("RequestItems", ()))
    entries = {
        "PutRecords": lambda: len(given.get("Records", ())),
        "BatchWriteItem": lambda: sum(map(len, given.get("RequestItems", {}).values())),
        **dict.fromkeys(("SendMessageBatch", "DeleteMessageBatch"), lambda: (
            len(given.get("Entries", ())) + sum(bool(re.fullmatch(r"\w+\.\d+\.Id", name)) for name in given))),
    }.get(operation, int)()
    return Call(service, operation, subject, given, entries)


def throttled(request: host.Request, status: int) -> host.Response:
    """504 stands for an error after the request was applied."""
    service = call_of(request).service
    if status != 429:
        status, code = (503, "ServiceUnavailable") if status == 503 else (500, "InternalError")
    elif service == "s3":
        status, code = 503, "SlowDown"
    else:
        status, code = 400, "RequestThrottled" if service == "sqs" else "ProvisionedThroughputExceededException"
    if "x-amz-target" in request.headers:
        body = json.dumps({"__type": code, "message": "injected by samesink"})
        return host.response(status, body.encode(), request.headers.get("content-type", "application/json"))
    body = f"<Error><Code>{code}</Code><Message>injected by samesink</Message></Error>"
    body = body if service == "s3" else f"<ErrorResponse>{body}</ErrorResponse>"
    return host.response(status, body.encode(), "text/xml")


Forward = Callable[[host.Request], host.Response]


def delete_objects_in_part(request: host.Request, refused: int, forward: Forward) -> host.Response:
    ElementTree.register_namespace("", "http://s3.amazonaws.com/doc/2006-03-01/")
    deletion = ElementTree.fromstring(request.body)
    kept = objects_in(deletion)[refused]
    deletion.remove(kept)
    head, body = forward(replace(request, body=ElementTree.tostring(deletion)))
    error = f"<Error><Key>{escape(kept.findtext('{*}Key', ''))}</Key><Code>InternalError</Code></Error>"
    return head, body.replace(b"</DeleteResult>", error.encode() + b"</DeleteResult>")


def json_batch_in_part(request: host.Request, refused: int, forward: Forward) -> host.Response:
    """For PutRecords and BatchWriteItem."""
    given = json.loads(request.body)
    table = list(given["RequestItems"])[refused] if "RequestItems" in given else None
    entry = (given["RequestItems"][table] if table else given["Records"]).pop(refused)
    if table and not given["RequestItems"][table]:
        del given["RequestItems"][table]
    head, body = forward(replace(request, body=json.dumps(given).encode()))
    if head["status"] != 200:
        return head, body
    reply = json.loads(body)
    if table:
        reply["UnprocessedItems"] = {table: [entry]}
    else:
        failure = {"ErrorCode": "ProvisionedThroughputExceededException", "ErrorMessage": "injected by samesink"}
        reply["Records"].insert(0 if refused == 0 else len(reply["Records"]), failure)
        reply["FailedRecordCount"] = 1
    head["headers"] = [(name, value) for name, value in head["headers"] if name.lower() != "x-amz-crc32"]
    return head, json.dumps(reply).encode()
