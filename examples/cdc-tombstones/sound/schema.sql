CREATE TABLE customers (id integer PRIMARY KEY, email text, lsn bigint, deleted boolean);
CREATE VIEW live_customers AS SELECT id, email FROM customers WHERE NOT deleted;
