.timeout 10000
.import --csv --schema temp scans.csv incoming

-- Only a newer scan may overwrite the row.
INSERT INTO parcels SELECT parcel, status, scanned_at FROM incoming ORDER BY scanned_at
  ON CONFLICT (parcel) DO UPDATE SET status = excluded.status, scanned_at = excluded.scanned_at
  WHERE excluded.scanned_at > parcels.scanned_at;
