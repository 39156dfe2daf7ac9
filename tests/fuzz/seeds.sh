#!/bin/bash
# Writes a fuzzer's first inputs, from the top of the checkout:
#   tests/fuzz/seeds.sh NAME_fuzzer FOLDER
# Those of merge_fuzzer come from build/samesink, so that they keep up with the report's format.
set -euo pipefail

inputs=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# with_choice CHOICE FILE...: for a fuzzer that takes its first byte as a choice, and the rest as the file.
with_choice() {
  local file
  for file in "${@:2}"; do
    { printf '%b' "\\0$1"; cat "$file"; } >"$inputs/${file//\//-}"
  done
}

# as_parts NAME FILE...: see parts.h.
as_parts() {
  local file
  {
    cat "$2"
    for file in "${@:3}"; do
      printf '\n====\n'
      cat "$file"
    done
  } >"$inputs/$1"
}

# request METHOD TYPE BODY
request() {
  printf '%s /orders/%%31?day=1&day=2 HTTP/1.1\r\nIdempotency-Key: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s' \
    "$1" "$2" "$2" "${#3}" "$3"
}

seed_http() {
  { request POST application/json '[{"id":1,"at":{"n":1.5}},{}]'; request PUT text/plain $'{"id":1}\n{"id":2}\n'; } >"$inputs/json"
  { request POST application/x-www-form-urlencoded 'id=1&id=2&n'; request HEAD '' ''; } >"$inputs/form"
  request PATCH multipart/form-data $'--x\r\n\r\n1\r\n--x--\r\n' >"$inputs/multipart"
  printf 'POST / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n' >"$inputs/chunked"
  echo '{"id":1}' | gzip >"$work/body"
  printf 'POST / HTTP/1.0\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n' "$(wc -c <"$work/body")" |
    cat - "$work/body" >"$inputs/gzip"
}

# Each is copied in the middle of a transaction.
seed_sqlite() {
  local mode
  cd "$work"
  for mode in delete wal; do
    mkdir "$mode" && touch "$mode"/{db-journal,db-wal}
    sqlite3 db 'PRAGMA page_size = 512' "PRAGMA journal_mode = $mode" 'PRAGMA synchronous = OFF' 'CREATE TABLE t (n)' \
      BEGIN 'INSERT INTO t VALUES (1)' ".shell cp db* $mode" >/dev/null
    as_parts "$mode" "$mode"/{db,db-journal,db-wal}
    rm db*
  done
}

seed_delta() {
  cat >"$work/0" <<'JSON'
{"protocol":{"minReaderVersion":3,"readerFeatures":["deletionVectors"]}}
{"metaData":{"schemaString":"{\"fields\":[{\"name\":\"day\",\"type\":\"date\",\"metadata\":{}}]}","partitionColumns":["day"],"configuration":{"delta.columnMapping.mode":"none"}}}
{"add":{"path":"a.parquet","partitionValues":{"day":null},"deletionVector":{"pathOrInlineDv":"v","offset":1}}}
JSON
  cat >"$work/1" <<'JSON'
{"remove":{"path":"a.parquet","deletionVector":{"pathOrInlineDv":"v","offset":1}}}
{"add":{"path":"file:///b%20c.parquet","partitionValues":{"day":"2024-01-02"}}}
JSON
  as_parts commits "$work"/{0,1}
}

seed_merge() {
  local twin shard
  for twin in flawed sound; do
    for shard in 1 2; do
      # Exit code 1 is a finding.
      build/samesink run "examples/blind-append/$twin" --fault rerun --fault kill --quick --shard "$shard/2" \
        --out "$work/out" --json "$work/$shard.json" >/dev/null || (($? == 1))
    done
    as_parts "$twin" "$work"/{1,2}.json
  done
}

# Each is a request and its reply.
seed_kafka() {
  python3 - "$inputs" <<'PYTHON'
import pathlib, struct, sys
def sized(data, width="i"):
    return struct.pack(">" + width, len(data)) + data
def exchange(name, api, version, request, reply):
    header = struct.pack(">hhi", api, version, 1) + sized(b"c", "h")
    pathlib.Path(sys.argv[1], name).write_bytes(sized(header + request) + sized(struct.pack(">i", 1) + reply))
topic = struct.pack(">i", 1) + sized(b"t", "h") + struct.pack(">ii", 1, 0)
batch = bytes(8) + sized(struct.pack(">ibihiqqqhii", 0, 2, 0, 0x10, 0, 0, 0, 7, 0, 0, 1) + b"\x10\0\0\0\x02k\x02v\0")
exchange("produce", 0, 3, sized(b"id", "h") + struct.pack(">hi", 0, 1) + topic + sized(batch), topic + bytes(22))
exchange("fetch", 1, 4, bytes(17), bytes(4) + topic + bytes(22) + sized(batch))
exchange("commit", 8, 5, sized(b"g", "h") + bytes(6) + topic + bytes(10), bytes(4) + topic + bytes(2))
PYTHON
}

# A login and its reply, and then a query and its result.
seed_mysql() {
  printf '\1\0\0\1u\7\0\0\2\0\0\0\2\0\0\0\11\0\0\0\3SELECT 1\1\0\0\1\1\5\0\0\2\376\0\0\2\0' >"$inputs/query"
  printf "BEGIN; /*!40101 SET autocommit = 1 */; SELECT 'a;' -- b\nFOR UPDATE" >"$inputs/statements"
}

case $1 in
  scenario_fuzzer) with_choice 1 examples/*/flawed/scenarios/*.toml ;;
  source_fuzzer)
    with_choice 0 examples/*/flawed/*.csv
    with_choice 6 examples/*/flawed/*.jsonl
    ;;
  delta_fuzzer | http_fuzzer | kafka_fuzzer | merge_fuzzer | mysql_fuzzer | sqlite_fuzzer) "seed_${1%_fuzzer}" ;;
esac
