"""Exports orders on two threads, and saves a position only when all before it are finished."""
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

offset = Path("offset.txt")
done = int(offset.read_text()) if offset.exists() else 0
lines = Path("orders.jsonl").read_text().splitlines()


def export(position: int) -> int:
    name = json.loads(lines[position])["order_id"]
    Path(f"{name}.tmp").write_text(lines[position])
    Path(f"{name}.tmp").replace(f"out/{name}.json")
    return position + 1


with ThreadPoolExecutor(2) as pool:
    jobs = [pool.submit(export, position) for position in range(done, len(lines))]
    for job in jobs:
        done = max(done, job.result())
        Path("offset.tmp").write_text(str(done))
        Path("offset.tmp").replace(offset)
