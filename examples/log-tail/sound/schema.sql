CREATE TABLE hits (line TEXT);
CREATE TABLE place (offset INTEGER, checksum INTEGER);
INSERT INTO place VALUES (0, 0);
