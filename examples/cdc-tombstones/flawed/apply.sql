BEGIN;
CREATE TEMP TABLE changes (lsn bigint, op text, id integer, email text) ON COMMIT DROP;
\copy changes FROM 'changes.csv' (FORMAT csv, HEADER)

INSERT INTO customers SELECT DISTINCT ON (id) id, email, lsn FROM changes WHERE op <> 'delete' ORDER BY id, lsn DESC
  ON CONFLICT (id) DO UPDATE SET email = excluded.email, lsn = excluded.lsn
  WHERE excluded.lsn > customers.lsn;

-- The row's lsn goes with it, so nothing is left to refuse a stale insert.
DELETE FROM customers c USING changes d WHERE d.op = 'delete' AND d.id = c.id AND d.lsn > c.lsn;
COMMIT;
