"""Sends each new order, and fails when three tries have failed."""
import json
import os
import time
import urllib.request
from pathlib import Path


def send(line: str) -> None:
    url = f"{os.environ['SHIPPING_URL']}/orders/{json.loads(line)['order_id']}"
    for _ in range(3):
        try:
            urllib.request.urlopen(urllib.request.Request(url, line.encode(), method="PUT")).close()
            return
        except OSError:
            time.sleep(0.1)
    raise SystemExit(f"gave up on {line}")


offset = Path("offset.txt")
lines = Path("orders.jsonl").read_text().splitlines()
for line in lines[int(offset.read_text()) if offset.exists() else 0:]:
    send(line)

Path("offset.tmp").write_text(str(len(lines)))
Path("offset.tmp").replace(offset)
