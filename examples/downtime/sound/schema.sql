CREATE TABLE reports (at TEXT PRIMARY KEY, hour INTEGER, status TEXT);
CREATE TABLE outages (started TEXT PRIMARY KEY, hour INTEGER, ended TEXT);
