"""Turns a design into a folder: a shell script, its records and a spec."""

import random
from pathlib import Path

from designs import Design

SCHEMA = """
CREATE TABLE t (id, key, n, batch);
CREATE TABLE keyed (key PRIMARY KEY, id, n);
CREATE TABLE seen (id INTEGER PRIMARY KEY);
CREATE TABLE done (batch);
"""
SQLITE_SINK = 'type = "sqlite"\npath = "data.db"\nexclude = ["done", "seen"]\nignore = ["batch"]\n'
FILES_SINK = 'type = "files"\npath = "out"\n'
LOCKS = {"none": "", "flock": "exec 9> lock; flock 9\n", "mkdir": "mkdir lock; trap 'rmdir lock' EXIT\n"}
AS_JSON = r'"{\"id\": $id, \"key\": \"$key\", \"n\": $n}"'


def for_each_record(command: str) -> str:
    return f"{{ read -r header; while IFS=, read -r id key n; do\n  {command}\ndone; }} < in.csv\n"


def sqlite_writer(design: Design) -> str:
    pending = "NOT EXISTS (SELECT * FROM done WHERE batch = $batch)"
    wanted = pending + (" AND NOT EXISTS (SELECT * FROM seen WHERE id = $id)" if design.dedup else "")
    add = f"INSERT INTO t SELECT $id, '$key', $n, $batch WHERE {wanted};"
    upsert = f"INSERT INTO keyed SELECT '$key', %s, $n WHERE {wanted} ON CONFLICT DO UPDATE SET "
    row = {
        "append": add,
        "partition": add,
        "accumulate": upsert % "NULL" + "n = n + $n;",
        "overwrite": upsert % "$id" + "id = $id, n = $n;",
        "newest": upsert % "$id" + "id = $id, n = $n WHERE id < $id;",
    }[design.write] + (" INSERT OR IGNORE INTO seen VALUES ($id);" if design.dedup else "")
    first = f"DELETE FROM t WHERE batch = $batch AND {pending};" if design.write == "partition" else ""
    last = f"INSERT INTO done SELECT $batch WHERE {pending};" if design.checkpoint == "same-transaction" else ""
    if design.scope == "batch":
        first, last = f"BEGIN IMMEDIATE; {first}", f"{last} COMMIT;"
    else:
        row = f"BEGIN IMMEDIATE; {row} COMMIT;"
    statements = f'echo "{first}"\n' + for_each_record(f'echo "{row}"') + f'echo "{last}"\n'
    return f"statements=$(\n{statements})\nsqlite3 -bail -cmd '.timeout 20000' data.db \"$statements\"\n"


def files_writer(design: Design) -> str:
    if design.write in ("overwrite", "newest"):
        store = f"echo {AS_JSON} > " + ("out/$key.json" if design.scope == "row" else "new.$$; mv new.$$ out/$key.json")
        if design.write == "newest":
            store = ("held=0; [ ! -e out/$key.json ] || IFS=' ,' read -r _ held _ < out/$key.json\n"
                     f"  if [ $held -lt $id ]; then {store}; fi")
        return for_each_record(store)
    final = "out/rows.jsonl" if design.write == "append" else "out/part-$batch.jsonl"
    target = final if design.scope == "row" else "new.$$"
    unless_seen = f"grep -qxF {AS_JSON} {target} || " if design.dedup else ""
    rows = for_each_record(f"{unless_seen}echo {AS_JSON} >> {target}")
    if design.write == "partition":
        rows = f": > {target}\n{rows}"
    elif target != final:
        rows = f"cat {final} > {target}\n{rows}"
    return rows + (f"mv {target} {final}\n" if target != final else "")


def script(design: Design) -> str:
    check, mark = "[ ! -e done.$batch ] || exit 0\n", "true > done.$batch\n"
    before, after = {"before": (check + mark, ""), "after": (check, mark)}.get(design.checkpoint, ("", ""))
    writer = files_writer(design) if design.store == "files" else sqlite_writer(design)
    return f"set -e\nbatch=$SAMESINK_BATCH\n{LOCKS[design.lock]}{before}{writer}{after}"


def records(draw: random.Random) -> str:
    """Two records for the first batch, and one or two for the second, which has a newer version of key a."""
    batches = [["a", "b"], draw.choice([["a"], ["a", "c"]])]
    keys = [key for batch in batches for key in draw.sample(batch, len(batch))]
    amounts = draw.sample(range(1, 1000), len(keys))
    return "id,key,n\n" + "".join(f"{index + 1},{key},{amounts[index]}\n" for index, key in enumerate(keys))


def write_pipeline(design: Design, draw: random.Random, folder: Path) -> None:
    if design.store == "files":
        setup, sink = "mkdir out; : > out/rows.jsonl", FILES_SINK
    else:
        setup, sink = "sqlite3 data.db < schema.sql", SQLITE_SINK
        journal = "PRAGMA journal_mode = wal;" if design.store == "sqlite-wal" else ""
        (folder / "schema.sql").write_text(journal + SCHEMA)
    (folder / "job.sh").write_text(script(design))
    (folder / "in.csv").write_text(records(draw))
    (folder / "samesink.toml").write_text(
        f'[pipeline]\nrun = ["sh", "job.sh"]\nsetup = "{setup}"\nretries = 1\n\n'
        f'[source]\nfile = "in.csv"\nkey = ["key"]\norder_by = "id"\nbatches = 2\n\n[sinks.out]\n{sink}')
