"""Reads a Delta table's current version, with delta-rs."""

from pathlib import Path
from typing import Any, Optional

import pyarrow
import pyarrow.parquet
from deltalake import DeltaTable, QueryBuilder
from deltalake.exceptions import DeltaError

import host
from lake import Place


def open_table(place: Place) -> Optional[tuple[Any, Any]]:
    """The table and its rows, or None before the first commit."""
    if not any(Path(place.folder).glob("_delta_log/[0-9]*[nt]")):
        return None
    try:
        table = DeltaTable(place.folder)
        for file in table.file_uris():
            place.real(file)  # Refuses a remote one.
        return table, pyarrow.table(QueryBuilder().register("rows", table).execute("SELECT * FROM rows").read_all())
    except DeltaError as error:
        if "unsupported" in str(error).lower() or "not supported" in str(error).lower():
            raise host.UserError(f"delta-rs cannot read the table: {place.describe(error)}",
                                 "turn the feature off for the check, or use a command sink") from error
        raise


def read_table(place: Place) -> Optional[dict[str, Any]]:
    if (opened := open_table(place)) is None:
        return None
    table, rows = opened
    generated = [field.name for field in table.schema().fields if "delta.identity.start" in field.metadata]
    return {**host.arrow_relation(rows), "generated": generated}


class Delta:
    def read(self, _: bytes, place: dict[str, str]) -> dict[str, Any]:
        return Place(**place).read({place["name"]: lambda: read_table(Place(**place))})

    def export(self, _: bytes, place: dict[str, str], file: str) -> Optional[str]:
        """Writes the rows as Parquet, or says why it cannot."""
        def write() -> Optional[dict[str, Any]]:
            if (opened := open_table(Place(**place))) is None:
                return None
            pyarrow.parquet.write_table(opened[1], file)
            return {}
        reading = Place(**place).read({"": write})
        return None if reading["tables"] else reading["unreadable"].get("", "there is no Delta table yet")


host.serve(Delta)
