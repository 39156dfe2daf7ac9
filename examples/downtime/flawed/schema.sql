CREATE TABLE reports (at TEXT PRIMARY KEY, hour INTEGER, status TEXT);
CREATE TABLE outages (started TEXT PRIMARY KEY, hour INTEGER, ended TEXT);

-- A state table remembers the open outage, and whichever report comes next closes it.
CREATE TABLE state (down_since TEXT);
CREATE TRIGGER advance AFTER INSERT ON reports BEGIN
  UPDATE outages SET ended = new.at WHERE started = (SELECT down_since FROM state);
  DELETE FROM state;
  INSERT INTO outages SELECT new.at, new.hour, NULL WHERE new.status = 'down';
  INSERT INTO state SELECT new.at WHERE new.status = 'down';
END;
