CREATE TABLE orders (order_id text PRIMARY KEY, currency text, cents bigint);
CREATE TABLE outbox (order_id text PRIMARY KEY, currency text, body text);
CREATE TABLE dead_letters (LIKE outbox);
