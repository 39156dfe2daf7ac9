#!/bin/sh
# Exports each day's visits once, without the addresses.
set -eu
target="out/$SAMESINK_BATCH.csv"
[ ! -e "$target" ] || exit 0

mkdir -p out
# Readers pass over a name that begins with a dot, and the rename publishes the whole file at once.
cut -d, -f1,2 visits.csv > "out/.partial-$$"
mv "out/.partial-$$" "$target"
