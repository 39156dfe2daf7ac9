CREATE TABLE totals (customer TEXT PRIMARY KEY, cents INTEGER);
