CREATE TABLE tanks (tank TEXT PRIMARY KEY, litres REAL);
CREATE TABLE flows (flow_id TEXT UNIQUE, litres REAL);
