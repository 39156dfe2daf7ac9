"""What the readers of Iceberg, Delta and Hudi share."""

import os
from dataclasses import dataclass
from typing import Any, Callable, Mapping, Optional

import host

Reader = Callable[[], Optional[dict[str, Any]]]  # None if the table has no commit yet.


@dataclass
class Place:
    name: str
    folder: str
    workspace: str
    seen: str  # Where the pipeline sees the workspace.
    objects: str  # A copy of the objects below `prefix`.
    prefix: str

    def real(self, location: str) -> str:
        """Where we find a file that a table names by an absolute path or a URL."""
        scheme, _, rest = location.partition("://")
        if self.prefix and scheme in ("s3", "s3a") and rest.startswith(self.prefix + "/"):
            return os.path.join(self.objects, rest)
        if rest and scheme != "file":
            raise host.UserError(f"a table has a file in {location}, which is outside its sink",
                                 "the sink's path must hold all of its files")
        path = "/" + location.removeprefix("file:").lstrip("/") if location.startswith("file:") else location
        return os.path.join(self.workspace, path.removeprefix(self.seen + "/"))

    def read(self, readers: Mapping[str, Reader]) -> dict[str, Any]:
        tables, unreadable = {}, {}
        for name, reader in readers.items():
            try:
                if (table := reader()) is not None:
                    tables[name] = table
            except host.UserError:
                raise
            except Exception as error:  # A damaged table can fail in any of its formats' libraries.
                unreadable[name] = self.describe(error)
        return {"tables": tables, "unreadable": unreadable}

    def describe(self, error: Exception) -> str:
        text = f"{type(error).__name__}: {error}".partition("\n")[0]
        return text.replace(self.objects, "s3:/").replace(self.workspace + "/", "")
