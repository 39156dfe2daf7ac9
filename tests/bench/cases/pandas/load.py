import os

import pandas as pd
from sqlalchemy import create_engine
from sqlalchemy.dialects.postgresql import insert


def insert_new(table, connection, _columns, rows):
    connection.execute(insert(table.table).values(list(rows)).on_conflict_do_nothing())


with create_engine(os.environ["DATABASE_URL"]).begin() as db:
    pd.read_csv("orders.csv").to_sql("orders", db, if_exists="append", index=False, method=insert_new)
