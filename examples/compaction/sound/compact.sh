#!/bin/sh
# Merges the small files into one, and then removes those that it has merged.
set -eu
find clicks -name 'new-*.jsonl' >merging
xargs sort -u clicks/all.jsonl <merging >merged
mv merged clicks/all.jsonl
xargs rm -f <merging
