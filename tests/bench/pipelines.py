"""The pipelines that the benchmark generates, and a clean run of any simple pipeline without samesink."""
import contextlib
import csv
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from measure import children_cpu

SPEC = """\
[pipeline]
run = "python3 load.py"
setup = "sqlite3 shop.db 'CREATE TABLE orders (id TEXT PRIMARY KEY, version INTEGER, cents INTEGER)'"

[source]
file = "orders.csv"
key = ["id"]
order_by = "version"

[sinks.shop]
type = "sqlite"
path = "shop.db"
"""

LOADER = """\
import csv
import sqlite3

db = sqlite3.connect("shop.db", timeout=30, isolation_level={isolation!r})
with open("orders.csv") as orders, db:
    rows = csv.reader(orders)
    next(rows)
    db.executemany({upsert!r}, rows)
"""

EXPORTER = """\
import os

if not os.path.exists("out/all"):
    os.makedirs("stage", exist_ok=True)
    for number in range({files}):
        with open(f"stage/part-{{number}}.csv", "w") as part:
            part.write(f"id\\n{{number}}\\n")
    os.rename("stage", "out/all")
"""

UPLOADER = """\
import csv
import json
import os

import boto3

s3 = boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])
with open("orders.csv") as orders:
    for row in csv.DictReader(orders):
        s3.put_object(Bucket="lake", Key=f"orders/{row['id']}.json", Body=json.dumps(row))
"""

MOTO = """\
import sys, boto3, moto.server
server = moto.server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
server.start()
url = "http://%s:%d" % server.get_host_and_port()
boto3.client("s3", endpoint_url=url).create_bucket(Bucket="lake")
print(url, flush=True)
sys.stdin.read()
"""

UPSERT = "INSERT INTO orders VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET version = ?2, cents = ?3"
IF_NEWER = " WHERE excluded.version > version"


def orders(count: int) -> list[str]:
    return [f"o-{number:07},1,{number % 9973}\n" for number in range(count)]


def write_loader(folder: Path, records: Iterable[str], *, commit_each: bool = False, sound: bool = True) -> Path:
    """A Python loader into SQLite. The one that is not sound lets a stale version overwrite a newer one."""
    folder.mkdir()
    (folder / "samesink.toml").write_text(SPEC)
    (folder / "orders.csv").write_text("id,version,cents\n" + "".join(records))
    (folder / "load.py").write_text(
        LOADER.format(isolation=None if commit_each else "DEFERRED", upsert=UPSERT + (IF_NEWER if sound else "")))
    return folder


def write_exporter(folder: Path, files: int) -> Path:
    """A job that writes that many files, and publishes them at once."""
    folder.mkdir()
    (folder / "samesink.toml").write_text(
        '[pipeline]\nrun = "python3 export.py"\nsetup = "mkdir out"\n[sinks.out]\ntype = "files"\npath = "out"\n')
    (folder / "export.py").write_text(EXPORTER.format(files=files))
    return folder


def write_uploader(folder: Path, records: Iterable[str]) -> Path:
    """A boto3 job that puts each record in S3, in two batches."""
    folder.mkdir()
    (folder / "samesink.toml").write_text(
        '[pipeline]\nrun = "python3 upload.py"\n[source]\nfile = "orders.csv"\nkey = ["id"]\nbatches = 2\n'
        '[sinks.cloud]\ntype = "aws"\nbuckets = ["lake"]\n')
    (folder / "orders.csv").write_text("id,version,cents\n" + "".join(records))
    (folder / "upload.py").write_text(UPLOADER)
    return folder


@contextlib.contextmanager
def moto_server(python: str) -> Iterator[dict[str, str]]:
    """The variables that lead to a throw-away moto with the bucket `lake`."""
    variables = {"AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": "bench", "AWS_DEFAULT_REGION": "us-east-1",
                 "AWS_EC2_METADATA_DISABLED": "true"}
    with subprocess.Popen([python, "-c", MOTO], text=True, env=os.environ | variables, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        yield variables | {"AWS_ENDPOINT_URL": server.stdout.readline().strip()}


def add_venv(folder: Path, files: int) -> Path:
    for number in range(files):
        module = folder / ".venv" / "lib" / f"package{number // 100}" / f"module{number}.py"
        module.parent.mkdir(parents=True, exist_ok=True)
        module.write_text(f"NUMBER = {number}\n")
    return folder


def spec_of(folder: Path) -> dict[str, Any]:
    return tomllib.loads((folder / "samesink.toml").read_text())


def sink_types(folder: Path) -> set[str]:
    return {sink["type"] for sink in spec_of(folder)["sinks"].values()}


def runs_alone(folder: Path) -> bool:
    """Whether `clean_run_cpu` can play it: one file with a record on each line, and no server but PostgreSQL."""
    spec = spec_of(folder)
    source = spec.get("source", {})
    return (sink_types(folder) <= {"sqlite", "files", "duckdb", "delta", "postgres"}
            and "until_idle" not in spec["pipeline"] and "limit" not in source
            and source.get("mode", "batch") in ("batch", "log", "files")
            and Path(source.get("file", "")).suffix in (".csv", ".jsonl"))


@contextlib.contextmanager
def servers(spec: dict[str, Any]) -> Iterator[dict[str, str]]:
    """The variables that lead to a throw-away PostgreSQL, if the spec has one."""
    names = [sink.get("env", "DATABASE_URL") for sink in spec["sinks"].values() if sink["type"] == "postgres"]
    if not names:
        yield {}
        return
    with subprocess.Popen(["pg_virtualenv", "-t", "sh", "-c", "env; echo ready; cat"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        lines = itertools.takewhile(lambda line: line != "ready\n", server.stdout)
        found = dict(line.strip().split("=", 1) for line in lines if line.startswith("PG"))
        url = "postgresql://{PGUSER}:{PGPASSWORD}@{PGHOST}:{PGPORT}/{PGDATABASE}".format_map(found)
        try:
            yield found | dict.fromkeys(names, url)
        finally:
            server.communicate()


def deliveries(file: Path, source: dict[str, Any]) -> dict[str, str]:
    """What the source file holds for each batch, by the batch's label."""
    lines = [line + "\n" for line in file.read_text().splitlines() if line.strip()]
    header = lines.pop(0) if file.suffix == ".csv" else ""
    if "batch_by" in source:
        rows = csv.DictReader([header, *lines]) if header else map(json.loads, lines)
        labels = [str(row[source["batch_by"]]) for row in rows]
    else:
        labels = [str(index * source.get("batches", 1) // len(lines) + 1) for index in range(len(lines))]
    found: dict[str, str] = {}
    text = header
    for label in dict.fromkeys(labels):
        text = text if source.get("mode") == "log" else header
        text += "".join(line for line, own in zip(lines, labels) if own == label)
        found[label] = text
    return found


def tool_defaults(home: Path, work: Path) -> dict[str, str]:
    """What samesink sets for its runs; see docs/spec.md."""
    return {"HOME": str(home), "TMPDIR": str(home), "DO_NOT_TRACK": "1", "RUNTIME__DLTHUB_TELEMETRY": "false",
            "DLT_DATA_DIR": str(home / ".dlt"), "SPARK_LOCAL_IP": "127.0.0.1",
            "AIRFLOW__CORE__DAGS_FOLDER": str(work / "dags"), "AIRFLOW__CORE__LOAD_EXAMPLES": "False"}


def clean_run_cpu(folder: Path, more: dict[str, str] = {}) -> float:
    """The CPU time of its batches and of `settle`, in a copy. Neither `setup` nor a server counts."""
    spec = spec_of(folder)
    pipeline, source = spec["pipeline"], spec["source"]
    # samesink's runs never wait for a disk, so neither does this one.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as root, servers(spec) as addresses:
        work = Path(shutil.copytree(folder, Path(root) / "work"))
        file = work / source["file"]
        environment = os.environ | tool_defaults(Path(root), work) | addresses | more | pipeline.get("env", {})

        def timed(key: str, **variables: str) -> float:
            if key not in pipeline:
                return 0
            before = children_cpu()
            with subprocess.Popen(pipeline[key], shell=isinstance(pipeline[key], str), cwd=work, process_group=0,
                                  env=environment | variables, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.PIPE) as run:
                errors = run.communicate()[1].decode(errors="replace")
            if run.returncode not in pipeline.get("ok_exit_codes", [0]):
                raise RuntimeError(f"{key} of {folder} fails without samesink: {errors}")
            # Spark's JVM outlives its Python. `measure` has made this process the heir of such orphans.
            with contextlib.suppress(ChildProcessError):
                while True:
                    os.waitpid(-run.pid, 0)
            return children_cpu() - before

        batches = deliveries(file, source)
        timed("setup")
        seconds = 0.0
        for number, (label, text) in enumerate(batches.items(), 1):
            if source.get("mode") == "files":
                file = work / source["dir"] / f"batch-{number:04}{file.suffix}"
                file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            seconds += timed("run", SAMESINK_BATCH=label, SAMESINK_RUN_ID=f"run-{number:04}", SAMESINK_ATTEMPT="1",
                             SAMESINK_INPUT=str(file))
        return seconds + timed("settle")
