-- Copies the rows with a higher id than any so far.
INSERT INTO orders SELECT id, order_id, cents FROM inbox WHERE id > (SELECT coalesce(max(id), 0) FROM orders);
