CREATE TABLE parcels (parcel TEXT PRIMARY KEY, status TEXT, scanned_at TEXT);
