#!/bin/sh
# The lock is the kernel's, and ends with the process.
set -eu
exec 9> job.lock
flock 9

sqlite3 -bail warehouse.db < load.sql
