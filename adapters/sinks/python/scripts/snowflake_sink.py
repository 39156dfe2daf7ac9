"""A stand-in for Snowflake: fakesnow's server, called without a socket."""

import asyncio
import gzip
import importlib.metadata
import json
import logging
from dataclasses import replace
from typing import Any, Optional, Union

from fakesnow.server import app, logger, sessions as connections, shared_fs

import host
import snowflake_contents as contents
from snowflake_sessions import Kind, Session, read_statement

QUERY = "/queries/v1/query-request"
DONE = "SELECT 'Statement executed successfully.' AS \"status\""
LACKING = ("not implemented", "syntax error", "Function with name")


class LastError(logging.Handler):
    """fakesnow tells the cause of a failure only to its log."""
    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.text = str(record.exc_info[1]) if record.exc_info else self.text


def as_json(value: object, status: int = 200) -> host.Response:
    return host.response(status, json.dumps(value).encode(), "application/json")


def body_of(request: host.Request) -> Any:
    is_packed = request.headers.get("content-encoding") == "gzip"
    return json.loads(gzip.decompress(request.body) if is_packed else request.body)


def with_body(request: host.Request, body: object) -> host.Request:
    return replace(request, body=json.dumps(body).encode(), headers={**request.headers, "content-encoding": "identity"})


def token_of(request: host.Request) -> str:
    return request.headers.get("authorization", "").partition('"')[2].rstrip('"')


def is_ambiguous(answer: host.Response) -> bool:
    """If the question fails, so will the MERGE, with its own error."""
    reply = json.loads(answer[1])
    return bool(reply["success"] and reply["data"]["total"])


class Snowflake:
    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.sessions: dict[str, Session] = {}
        self.replies: dict[str, host.Response] = {}  # By request id, since a request that is sent again runs once.
        self.last_error = LastError()
        logger.handlers, logger.propagate = [self.last_error], False
        # The pipeline's SQL reaches DuckDB outside the guard.
        contents.duck.execute("SET GLOBAL allowed_directories = ['%s']" % str(contents.STAGES).replace("'", "''"))
        contents.duck.execute("SET GLOBAL autoinstall_known_extensions = false; SET GLOBAL threads = 1")
        contents.duck.execute("SET GLOBAL enable_external_access = false")
        shared_fs.connect(contents.DATABASE, contents.SCHEMA).close()

    def forward(self, request: host.Request) -> host.Response:
        scope = {"type": "http", "method": request.method, "scheme": "http", "path": request.path,
                 "query_string": request.target.partition("?")[2].encode(),
                 "headers": [(name.encode(), value.encode()) for name, value in request.headers.items()]}
        sent: list[dict[str, Any]] = []

        async def receive() -> dict[str, Any]:
            return {"type": "http.request", "body": request.body}

        async def send(message: dict[str, Any]) -> None:
            sent.append(message)
        self.loop.run_until_complete(app(scope, receive, send))
        return host.response(sent[0]["status"], b"".join(part.get("body", b"") for part in sent), "application/json")

    def describe(self, request: host.Request) -> Optional[dict[str, Any]]:
        if request.method == "PUT":
            return {"label": "upload " + request.path.rpartition("/")[2], "commits": True,
                    "content": host.digest(request.body)}
        if request.path != QUERY or token_of(request) not in self.sessions:
            return None
        body = body_of(request)
        statement = read_statement(body["sqlText"])
        return {"label": "COMMIT" if statement.kind == Kind.COMMIT else statement.sql[:1024],
                "commits": self.sessions[token_of(request)].commits(statement),
                "reads_only": statement.kind == Kind.READ, "content": host.digest(statement.sql, body.get("bindings"))}

    def log_in(self, request: host.Request) -> host.Response:
        body = body_of(request)
        settings = {name.upper(): value for name, value in body["data"].get("SESSION_PARAMETERS", {}).items()}
        body["data"]["SESSION_PARAMETERS"] = {}
        reply = json.loads(self.forward(with_body(request, body))[1])
        token = reply["data"]["token"]
        autocommit = str(settings.get("AUTOCOMMIT")).lower() != "false"
        self.sessions[token] = Session(connections[token]._duck_conn, autocommit)
        reply["data"]["parameters"][0]["value"] = autocommit
        return as_json(reply)

    def log_out(self, token: str) -> None:
        self.sessions.pop(token).end(commits=False)
        connections.pop(token).close()

    def execute(self, request: host.Request, session: Session) -> Optional[host.Response]:
        body = body_of(request)
        statement = read_statement(body["sqlText"])
        if any(statement.locks in other.locks for other in self.sessions.values() if other is not session):
            return None
        if statement.ambiguity and is_ambiguous(self.forward(with_body(request, {"sqlText": statement.ambiguity}))):
            return as_json({"success": False, "code": "100090", "message": "Duplicate row detected during DML action",
                            "data": {"errorCode": "100090", "sqlState": "42P18"}})
        session.before(statement)
        if statement.kind in (Kind.BEGIN, Kind.COMMIT, Kind.ROLLBACK, Kind.AUTOCOMMIT):
            body["sqlText"] = DONE
        head, data = self.forward(with_body(request, body))
        reply = json.loads(data)
        session.after(reply["success"])
        message = "" if reply["success"] else self.last_error.text if head["status"] != 200 else reply["message"]
        if head["status"] != 200 or any(words in message for words in LACKING):
            raise host.UserError("fakesnow, the stand-in for Snowflake, cannot run this statement: " + message[:500],
                                 statement.sql.strip()[:2000])
        if reply["success"] and "parameters" in reply["data"]:
            reply["data"]["parameters"].append({"name": "AUTOCOMMIT", "value": session.autocommit})
        return as_json(reply)

    def answer(self, request: host.Request, waited: float) -> Optional[host.Response]:
        """None while the request waits for a lock."""
        token, number = token_of(request), request.query.get("requestId", "")
        if request.path == "/session/v1/login-request":
            return self.log_in(request)
        if request.path == "/session" and request.query.get("delete") and token in self.sessions:
            self.log_out(token)
        if request.path in ("/session", "/telemetry/send"):
            return as_json({"success": True})
        if request.path != QUERY or token not in self.sessions:
            return self.forward(request)
        reply = self.replies.get(number) or self.execute(request, self.sessions[token])
        if reply and number:
            self.replies[number] = reply
        return reply

    def throttle(self, _: host.Request, status: int) -> host.Response:
        return as_json({"success": False, "message": "injected by samesink"}, status)

    def lose_reply(self, _: bytes) -> None:
        """The statement's result stays in `replies`."""

    def end_runs(self, _: bytes) -> None:
        for token in list(self.sessions):
            self.log_out(token)
        self.replies.clear()
        shared_fs.results_cache.clear()

    def read(self, _: bytes) -> dict[str, Any]:
        version = importlib.metadata.version("fakesnow")
        return {"tables": contents.tables(),
                "warnings": [f"a snowflake sink is fakesnow {version}, a stand-in on DuckDB, and not Snowflake itself"]}

    def query(self, _: bytes, sql: str) -> Union[str, dict[str, Any]]:
        if read_statement(sql).kind != Kind.READ:
            return "it is not one SELECT"
        with shared_fs.connect(contents.DATABASE, contents.SCHEMA) as connection:
            try:
                return contents.as_table(connection.cursor().execute(sql)._arrow_table)
            except Exception as error:  # From the connector, sqlglot or DuckDB.
                return str(error)

    def capture(self, _: bytes) -> tuple[str, bytes]:
        return contents.capture()

    def restore(self, state: bytes) -> None:
        contents.restore(state)


host.serve(Snowflake)
