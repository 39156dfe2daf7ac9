"""Reads a Hudi table's latest committed rows, with hudi-rs."""

from pathlib import Path
from typing import Any, Optional

import pyarrow
from hudi import HudiTable

import host
from lake import Place

VERSIONS = ("6", "8", "9")


def read_table(folder: Path) -> Optional[dict[str, Any]]:
    settings = folder / ".hoodie/hoodie.properties"
    if not settings.exists():
        return None
    for line in settings.read_text().splitlines():
        name, _, version = line.partition("=")
        if name == "hoodie.table.version" and version not in VERSIONS:
            raise host.UserError(f"the Hudi table has version {version}, which hudi-rs cannot read",
                                 "it reads versions " + ", ".join(VERSIONS))
    table = HudiTable(str(folder))
    batches = [pyarrow.Table.from_batches([batch]) for batch in table.read() if batch.num_rows]
    if not batches:
        return None
    rows = pyarrow.concat_tables(batches, promote_options="permissive")
    key = table.hudi_options().get("hoodie.table.recordkey.fields", "").split(",")
    own = [name for name in rows.column_names if not name.startswith("_hoodie_")]
    return host.arrow_relation(rows.select(own), key if set(key) <= set(own) else ())


class Hudi:
    def read(self, _: bytes, place: dict[str, str]) -> dict[str, Any]:
        return Place(**place).read({place["name"]: lambda: read_table(Path(place["folder"]))})


host.serve(Hudi)
