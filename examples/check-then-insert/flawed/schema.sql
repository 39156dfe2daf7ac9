CREATE TABLE accounts (email TEXT, plan TEXT);
