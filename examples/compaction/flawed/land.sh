#!/bin/sh
# Adds the batch to the folder as one small file.
set -eu
cp clicks.jsonl "landing.$$"
mv "landing.$$" "clicks/new-$SAMESINK_BATCH.jsonl"
