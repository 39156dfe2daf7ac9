-- Marks each row in the statement that copies it.
WITH new AS (UPDATE inbox SET taken = true WHERE NOT taken RETURNING id, order_id, cents)
INSERT INTO orders SELECT * FROM new;
