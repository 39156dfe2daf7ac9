CREATE TABLE entries (key text PRIMARY KEY, account text, cents bigint);
CREATE TABLE balances (account text PRIMARY KEY, cents bigint);
INSERT INTO balances VALUES ('acme', 0), ('globex', 0);
