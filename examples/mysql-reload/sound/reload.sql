-- Replaces the table with the latest export. DELETE stays in the transaction.
START TRANSACTION;
DELETE FROM parcels;
LOAD DATA LOCAL INFILE 'parcels.csv' INTO TABLE parcels FIELDS TERMINATED BY ',' IGNORE 1 LINES;
COMMIT;
