"""Stages the delivered parcels, and merges them. A repeat within the delivery is dropped first."""
import csv
import os

import snowflake.connector

SETTINGS = ("host", "port", "protocol", "account", "user", "password", "database", "schema")

with snowflake.connector.connect(**{name: os.environ["SNOWFLAKE_" + name.upper()] for name in SETTINGS}) as connection:
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE IF NOT EXISTS parcels (parcel VARCHAR PRIMARY KEY, depot VARCHAR, grams INT)")
    cursor.execute("CREATE TEMPORARY TABLE incoming (parcel VARCHAR, depot VARCHAR, grams INT)")
    with open("parcels.csv", newline="") as lines:
        cursor.executemany("INSERT INTO incoming VALUES (%s, %s, %s)", list(csv.reader(lines))[1:])
    cursor.execute("""
        MERGE INTO parcels USING (SELECT DISTINCT * FROM incoming) AS new ON parcels.parcel = new.parcel
        WHEN NOT MATCHED THEN INSERT (parcel, depot, grams) VALUES (new.parcel, new.depot, new.grams)""")
