CREATE TABLE clicks (page TEXT, second INTEGER);
CREATE TABLE progress (lines INTEGER);
INSERT INTO progress VALUES (0);
