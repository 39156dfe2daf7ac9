CREATE TABLE orders (order_id TEXT, cents INTEGER);
