#!/bin/sh
# Merges the small files into one, and then removes whichever small files there are.
set -eu
sort -u clicks/*.jsonl >merged
mv merged clicks/all.jsonl
rm -f clicks/new-*.jsonl
