"""Loads the orders that the cursor has not passed."""
import json
from collections.abc import Iterator

import dlt


@dlt.resource(primary_key="order_id", write_disposition="merge",
              incremental=dlt.sources.incremental("placed_at"))
def orders() -> Iterator[object]:
    with open("orders.jsonl") as lines:
        yield [json.loads(line) for line in lines]


dlt.pipeline("orders", destination=dlt.destinations.duckdb("shop.duckdb"), dataset_name="sales").run(orders)
