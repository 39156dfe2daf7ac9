"""Loads the delivered parcels into an Iceberg table. They are matched by key."""
from pathlib import Path

from pyarrow import csv
from pyiceberg.catalog.sql import SqlCatalog

parcels = csv.read_csv("parcels.csv")
catalog = SqlCatalog("lake", uri="sqlite:///catalog.db", warehouse=Path("warehouse").resolve().as_uri())
catalog.create_namespace_if_not_exists("post")
table = catalog.create_table_if_not_exists("post.parcels", parcels.schema)
table.upsert(parcels, join_cols=["parcel"])
