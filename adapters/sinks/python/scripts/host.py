"""Serves samesink's calls to a sink's script, one at a time. The other side is host.cpp.

A call and its reply are each a line of JSON and then `size` bytes. A method takes the bytes first, and may return some
as the second of a pair.
"""

import datetime
import decimal
import hashlib
import json
import os
import socket
import time
import urllib.parse
from dataclasses import dataclass
from typing import Any, Callable, Iterable, Mapping, Sequence

Cell = tuple[str, str, str]  # Its column, its kind and its text.
Response = tuple[dict[str, Any], bytes]


class UserError(Exception):
    """Ends the check with exit code 2."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # By name, in lower case.
    body: bytes

    @property
    def path(self) -> str:
        return urllib.parse.unquote(self.target.partition("?")[0])

    @property
    def query(self) -> dict[str, str]:
        return dict(urllib.parse.parse_qsl(self.target.partition("?")[2], keep_blank_values=True))


def response(status: int, body: bytes, content_type: str, headers: Iterable[tuple[str, str]] = ()) -> Response:
    return {"status": status, "type": content_type, "headers": list(headers)}, body


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def cell(column: str, value: object) -> Cell:
    if isinstance(value, bytes):
        return column, "bytes", value.hex()
    if isinstance(value, float):
        return column, "float", repr(value)
    if isinstance(value, decimal.Decimal):
        return column, "decimal", format(value, "f")
    if isinstance(value, (datetime.date, datetime.time)):
        return column, "text", value.isoformat()
    return column, "json", json.dumps(value, default=str)


def table(rows: Iterable[Sequence[Cell]], columns: Sequence[str] = (), key: Sequence[str] = ()) -> dict[str, Any]:
    """With `columns`, the table counts even when it has no rows."""
    return {"columns": columns, "key": key, "rows": list(rows)}


def relation(columns: Sequence[str], rows: Iterable[Iterable[object]], key: Sequence[str] = ()) -> dict[str, Any]:
    return table((list(map(cell, columns, row)) for row in rows), columns, key)


def arrow_relation(rows: Any, key: Sequence[str] = ()) -> dict[str, Any]:
    return relation(rows.column_names, zip(*(column.to_pylist() for column in rows.columns)), key)


def reply_to(method: Callable[..., Any], arguments: Mapping[str, Any], data: bytes) -> tuple[dict[str, Any], bytes]:
    others = dict(arguments)
    try:
        result = method(Request(body=data, **others.pop("request")) if "request" in others else data, **others)
    except UserError as error:
        return {"error": str(error), "hint": error.hint}, b""
    result, data = result if isinstance(result, tuple) else (result, b"")
    return {"result": result}, data


def serve(start: Callable[[], object]) -> None:
    channel = socket.socket(fileno=os.dup(1)).makefile("rwb")
    os.dup2(2, 1)
    sink: object = None
    while line := channel.readline():
        call = json.loads(line)
        data = channel.read(call["size"])
        if call["method"] == "start":
            sink = start()
        if call["method"] in ("time", "start"):
            reply, data = {"result": int(time.time())}, b""
        else:
            reply, data = reply_to(getattr(sink, call["method"]), call["arguments"], data)
        channel.write(json.dumps({**reply, "size": len(data)}).encode() + b"\n" + data)
        channel.flush()
