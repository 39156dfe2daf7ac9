.timeout 10000
.import --csv --schema temp orders.csv incoming

-- Keeps each order once, and works the totals out from those.
BEGIN IMMEDIATE;
INSERT OR IGNORE INTO orders SELECT order_id, customer, cents FROM incoming;
INSERT OR REPLACE INTO totals
  SELECT customer, sum(cents) FROM orders WHERE customer IN (SELECT customer FROM incoming) GROUP BY customer;
COMMIT;
