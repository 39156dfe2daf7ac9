"""Snowflake's rules for transactions, which fakesnow's differ from. fakesnow itself always has autocommit on."""

import enum
import re
from dataclasses import dataclass, field
from typing import Any, Optional

import sqlglot
from fakesnow.cursor import FakeSnowflakeCursor
from sqlglot import exp

AUTOCOMMIT = re.compile(r"\s*ALTER\s+SESSION\s+SET\s+AUTOCOMMIT\s*=\s*(\w+)", re.IGNORECASE)
KEYS = (exp.PrimaryKey, exp.PrimaryKeyColumnConstraint, exp.UniqueColumnConstraint, exp.ForeignKey, exp.Reference)


class Kind(enum.Enum):
    READ = enum.auto()
    BEGIN = enum.auto()
    COMMIT = enum.auto()
    ROLLBACK = enum.auto()
    AUTOCOMMIT = enum.auto()
    WRITE = enum.auto()
    DEFINE = enum.auto()
    OTHER = enum.auto()


KINDS = [(exp.Transaction, Kind.BEGIN), (exp.Commit, Kind.COMMIT), (exp.Rollback, Kind.ROLLBACK),
         ((exp.Query, exp.Show, exp.Describe), Kind.READ),
         ((exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Copy, exp.TruncateTable), Kind.WRITE),
         ((exp.Create, exp.Drop, exp.Alter, exp.Comment), Kind.DEFINE)]


@dataclass
class Statement:
    sql: str
    kind: Kind = Kind.OTHER
    locks: Optional[str] = None  # The table whose other writers must wait. An INSERT locks none.
    turns_on: bool = False  # Autocommit.
    is_temporary: bool = False


def read_statement(sql: str) -> Statement:
    if setting := AUTOCOMMIT.match(sql):
        return Statement(sql, Kind.AUTOCOMMIT, turns_on=setting[1].lower() == "true")
    try:
        tree = sqlglot.parse_one(sql, read="snowflake")
    except sqlglot.errors.SqlglotError:
        return Statement(sql)
    kind = next((kind for types, kind in KINDS if isinstance(tree, types)), Kind.OTHER)
    if "NEXTVAL" in sql.upper() and kind == Kind.READ or (kind == Kind.DEFINE and tree.args.get("kind") == "SESSION"):
        kind = Kind.OTHER
    only_adds = isinstance(tree, (exp.Insert, exp.Copy)) and not tree.args.get("overwrite")
    table = tree.find(exp.Table) if kind in (Kind.WRITE, Kind.DEFINE) and not only_adds else None
    return Statement(sql, kind, table and table.name.upper(), is_temporary=bool(tree.find(exp.TemporaryProperty)))


@dataclass
class Session:
    duck: Any
    autocommit: bool = True
    is_open: bool = False
    has_written: bool = False  # DuckDB's own transaction begins only then, so that earlier reads see others' commits.
    locks: set[str] = field(default_factory=set)

    def commits(self, statement: Statement) -> bool:
        if statement.kind == Kind.WRITE:
            return self.autocommit and not self.is_open
        if statement.kind == Kind.AUTOCOMMIT or statement.is_temporary:
            return self.has_written
        return statement.kind in (Kind.COMMIT, Kind.DEFINE)

    def end(self, commits: bool) -> None:
        if self.has_written:
            self.duck.execute("COMMIT" if commits else "ROLLBACK")
        self.is_open = self.has_written = False
        self.locks.clear()

    def before(self, statement: Statement) -> None:
        if statement.kind in (Kind.COMMIT, Kind.ROLLBACK, Kind.AUTOCOMMIT, Kind.DEFINE):
            self.end(statement.kind != Kind.ROLLBACK)
        self.autocommit = statement.turns_on if statement.kind == Kind.AUTOCOMMIT else self.autocommit
        self.is_open |= statement.kind == Kind.BEGIN or (statement.kind == Kind.WRITE and not self.autocommit)
        if statement.kind == Kind.WRITE:
            # Even alone, since fakesnow makes several statements of a MERGE.
            if not self.has_written:
                self.duck.execute("BEGIN")
            self.has_written = True
            self.locks.update(filter(None, [statement.locks]))

    def after(self, succeeded: bool) -> None:
        if not self.is_open:
            self.end(succeeded)


def without_keys(tree: Any) -> Any:
    """Snowflake enforces no key, and DuckDB would turn a duplicate away."""
    for key in list(tree.find_all(*KEYS)) if isinstance(tree, exp.Create) else []:
        (key.parent if isinstance(key.parent, (exp.ColumnConstraint, exp.Constraint)) else key).pop()
    return tree


transform = FakeSnowflakeCursor._transform
FakeSnowflakeCursor._transform = lambda cursor, tree, given: transform(cursor, without_keys(tree), given)
