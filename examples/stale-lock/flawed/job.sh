#!/bin/sh
# The lock is the file's existence, and no trap runs on SIGKILL.
set -eu
if ! (set -C && : > job.lock) 2> /dev/null; then
  echo "job.lock exists: another run is under way" >&2
  exit 1
fi
trap 'rm job.lock' EXIT

sqlite3 -bail warehouse.db < load.sql
