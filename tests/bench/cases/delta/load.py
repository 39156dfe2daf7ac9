from deltalake import DeltaTable
from pyarrow import csv

orders = csv.read_csv("orders.csv")
orders = orders.group_by(orders.column_names).aggregate([])
table = DeltaTable.create("lake", orders.schema, mode="ignore")
table.merge(orders, "t.id = s.id", source_alias="s", target_alias="t").when_not_matched_insert_all().execute()
