CREATE TABLE inbox (id serial, order_id text, cents int, taken boolean DEFAULT false);
CREATE TABLE orders (id int, order_id text, cents int);
