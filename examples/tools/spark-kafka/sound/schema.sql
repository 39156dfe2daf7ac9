CREATE TABLE orders (order_id TEXT PRIMARY KEY, cents INTEGER);
