-- Readers see the old prices until the new ones are all there.
BEGIN;
DELETE FROM prices;
.import --csv --skip 1 prices.csv prices
COMMIT;
