"""Loads the orders of the three days before the cursor, and all later ones."""
import json
from collections.abc import Iterator

import dlt


@dlt.resource(primary_key="order_id", write_disposition="merge",
              incremental=dlt.sources.incremental("placed_at", lag=3 * 24 * 3600))
def orders() -> Iterator[object]:
    with open("orders.jsonl") as lines:
        yield [json.loads(line) for line in lines]


dlt.pipeline("orders", destination=dlt.destinations.duckdb("shop.duckdb"), dataset_name="sales").run(orders)
