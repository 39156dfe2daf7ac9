#!/bin/sh
# Exports each day's visits once, without the addresses.
set -eu
target="out/$SAMESINK_BATCH.csv"
[ ! -e "$target" ] || exit 0

mkdir -p out
cut -d, -f1,2 visits.csv > "$target"
