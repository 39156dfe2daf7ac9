CREATE TABLE accounts (email TEXT PRIMARY KEY, plan TEXT);
