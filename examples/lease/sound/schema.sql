CREATE TABLE orders (order_id TEXT, cents INTEGER);
CREATE TABLE job (done INTEGER, lease_ends REAL);
INSERT INTO job VALUES (0, 0);
