"""Sources that are not plain text reach the pipeline in their own format, also from a saved finding."""

import gzip
import os
import subprocess
import unittest

from support import FILES, SQLITE, Case, main

TOOLS = os.environ.get("SAMESINK_TOOLENV", "")

TYPED_TABLE = r"""
import datetime as dt, decimal, pyarrow as pa, pyarrow.parquet as pq
money = decimal.Decimal("12345678901234567890123456.789")
table = pa.table({
    "id": pa.array([1, 2, 3], pa.int16()),
    "it's \"odd\" {0}": ["007", "", None],
    "text": ["Jos\u00e9\n\\\"", "null", "\0"],
    "big": pa.array([2**64 - 1, 0, None], pa.uint64()),
    "float": pa.array([0.1, float("inf"), None], pa.float32()),
    "double": [0.1 + 0.2, float("-inf"), 5e-324],
    "money": pa.array([money, -money.to_integral(), None], pa.decimal128(38, 3)),
    "day": [dt.date(1, 1, 1), dt.date(2024, 2, 29), None],
    "millis": pa.array([1001, -1, None], pa.timestamp("ms")),
    "nanos": pa.array([1_700_000_000_000_000_001, 0, None], pa.timestamp("ns")),
    "zoned": pa.array([1_700_000_000_000_001, 0, None], pa.timestamp("us", "Europe/Paris")),
    "span": pa.array([1, 2, None], pa.duration("s")),
    "bytes": [b"\0\xff\\x41", b"", None],
    "flag": [True, False, None],
    "category": pa.array(["a", "b", "a"]).dictionary_encode(),
    "list": [["a, b", "NULL", None], [], None],
    "struct": pa.array([{"n": money, "s": "}"}, {}, None], pa.struct({"n": pa.decimal128(38, 3), "s": pa.string()})),
    "map": pa.array([[(1, "a")], [], None], pa.map_(pa.int32(), pa.string())),
}, metadata={"owner": "o'hara"})
"""


class Formats(Case):
    def appending(self, name, content, read, source=""):
        """A blind append of what the command `read` prints."""
        project = self.pipeline(f"{read} >> out/rows.jsonl", source=None, files={name: content},
                                sinks=f'[source]\nfile = "{name}"\n{source}\n{FILES}')
        project.env["PATH"] += f":{TOOLS}/bin"
        return project

    def assert_finding_outlives(self, project, replace_fixture, value):
        """`value` is in every record of the first fixture, and in none of the second."""
        finding = self.assert_finds(project.check("rerun"), "duplicate", 1)
        replace_fixture()
        self.assert_exit(project.replay(finding["scenario"]), 1, "duplicate", value)


class Text(Formats):
    def check_format(self, name, content_for, read, source=""):
        project = self.appending(name, content_for("été"), read, source)
        self.assert_finding_outlives(project, lambda: project.write({name: content_for("new")}), "été")

    def test_gzip(self):
        self.check_format("in.csv.gz", lambda word: gzip.compress(f"id,word\n1,{word}\n2,{word}\n".encode()),
                          "gzip -d < in.csv.gz > plain; tail -n +2 plain")

    def test_utf16(self):
        self.check_format("in.csv", lambda word: f"id,word\n1,{word}\n2,{word}\n".encode("utf-16"),
                          "iconv -f UTF-16 -t UTF-8 in.csv > plain; tail -n +2 plain")

    def test_comments(self):
        self.check_format("in.csv", lambda word: f"id,word\n# kept\n1,{word}\n2,{word}\n# end\n",
                          "sed -n 2p in.csv | grep -q kept; sed '1,2d;$d' in.csv")

    def test_a_wrapped_array(self):
        self.check_format("in.json", lambda word: f'{{"n": 2, "data": [{{"a": "{word}"}}, {{"b": "{word}"}}]}}',
                          "sqlite3 :memory: \"SELECT value FROM json_each(readfile('in.json') || '', '$.data')\"")

    def test_a_gzipped_batch_file_keeps_both_extensions(self):
        project = self.appending("in.jsonl.gz", gzip.compress(b'{"id": 1}\n'), "gzip -d < inbox/batch-0001.jsonl.gz",
                                 'mode = "files"\ndir = "inbox"')
        self.assert_finds(project.check("rerun"), "duplicate", 1)

    def test_a_reader_may_follow_a_gzipped_log_by_its_offset(self):
        job = "touch seen; tail -c +$(($(wc -c < seen) + 1)) in.gz > new; cp in.gz seen; [ ! -s new ] || gzip -d < new"
        project = self.appending("in.gz", gzip.compress(b'{"id": 1}\n{"id": 2}\n{"id": 3}\n'), job,
                                 'mode = "log"\nbatches = 3')
        result = project.check("rerun rebatch")
        self.assert_passes(result)
        self.assertEqual(result.report["clean_run"], [{"table": "out.rows.jsonl", "rows": 3}])


@unittest.skipUnless(TOOLS, "SAMESINK_TOOLENV is not set")
class Parquet(Formats):
    def write_rows(self, project, select):
        subprocess.run([f"{TOOLS}/bin/duckdb", "-c", f"COPY ({select}) TO 'in.parquet'"], cwd=project.folder,
                       check=True)

    def write_table(self, project, code):
        subprocess.run([f"{TOOLS}/bin/python", "-c", f"{code}\npq.write_table(table, 'in.parquet')"],
                       cwd=project.folder, check=True)

    def loader(self, source=""):
        return self.appending("in.parquet", b"", "duckdb -list -noheader -c \"SELECT to_json(t) FROM 'in.parquet' t\"",
                              source)

    def test_rows_arrive_with_their_types_values_and_metadata(self):
        compare = TYPED_TABLE + """
import os
got = pq.read_table("in.parquet", use_threads=False)
wanted = pq.read_table("original.parquet", use_threads=False).take([2, 0, 1, 0] if len(got) == 4 else [0, 1, 2])
assert got.schema.metadata[b"owner"] == b"o'hara"
for name in table.column_names:
    assert got[name].type == wanted[name].type, (name, got[name].type, wanted[name].type)
    values = [column.cast(pa.string()) if name == "category" else column for column in (got[name], wanted[name])]
    assert values[0].equals(values[1]), (name, values)
print("{}", flush=True)
os._exit(0)
"""
        project = self.appending("in.parquet", b"", f"{TOOLS}/bin/python compare.py")
        self.write_table(project, TYPED_TABLE)
        project.write({"compare.py": compare, "original.parquet": (project.folder / "in.parquet").read_bytes()})
        self.assert_passes(project.play("[[step]]\nrecords = [3, 1, 2, 1]"))

    def test_a_saved_finding_carries_its_rows(self):
        project = self.loader()
        self.write_rows(project, "SELECT 'old' AS word, 1.25 AS price FROM range(3)")
        self.assert_finding_outlives(project, lambda: self.write_rows(project, "SELECT 7 AS other"), "old")

    def test_keys_limits_and_empty_batches(self):
        project = self.loader('batch_by = "day"\nlimit = 3')
        self.write_rows(project, "SELECT DATE '2024-03-01' + (i // 2)::INT AS day, i FROM range(9) t(i)")
        result = project.play("[[step]]\nbatch = 1\n[[step]]\nrecords = []\n[[step]]\nbatch = 2")
        self.assert_passes(result)
        self.assertEqual(result.report["records"], 3)

    def test_table_mode_inserts_typed_values(self):
        job = "sqlite3 data.db 'REPLACE INTO t SELECT hex(b), typeof(d), s FROM inbox'"
        check = "[[assert]]\nname = 'typed'\nquery = \"SELECT 1 WHERE ('00FF', 'real', 'é') NOT IN t\"\n"
        project = self.database(job, "CREATE TABLE inbox (b, d, s); CREATE TABLE t (b PRIMARY KEY, d, s);", source=None,
                                sinks=f'[source]\nfile = "in.parquet"\nmode = "table"\ninto = "db.inbox"\n{SQLITE}',
                                more=check)
        project.env["PATH"] += f":{TOOLS}/bin"
        self.write_rows(project, r"SELECT '\x00\xFF'::BLOB AS b, 'inf'::DOUBLE AS d, 'é' AS s")
        self.assert_passes(project.check("rerun"))

    def test_what_cannot_be_delivered_is_refused(self):
        self.assert_exit(self.loader('mode = "log"').check("rerun"), 2, "is Parquet, which cannot grow in place")
        project = self.loader()
        project.write({"in.parquet": b"PAR1\0 cut short"})
        self.assert_exit(project.check("rerun"), 2, "duckdb cannot read this Parquet file")
        self.write_table(project, TYPED_TABLE + "table = pa.table({'wide': pa.array([money], pa.decimal256(50, 3))})")
        self.assert_exit(project.check("rerun"), 2, "column wide would not be delivered as it is")


if __name__ == "__main__":
    main()
