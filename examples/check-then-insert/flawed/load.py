"""Opens an account for each address that has none. Another run can do the same between the look and the insert."""
import csv
import sqlite3

db = sqlite3.connect("warehouse.db")
with open("signups.csv") as signups, db:
    for signup in csv.DictReader(signups):
        if not db.execute("SELECT 1 FROM accounts WHERE email = :email", signup).fetchall():
            db.execute("INSERT INTO accounts VALUES (:email, :plan)", signup)
