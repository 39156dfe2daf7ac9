CREATE TABLE readings (meter TEXT, taken_at TEXT, kwh INTEGER, PRIMARY KEY (meter, taken_at));
CREATE TABLE progress (lines INTEGER);
INSERT INTO progress VALUES (0);
