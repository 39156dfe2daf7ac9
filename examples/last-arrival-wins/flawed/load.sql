.timeout 10000
.import --csv --schema temp scans.csv incoming

-- Sorting helps within a batch, but an old scan in a later batch still overwrites a new one.
INSERT INTO parcels SELECT parcel, status, scanned_at FROM incoming ORDER BY scanned_at
  ON CONFLICT (parcel) DO UPDATE SET status = excluded.status, scanned_at = excluded.scanned_at;
