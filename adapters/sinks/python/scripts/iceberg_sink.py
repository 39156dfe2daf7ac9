"""Reads each Iceberg table's current snapshot, with PyIceberg."""

import functools
from pathlib import Path
from typing import Any, Optional

from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import StaticTable

import host
from lake import Place


class TrialFiles(PyArrowFileIO):
    """A table's paths are absolute, and lead elsewhere for us than for the pipeline."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place

    def new_input(self, location: str) -> Any:
        return super().new_input(self.place.real(location))


def hinted_tables(warehouse: Path) -> dict[str, str]:
    """Without a catalog, a file in each table says which metadata is current."""
    found = {}
    for hint in warehouse.glob("**/metadata/version-hint.text"):
        version = hint.read_text().strip()
        name = f"v{version}" if version.isdigit() else version.removesuffix(".metadata.json")
        table = ".".join(hint.parent.parent.relative_to(warehouse).parts) or warehouse.name
        found[table] = str(hint.with_name(name + ".metadata.json"))
    return found


def read_table(files: TrialFiles, name: str, location: str) -> dict[str, Any]:
    metadata = FromInputFile.table_metadata(files.new_input(location))
    table = StaticTable((name,), metadata, location, files, NoopCatalog("samesink"))
    return host.arrow_relation(table.scan().to_arrow(), sorted(table.schema().identifier_field_names()))


class Iceberg:
    def read(self, _: bytes, place: dict[str, str], locations: Optional[dict[str, str]]) -> dict[str, Any]:
        files, warehouse = TrialFiles(Place(**place)), Path(place["folder"])
        found = hinted_tables(warehouse) if locations is None else locations
        reading = files.place.read({name: functools.partial(read_table, files, name, location)
                                    for name, location in found.items()})
        if locations is None and not found and any(warehouse.glob("**/*.metadata.json")):
            reading["warnings"] = ["an Iceberg table has no version-hint.text and is not compared; set its catalog"]
        return reading


host.serve(Iceberg)
