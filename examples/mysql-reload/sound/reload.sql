-- Loads the delivery, and works out each depot's load afresh. DELETE stays in the transaction.
START TRANSACTION;
LOAD DATA LOCAL INFILE 'parcels.csv' IGNORE INTO TABLE parcels FIELDS TERMINATED BY ',' IGNORE 1 LINES;
DELETE FROM loads;
INSERT INTO loads SELECT depot, SUM(grams) FROM parcels GROUP BY depot;
COMMIT;
