"""Snowflake's rules for transactions, which fakesnow's differ from. fakesnow itself always has autocommit on."""

import enum
from dataclasses import dataclass, field
from typing import Any, Optional

import sqlglot
from fakesnow.cursor import FakeSnowflakeCursor
from sqlglot import exp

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
    ambiguity: Optional[str] = None


def ambiguity_of(merge: Any) -> Optional[str]:
    """A query that gives a row if several source rows would change one row of the table, and not all by deleting it."""
    matched = [when for when in merge.find_all(exp.When) if when.args.get("matched")]
    if not any(isinstance(when.args["then"], exp.Update) for when in matched):
        return None

    def sql(part: Any) -> str:
        return "TRUE" if part is None else str(part.sql("snowflake"))
    choice = " ".join(f"WHEN {sql(when.args.get('condition'))} THEN {int(isinstance(when.args['then'], exp.Update))}"
                      for when in matched)
    row = sql(merge.this.args["alias"].this if merge.this.alias else merge.this.this) + ".rowid"
    return (f"SELECT 1 FROM {sql(merge.this)} JOIN {sql(merge.args['using'])} ON {sql(merge.args['on'])} "
            f"GROUP BY {row} HAVING count(CASE {choice} END) > 1 AND max(CASE {choice} END) = 1")


def autocommit_set_by(sql: str) -> Optional[bool]:
    tokens = sqlglot.tokenize(sql, read="snowflake") if "AUTOCOMMIT" in sql.upper() else []
    words = [token.text.upper() for token in tokens]
    if words[:2] != ["ALTER", "SESSION"]:
        return None
    settings = [at for at, token in enumerate(tokens) if words[at] == "AUTOCOMMIT" and token.token_type.name == "VAR"]
    return words[settings[-1] + 1:settings[-1] + 3] != ["=", "FALSE"] if settings else None


def read_statement(sql: str) -> Statement:
    try:
        if (turns_on := autocommit_set_by(sql)) is not None:
            return Statement(sql, Kind.AUTOCOMMIT, turns_on=turns_on)
        tree = sqlglot.parse_one(sql, read="snowflake")
    except sqlglot.errors.SqlglotError:
        return Statement(sql)
    kind = next((kind for types, kind in KINDS if isinstance(tree, types)), Kind.OTHER)
    if "NEXTVAL" in sql.upper() and kind == Kind.READ or (kind == Kind.DEFINE and tree.args.get("kind") == "SESSION"):
        kind = Kind.OTHER
    only_adds = isinstance(tree, (exp.Insert, exp.Copy)) and not tree.args.get("overwrite")
    table = tree.find(exp.Table) if kind in (Kind.WRITE, Kind.DEFINE) and not only_adds else None
    return Statement(sql, kind, table and table.name.upper(), is_temporary=bool(tree.find(exp.TemporaryProperty)),
                     ambiguity=ambiguity_of(tree) if isinstance(tree, exp.Merge) else None)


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


def transform(cursor: Any, tree: Any, given: Any, own: Any = FakeSnowflakeCursor._transform) -> Any:
    tree = own(cursor, without_keys(tree), given)
    # These are noted in another database, which the transaction of a MERGE and its temporary table may not write.
    if tree.find(exp.TemporaryProperty):
        tree.args.update(text_lengths=None, table_comment=None)
    return tree


FakeSnowflakeCursor._transform = transform
