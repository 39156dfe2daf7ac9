CREATE TABLE orders (order_id TEXT PRIMARY KEY, customer TEXT, cents INTEGER);
CREATE TABLE totals (customer TEXT PRIMARY KEY, cents INTEGER);
