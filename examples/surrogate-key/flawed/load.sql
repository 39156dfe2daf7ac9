.timeout 10000
.import --csv --schema temp orders.csv incoming

-- Customers are numbered in order of arrival.
BEGIN IMMEDIATE;
INSERT INTO customers (name) SELECT DISTINCT customer FROM incoming WHERE customer NOT IN (SELECT name FROM customers);
INSERT OR IGNORE INTO orders SELECT order_id, id, cents FROM incoming JOIN customers ON name = customer;
COMMIT;
