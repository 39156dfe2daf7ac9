"""`samesink init` writes a spec that `samesink run` takes unedited."""

import os
import tomllib
import unittest

from support import Case, main

TOOLS = os.environ.get("SAMESINK_TOOLENV", "")
ORDERS = "order_id,amount,updated_at\n1,10,2024-01-01\n2,20,2024-01-02\n1,15,2024-01-03\n3,30,2024-01-04\n"
UPSERT = """CREATE TABLE IF NOT EXISTS orders (order_id PRIMARY KEY, amount, updated_at, loaded_at);
.import --csv --schema temp orders.csv input
INSERT INTO orders SELECT *, datetime() FROM input WHERE 1 ON CONFLICT DO UPDATE
SET amount = excluded.amount, updated_at = excluded.updated_at WHERE excluded.updated_at > updated_at;
"""


class Init(Case):
    def spec_for(self, project, *command):
        before = project.contents()
        self.assert_exit(project.samesink("init", "--", *command), 0, "samesink run")
        after = project.contents()
        del after["samesink.toml"]
        self.assertEqual(after, before)
        return tomllib.loads((project.folder / "samesink.toml").read_text())

    def test_it_finds_the_source_its_key_and_order_the_sink_and_the_timestamp(self):
        project = self.project({"orders.csv": ORDERS, "load.sql": UPSERT})
        spec = self.spec_for(project, "sqlite3 -bail shop.db < load.sql")
        self.assertEqual([spec["source"][key] for key in ("file", "key", "order_by")],
                         ["orders.csv", ["order_id"], "updated_at"])
        self.assertEqual(list(spec["sinks"].values()),
                         [{"type": "sqlite", "path": "shop.db", "ignore": ["orders.loaded_at"]}])
        self.assert_passes(project.check("rerun reorder"))

    def test_it_sees_past_yesterdays_checkpoint_and_recognises_a_log(self):
        job = ("mkdir -p out; done=$(cat offset.txt || echo 1)\n"
               "[ -e out/orders.csv ] || head -n 1 orders.csv > out/orders.csv\n"
               "tail -n +$((done + 1)) orders.csv >> out/orders.csv; wc -l < orders.csv > offset.txt")
        project = self.project({"orders.csv": ORDERS, "my job.sh": job, "offset.txt": "5\n"})
        spec = self.spec_for(project, "sh", "my job.sh")
        self.assertEqual((spec["source"]["mode"], spec["workspace"]["fresh"]), ("log", ["offset.txt"]))
        self.assert_passes(project.check("rerun"))
        self.assert_finds(project.play('[[step]]\nkill = { after = "write out/*", nth = 2 }'), "duplicate")

    def test_it_keeps_code_that_is_named_like_a_checkpoint_and_makes_a_folder_that_the_job_expects(self):
        project = self.project({"orders.csv": ORDERS, "checkpoint.sh": "cp orders.csv out/all.csv", "out/all.csv": ""})
        spec = self.spec_for(project, "sh", "checkpoint.sh")
        self.assertEqual((spec["pipeline"]["setup"], spec.get("workspace")), ("mkdir -p -- out", None))
        self.assert_passes(project.check("rerun"))

    def test_a_journal_belongs_to_its_database_and_a_file_that_is_only_named_like_one_is_output(self):
        project = self.project({"orders.csv": ORDERS, "load.sql": "PRAGMA journal_mode = PERSIST;\n" + UPSERT})
        spec = self.spec_for(project, "sqlite3 -bail shop.db < load.sql; cp orders.csv sales-journal")
        self.assertEqual({sink["path"]: sink["type"] for sink in spec["sinks"].values()},
                         {"shop.db": "sqlite", "sales-journal": "files"})

    @unittest.skipUnless(TOOLS, "SAMESINK_TOOLENV is not set")
    def test_it_knows_duckdb_and_delta_by_their_files(self):
        job = (f"{TOOLS}/bin/duckdb shop.db 'PRAGMA disable_checkpoint_on_shutdown' "
               "\"CREATE TABLE t AS FROM 'orders.csv'\"\n"
               f"{TOOLS}/bin/python load.py")
        load = ("import deltalake, pyarrow.csv\n"
                "deltalake.write_deltalake('lake/orders', pyarrow.csv.read_csv('orders.csv'))")
        project = self.project({"orders.csv": ORDERS, "job.sh": job, "load.py": load})
        project.env["SAMESINK_DUCKDB"] = f"{TOOLS}/bin/duckdb"
        spec = self.spec_for(project, "sh", "-e", "job.sh")
        self.assertEqual({sink["path"]: sink["type"] for sink in spec["sinks"].values()},
                         {"shop.db": "duckdb", "lake/orders": "delta"})

    def test_it_never_excludes_a_result_for_being_unstable(self):
        project = self.project({"orders.csv": ORDERS})
        spec = self.spec_for(project, "mkdir -p out; cp orders.csv out; date +%s%N > out/report.txt")
        self.assertNotIn("exclude", spec["sinks"]["out"])

    def test_it_never_overwrites_a_spec(self):
        project = self.project({"samesink.toml": "# mine\n"})
        self.assert_exit(project.samesink("init", "--", "true"), 2, "never overwrites")
        self.assertEqual((project.folder / "samesink.toml").read_text(), "# mine\n")

    def test_a_command_that_fails_or_writes_nothing_leaves_no_spec(self):
        project = self.project({})
        self.assert_exit(project.samesink("init", "--", "echo no luck; exit 3"), 2, "exit 3", "no luck")
        self.assert_exit(project.samesink("init", "--", "true"), 2, "wrote no file")
        self.assertEqual(project.contents(), {})


if __name__ == "__main__":
    main()
