.timeout 10000
.import --csv --schema temp readings.csv incoming

-- The watermark follows the order of arrival, which nothing can fall behind.
BEGIN IMMEDIATE;
INSERT OR IGNORE INTO readings SELECT meter, taken_at, kwh FROM incoming WHERE rowid > (SELECT lines FROM progress);
UPDATE progress SET lines = (SELECT count(*) FROM incoming);
COMMIT;
