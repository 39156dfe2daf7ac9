CREATE TABLE orders (order_id TEXT PRIMARY KEY, customer TEXT, cents INTEGER, batch TEXT);
