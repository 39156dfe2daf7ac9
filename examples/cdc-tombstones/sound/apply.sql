BEGIN;
CREATE TEMP TABLE changes (lsn bigint, op text, id integer, email text) ON COMMIT DROP;
\copy changes FROM 'changes.csv' (FORMAT csv, HEADER)

-- A delete leaves a tombstone, whose lsn refuses anything older.
INSERT INTO customers SELECT DISTINCT ON (id) id, email, lsn, op = 'delete' FROM changes ORDER BY id, lsn DESC
  ON CONFLICT (id) DO UPDATE SET email = excluded.email, lsn = excluded.lsn, deleted = excluded.deleted
  WHERE excluded.lsn > customers.lsn;
COMMIT;
