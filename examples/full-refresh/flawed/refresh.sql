-- Empties the table, and then fills it again.
DELETE FROM prices;
.import --csv --skip 1 prices.csv prices
