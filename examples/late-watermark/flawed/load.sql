.timeout 10000
.import --csv --schema temp readings.csv incoming

-- Takes what is newer than anything loaded, so a reading that was held up is never taken.
INSERT OR IGNORE INTO readings SELECT meter, taken_at, kwh FROM incoming
  WHERE taken_at > (SELECT coalesce(max(taken_at), '') FROM readings);
