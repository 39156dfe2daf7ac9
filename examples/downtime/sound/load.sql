.timeout 10000
.import --csv --schema temp status.csv incoming

-- A full scan: right in any order of arrival, at a cost that grows with the history.
BEGIN IMMEDIATE;
INSERT OR IGNORE INTO reports SELECT at, hour, status FROM incoming;
INSERT OR REPLACE INTO outages
  SELECT at, hour, ended FROM (SELECT *, lead(at) OVER (ORDER BY at) AS ended FROM reports) WHERE status = 'down';
COMMIT;
