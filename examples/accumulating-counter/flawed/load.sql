.timeout 10000
.import --csv --schema temp orders.csv incoming

-- Adds to the total each time that it sees an order.
INSERT INTO totals SELECT customer, sum(cents) FROM incoming GROUP BY customer
  ON CONFLICT (customer) DO UPDATE SET cents = cents + excluded.cents;
