.timeout 10000
.import --csv --schema temp orders.csv incoming

INSERT OR IGNORE INTO orders SELECT order_id, customer, cents FROM incoming;
