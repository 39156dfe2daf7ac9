CREATE TABLE orders (order_id text PRIMARY KEY, shop text NOT NULL, cents integer NOT NULL);
CREATE TABLE positions (part integer PRIMARY KEY, next_offset bigint NOT NULL);
