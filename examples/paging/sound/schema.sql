CREATE TABLE customers (id INTEGER PRIMARY KEY, city TEXT, updated_at TEXT);
