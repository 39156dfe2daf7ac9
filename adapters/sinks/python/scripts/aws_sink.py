"""S3, SQS, Kinesis and DynamoDB, in moto."""

import base64
import functools
import io
import json
import re
import time
import urllib.parse
import uuid
from pathlib import Path
from typing import Any, Optional

from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.test import run_wsgi_app

import aws_contents as contents
import aws_queues as queues
import aws_requests as requests
import host
from aws_queues import Current

LONGEST_POLL = 0.1  # Seconds. SQS may answer a long poll early.
TOKEN_LASTS = 600
# The result of these shows in the fingerprint.
CONTENT_CHANGES = re.compile(
    r"(Put|Copy|Delete)Objects?|\w+MultipartUpload|UploadPart|\w+Message\w*|PutRecords?|\w+Items?")
# Settings whose values are random, or say only how a request travels.
NOT_CONTENT = ("ClientRequestToken", "X-Amz-Date", "X-Amz-Signature")

application = functools.cache(create_backend_app)


def forward(request: host.Request) -> host.Response:
    headers = {name: value for name, value in request.headers.items() if name not in ("transfer-encoding", "expect")}
    # There is one region, whichever the pipeline names.
    if signature := headers.get("authorization"):
        headers["authorization"] = re.sub(r"(/\d{8}/)[\w-]*", r"\g<1>" + contents.REGION, signature, count=1)
    path, _, query = request.target.partition("?")
    environment = {
        **{"HTTP_" + name.upper().replace("-", "_"): value for name, value in headers.items() if name != "user-agent"},
        "REQUEST_METHOD": request.method, "RAW_URI": request.target, "QUERY_STRING": query, "SCRIPT_NAME": "",
        "PATH_INFO": urllib.parse.unquote(path, encoding="latin-1"), "SERVER_PROTOCOL": "HTTP/1.1",
        "SERVER_NAME": "127.0.0.1", "SERVER_PORT": "80", "CONTENT_TYPE": headers.get("content-type", ""),
        "CONTENT_LENGTH": str(len(request.body)), "wsgi.input": io.BytesIO(request.body), "wsgi.url_scheme": "http",
    }
    call = requests.call_of(request)
    try:
        parts, status, given = run_wsgi_app(application(call.service), environment, buffered=True)
    except Exception as error:  # moto raises whatever it meets in a request that it lacks.
        raise host.UserError(f"moto cannot answer {call.operation} {call.subject}: {error!r}") from error
    own = ["content-type", "transfer-encoding", "connection"] + ([] if request.method == "HEAD" else ["content-length"])
    return host.response(int(status.split()[0]), b"".join(parts), given.get("content-type", "text/plain"),
                         ((name, value) for name, value in given if name.lower() not in own))


class Aws:
    left_out: tuple[str, ...] = ()

    def leave_out(self, _: bytes, prefixes: list[str]) -> None:
        """Other sinks compare the tables that lie there."""
        self.left_out = tuple(prefix + "/" for prefix in prefixes)

    def copy_objects(self, _: bytes, prefix: str, folder: str) -> None:
        contents.copy_objects(Path(folder), lambda key: key.startswith(prefix + "/"))

    def create(self, _: bytes, buckets: list[str], queues: list[str], streams: dict[str, int]) -> None:
        try:
            for name in buckets:
                contents.s3.create_bucket(name, contents.REGION)
            for name in queues:
                contents.sqs.create_queue(name, **({"FifoQueue": "true"} if name.endswith(".fifo") else {}))
            for name, shards in streams.items():
                contents.kinesis.create_stream(name, shards)
        except Exception as error:  # Each service has exceptions of its own.
            raise host.UserError(f'an aws sink cannot create "{name}": {getattr(error, "message", error)}') from error

    def publish(self, value: bytes, place: str, key: str) -> None:
        service, name, prefix = (place.split("/", 2) + ["", ""])[:3]
        known = {"s3": contents.s3.buckets, "sqs": contents.sqs.queues, "kinesis": contents.kinesis.streams}
        if name not in known.get(service, ()):
            raise host.UserError(f"cannot deliver into {place}, which the aws sink does not have",
                                 "name s3/BUCKET/PREFIX, sqs/QUEUE or kinesis/STREAM, which the spec or setup creates")
        text = value.decode(errors="replace")
        if service == "sqs" and hasattr(contents.sqs.queues[name], "forebears"):
            contents.sqs.queues[name].forebears = 0
        if service == "s3":
            contents.s3.put_object(name, f"{prefix.strip('/')}/{key}".lstrip("/"), value)
        elif service == "kinesis":
            contents.kinesis.put_record(None, name, key or host.digest(value), None, base64.b64encode(value).decode())
        elif contents.sqs.queues[name].fifo_queue:
            # A repeat that the queue dropped would test nothing.
            once = str(uuid.uuid4())
            contents.sqs.send_message(name, text, group_id=key or "all", deduplication_id=once)
            del contents.sqs.queues[name].deduplicated[once]
        else:
            contents.sqs.send_message(name, text)

    def describe(self, request: host.Request) -> dict[str, Any]:
        call = requests.call_of(request)
        given = {name: value for name, value in call.parameters.items() if name not in NOT_CONTENT}
        hides = call.operation in ("ReceiveMessage", "ChangeMessageVisibility", "ChangeMessageVisibilityBatch")
        is_unfinished = call.operation in ("CreateMultipartUpload", "UploadPart")
        return {"label": f"{call.operation} {call.subject}".strip(), "reads_only": call.reads_only,
                "commits": not (call.reads_only or hides or is_unfinished), "is_batch": call.entries > 1,
                "acknowledges": call.operation.startswith("DeleteMessage"),
                "content": host.digest(call.subject, given, call.service == "s3" and request.body)}

    def answer(self, request: host.Request, waited: float) -> Optional[host.Response]:
        """None while the request waits."""
        call = requests.call_of(request)
        token = call.parameters.get("ClientRequestToken") if call.operation == "TransactWriteItems" else None
        if token and time.time() - contents.tokens.get(token, 0) < TOKEN_LASTS:
            return host.response(200, json.dumps({}).encode(), request.headers["content-type"])
        Current.is_first_try, Current.would_wait, Current.received = waited == 0, 0, []
        reply = forward(request)
        if token and reply[0]["status"] == 200:
            contents.tokens[token] = time.time()
        if not call.reads_only and not CONTENT_CHANGES.fullmatch(call.operation):
            change = self.describe(request)["content"]
            contents.settings[:] = [*(other for other in contents.settings if other != change), change]
        return None if waited < min(Current.would_wait, LONGEST_POLL) else reply

    def answer_in_part(self, request: host.Request, refused: int) -> host.Response:
        service = requests.call_of(request).service
        if service != "sqs":
            cut = requests.delete_objects_in_part if service == "s3" else requests.json_batch_in_part
            return cut(request, refused, forward)
        Current.refused = refused
        reply = forward(request)
        Current.refused = None
        return reply

    def throttle(self, request: host.Request, status: int) -> host.Response:
        return requests.throttled(request, status)

    def lose_reply(self, _: bytes) -> None:
        queues.abandon(Current.received)

    def end_runs(self, _: bytes) -> None:
        queues.abandon([message for _, message in queues.hidden()])

    def hidden_for(self, _: bytes) -> Optional[int]:
        return queues.hidden_for()

    def read(self, _: bytes) -> dict[str, Any]:
        contents.copy_objects(Path("objects/s3"), lambda key: not key.startswith(self.left_out))
        return {"tables": contents.tables(), "warnings": contents.warnings()}

    def capture(self, _: bytes) -> tuple[str, bytes]:
        return contents.fingerprint(), contents.capture()

    def restore(self, state: bytes) -> None:
        contents.restore(state)
        self.end_runs(b"")


host.serve(Aws)
