CREATE TABLE clicks (page TEXT, second INTEGER);
