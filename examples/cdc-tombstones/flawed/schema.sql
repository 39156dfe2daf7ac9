CREATE TABLE customers (id integer PRIMARY KEY, email text, lsn bigint);
