shop:
  target: check
  outputs:
    check:
      type: duckdb
      path: shop.duckdb
