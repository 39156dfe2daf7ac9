"""Iceberg, Delta and Hudi, on disk and in S3. ci/tools has Hudi's real writer, which is too slow for here."""

from support import Case, fetched_python, main

CLOUD = '[sinks.cloud]\ntype = "aws"\nbuckets = ["lake"]\n'
RERUN = "[[step]]\n[[step]]\nrerun = true"

ICEBERG = """
import pyarrow
from pyiceberg.catalog.sql import SqlCatalog
rows = pyarrow.Table.from_pylist(records)
catalog = SqlCatalog("any", uri="sqlite:///catalog.db", warehouse=%s,
                     **{"s3.endpoint": os.environ.get("AWS_ENDPOINT_URL", "")})
catalog.create_namespace_if_not_exists("shop")
catalog.create_table_if_not_exists("shop.rows", rows.schema).%s(rows)
"""
DELTA = """
import deltalake, pyarrow
deltalake.write_deltalake("%s", pyarrow.Table.from_pylist(records), mode="%s")
os._exit(0)
"""
# A copy-on-write table of version 6, as https://hudi.apache.org/tech-specs describes it.
HUDI = """
import pathlib, time, pyarrow, pyarrow.parquet
timeline = pathlib.Path("rows/.hoodie")
timeline.mkdir(parents=True, exist_ok=True)
settings = dict(name="rows", type="COPY_ON_WRITE", version=%d)
(timeline / "new").write_text("".join(f"hoodie.table.{name}={value}\\n" for name, value in settings.items()) +
                              "hoodie.timeline.layout.version=1\\nhoodie.table.recordkey.fields=id\\n")
(timeline / "new").replace(timeline / "hoodie.properties")
instant = time.strftime("%%Y%%m%%d%%H%%M%%S000")
group = %s
name = f"{group}-0_0-1-1_{instant}.parquet"
own = dict(commit_time=instant, commit_seqno=instant, partition_path="", file_name=name)
rows = [{**{"_hoodie_" + column: value for column, value in own.items()}, "_hoodie_record_key": str(one["id"]), **one}
        for one in records]
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), "rows/" + name)
(timeline / "new").write_text(json.dumps({"partitionToWriteStats": {"": [{"fileId": group + "-0", "path": name}]}}))
(timeline / "new").replace(timeline / f"{instant}.commit")
"""


def sink(kind, path, more=""):
    return f'[sinks.lake]\ntype = "{kind}"\npath = "{path}"\n{more}\n' + (CLOUD if "://" in path else "")


class Iceberg(Case):
    def job(self, path, write):
        warehouse = f'"{path}"' if "://" in path else f'"file://" + os.path.abspath("{path}")'
        return self.script(ICEBERG % (warehouse, write), sink("iceberg", path, 'catalog = "catalog.db"'),
                           python=fetched_python("iceberg"))

    def test_only_what_the_catalog_has_committed_counts(self):
        kill = '[[step]]\nkill = { after = "write warehouse/*/00001-*.metadata.json", nth = 1 }'
        self.assert_passes(self.job("warehouse", "append").play(kill))

    def test_a_table_in_s3(self):
        finding = self.assert_finds(self.job("s3://lake/warehouse", "append").play(RERUN), "duplicate")
        self.assertEqual([(one["sink"], one["table"]) for one in finding["differences"]], [("lake", "shop.rows")])

    def without_catalog(self, more):
        return self.script(ICEBERG % ('"file://" + os.path.abspath("warehouse")', "append") + more,
                           sink("iceberg", "warehouse"), python=fetched_python("iceberg"))

    def test_without_a_catalog_the_highest_version_counts_though_the_hint_lags(self):
        project = self.without_catalog("""
import pathlib, shutil
latest = pathlib.Path(catalog.load_table("shop.rows").metadata_location.removeprefix("file://"))
shutil.copy(latest, latest.with_name(f"v{int(latest.name[:5])}.metadata.json"))
latest.with_name("version-hint.text").write_text("1")
""")
        self.assert_finds(project.play(RERUN), "duplicate")

    def test_a_table_with_neither_catalog_nor_version_is_named(self):
        self.assertIn("set the sink's catalog", " ".join(self.without_catalog("").play(RERUN).output.split()))


class Delta(Case):
    def job(self, path, mode, more=""):
        return self.script(DELTA % (path, mode), sink("delta", path, more), python=fetched_python("delta"))

    def test_a_table_in_s3_is_compared_as_a_table_and_not_as_objects(self):
        self.assert_passes(self.job("s3://lake/rows", "overwrite").check("rerun kill", "--quick"))
        self.assert_finds(self.job("s3://lake/rows", "append").play(RERUN), "duplicate")

    def test_a_query_runs_on_the_fetched_duckdb(self):
        project = self.job("rows", "append", 'queries = { total = "SELECT sum(n) AS n FROM rows" }')
        project.env["PATH"] = "/usr/bin:/bin"
        self.assertRegex(self.rows_after(project, RERUN), r"total\s.*60")

    def test_a_lost_file_is_damage(self):
        lose = 'import glob\nfor file in glob.glob("rows/*.parquet")[1:]: os.remove(file)\nos._exit'
        project = self.job("rows", "append")
        project.write({"job.py": (project.folder / "job.py").read_text().replace("os._exit", lose)})
        self.assert_finds(project.play(RERUN), "corrupt")

    def test_a_path_in_s3_needs_an_aws_sink(self):
        project = self.pipeline("true", sinks='[sinks.lake]\ntype = "delta"\npath = "s3://lake/rows"')
        self.assert_exit(project.check("rerun"), 2, "the spec has no aws sink")
        project = self.pipeline("true", sinks=sink("delta", "gs://lake/rows"))
        self.assert_exit(project.check("rerun"), 2, "s3://BUCKET/PREFIX")


class Hudi(Case):
    def job(self, group, version=6):
        return self.script(HUDI % (version, group), sink("hudi", "rows"), python=fetched_python("hudi"))

    def test_each_file_groups_latest_committed_slice_counts(self):
        self.assert_passes(self.job('"one"').check("rerun kill", "--quick"))
        self.assert_finds(self.job("instant").play(RERUN), "duplicate")

    def test_a_version_that_cannot_be_read_is_an_error(self):
        self.assert_exit(self.job('"one"', version=4).check("rerun"), 2, "has version 4")


if __name__ == "__main__":
    main()
