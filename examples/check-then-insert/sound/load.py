"""Opens an account for each address that has none. The key makes the look and the insert one step."""
import csv
import sqlite3

db = sqlite3.connect("warehouse.db")
with open("signups.csv") as signups, db:
    for signup in csv.DictReader(signups):
        db.execute("INSERT INTO accounts VALUES (:email, :plan) ON CONFLICT DO NOTHING", signup)
