"""Reads each Iceberg table's current snapshot, with PyIceberg."""

import functools
import re
from pathlib import Path
from typing import Any, Optional

from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import StaticTable

import host
from lake import Place

SUFFIX = ".metadata.json"
NUMBERED = re.compile(r"v(\d+)(\.gz)?\.metadata\.json")


class TrialFiles(PyArrowFileIO):
    """A table's paths are absolute, and lead elsewhere for us than for the pipeline."""

    def __init__(self, place: Place) -> None:
        super().__init__()
        self.place = place

    def new_input(self, location: str) -> Any:
        return super().new_input(self.place.real(location))


def current_metadata(folder: Path) -> Optional[Path]:
    """Without a catalog, a commit is the rename to vN.metadata.json. The hint is written later, and may lag."""
    versions = {int(number[1]): file for file in folder.iterdir() if (number := NUMBERED.fullmatch(file.name))}
    if versions:
        return versions[max(versions)]
    hint = folder / "version-hint.text"
    if not hint.exists():
        return None
    version = hint.read_text().strip()
    return folder / ((f"v{version}" if version.isdigit() else version.removesuffix(SUFFIX)) + SUFFIX)


def tables_in(warehouse: Path) -> dict[str, str]:
    """Each table's current metadata; empty where that is not known."""
    folders = {file.parent for name in ("*" + SUFFIX, "version-hint.text")
               for file in warehouse.glob("**/metadata/" + name)}
    return {".".join(folder.parent.relative_to(warehouse).parts) or warehouse.name: str(current_metadata(folder) or "")
            for folder in sorted(folders)}


def read_table(files: TrialFiles, name: str, location: str) -> dict[str, Any]:
    metadata = FromInputFile.table_metadata(files.new_input(location))
    table = StaticTable((name,), metadata, location, files, NoopCatalog("samesink"))
    return host.arrow_relation(table.scan().to_arrow(), sorted(table.schema().identifier_field_names()))


class Iceberg:
    def read(self, _: bytes, place: dict[str, str], locations: Optional[dict[str, str]]) -> dict[str, Any]:
        files, warehouse = TrialFiles(Place(**place)), Path(place["folder"])
        found = tables_in(warehouse) if locations is None else locations
        reading = files.place.read({name: functools.partial(read_table, files, name, location)
                                    for name, location in found.items() if location})
        reading["warnings"] = [f"nothing says which metadata of the Iceberg table {name} is current, so it is not "
                               "compared; set the sink's catalog" for name, location in found.items() if not location]
        return reading


host.serve(Iceberg)
