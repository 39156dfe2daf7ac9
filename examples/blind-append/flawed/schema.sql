CREATE TABLE orders (order_id TEXT, customer TEXT, cents INTEGER);
