CREATE TABLE prices (item TEXT, cents INTEGER);
