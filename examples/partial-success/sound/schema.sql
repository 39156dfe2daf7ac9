CREATE TABLE orders (order_id TEXT PRIMARY KEY, customer TEXT);
CREATE TABLE items (order_id TEXT REFERENCES orders, sku TEXT);
