"""Loads one day's orders."""
import csv
import sqlite3
from contextlib import closing
from datetime import datetime

from airflow.sdk import dag, task


@dag(schedule="@daily", start_date=datetime(2026, 3, 1))
def orders() -> None:
    @task
    def load(ds: str | None = None) -> None:
        with open("orders.csv") as file, closing(sqlite3.connect("shop.db")) as db, db:
            db.execute("CREATE TABLE IF NOT EXISTS orders (order_id, day, cents)")
            db.execute("DELETE FROM orders WHERE day = ?", [ds])
            db.executemany("INSERT INTO orders VALUES (:order_id, :day, :cents)", csv.DictReader(file))

    load()


orders()
