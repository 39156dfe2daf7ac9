-- Replaces the table with the latest export. TRUNCATE commits, though a transaction is open.
START TRANSACTION;
TRUNCATE TABLE parcels;
LOAD DATA LOCAL INFILE 'parcels.csv' INTO TABLE parcels FIELDS TERMINATED BY ',' IGNORE 1 LINES;
COMMIT;
