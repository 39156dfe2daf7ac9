"""What fakesnow holds in DuckDB and in its stages: as rows to compare, and as a state to put back."""

import pickle
import shutil
from pathlib import Path
from typing import Any

import pyarrow
from fakesnow.server import shared_fs
from fakesnow.transforms import stage

import host

DATABASE, SCHEMA = "SAMESINK", "PUBLIC"
STAGES = Path(stage.LOCAL_BUCKET_PATH)
# fakesnow's own objects are made with each database, and only their rows change.
IS_USERS = "NOT (lower(database_name) ^@ '_fs_' OR lower(schema_name) ^@ '_fs_')"
# DuckDB makes this one itself, and cannot drop it.
IS_USERS_SCHEMA = IS_USERS + " AND schema_name != 'main'"
LISTED = "database_name NOT IN ('memory', 'system', 'temp')"

duck = shared_fs.duck_conn.cursor()


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def shown(name: str) -> str:
    return name.lower() if name == name.upper() else name


def listed(kind: str, columns: str, condition: str = "true") -> list[Any]:
    query = f"SELECT {columns} FROM duckdb_{kind}s() WHERE {LISTED} AND {condition} ORDER BY ALL"
    return duck.execute(query).fetchall()


def rows_of(*names: str) -> Any:
    return duck.execute(f"SELECT * FROM {quoted(*names)}").to_arrow_table()


def as_table(rows: Any) -> dict[str, Any]:
    return host.arrow_relation(rows.rename_columns(list(map(shown, rows.column_names))))


def tables() -> dict[str, Any]:
    found = {}
    for database, schema, table in listed("table", "database_name, schema_name, table_name", IS_USERS):
        place = [database, schema] if database != DATABASE else [schema] if schema != SCHEMA else []
        found[".".join(map(shown, [*place, table]))] = as_table(rows_of(database, schema, table))
    return found


def definitions() -> list[tuple[str, str, str]]:
    """The user's objects, in an order in which they can be made. A sequence goes on from where it stands."""
    found = [(database, "main", f"CREATE SCHEMA {quoted(schema)}")
             for database, schema in listed("schema", "database_name, schema_name", IS_USERS_SCHEMA)]
    found += listed("sequence", "database_name, schema_name, sql", IS_USERS)
    found += listed("table", "database_name, schema_name, sql", IS_USERS)
    views = listed("view", "view_oid, database_name, schema_name, sql", IS_USERS)
    return found + [view[1:] for view in views]


def capture() -> tuple[str, bytes]:
    rows = {names: rows_of(*names) for names in listed("table", "database_name, schema_name, table_name")}
    files = {str(path.relative_to(STAGES)): path.read_bytes() for path in sorted(STAGES.rglob("*")) if path.is_file()}
    databases = [name for name, in listed("database", "database_name")]
    made = definitions()

    def counts(names: tuple[str, ...], column: Any) -> bool:
        return not (pyarrow.types.is_timestamp(column.type) and "_fs_" in "".join(names).lower())
    content = [(names, [column.to_pylist() for column in table.columns if counts(names, column)])
               for names, table in rows.items()]
    return host.digest(databases, made, content, files), pickle.dumps((databases, made, rows, files))


def restore(state: bytes) -> None:
    databases, made, rows, files = pickle.loads(state)
    present = [name for name, in listed("database", "database_name")]
    for name in set(present) - set(databases):
        duck.execute(f"DETACH {quoted(name)}")
    for name in set(databases) - set(present):
        shared_fs.connect(name).close()
    for names in listed("schema", "database_name, schema_name", IS_USERS_SCHEMA):
        duck.execute(f"DROP SCHEMA {quoted(*names)} CASCADE")
    for kind in "view", "table", "sequence":
        for names in listed(kind, f"database_name, schema_name, {kind}_name", IS_USERS):
            duck.execute(f"DROP {kind} {quoted(*names)} CASCADE")
    for database, schema, sql in made:
        duck.execute(f"USE {quoted(database, schema)}; {sql}")
    duck.execute("USE memory")
    for names, saved in rows.items():
        duck.execute(f"DELETE FROM {quoted(*names)}")
        if saved.num_rows:
            duck.register("saved", saved)
            duck.execute(f"INSERT INTO {quoted(*names)} SELECT * FROM saved")
    shutil.rmtree(STAGES)
    STAGES.mkdir()
    for name, data in files.items():
        (STAGES / name).parent.mkdir(parents=True, exist_ok=True)
        (STAGES / name).write_bytes(data)
