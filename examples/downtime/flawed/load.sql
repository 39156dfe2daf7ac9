.timeout 10000
.import --csv --schema temp status.csv incoming

-- The trigger in schema.sql does the rest, for each report that is new.
INSERT OR IGNORE INTO reports SELECT at, hour, status FROM incoming ORDER BY at;
