.timeout 10000
.import --csv --schema temp status.csv incoming

-- A bounded look-back: one hour for a late report, and one more for the outage that it ends.
BEGIN IMMEDIATE;
INSERT OR IGNORE INTO reports SELECT at, hour, status FROM incoming;
WITH recent AS (SELECT * FROM reports WHERE hour >= (SELECT max(hour) - 2 FROM reports))
INSERT OR REPLACE INTO outages
  SELECT at, hour, ended FROM (SELECT *, lead(at) OVER (ORDER BY at) AS ended FROM recent) WHERE status = 'down';
COMMIT;
