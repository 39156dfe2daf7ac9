"""`samesink init` writes a spec that `samesink run` takes unedited."""

import os
import socket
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


ROWS = "import csv, os\nrows = list(csv.reader(open('orders.csv')))[1:]\n"
INSERT = ("cursor = db.cursor(); cursor.execute('CREATE TABLE IF NOT EXISTS t (a text, b text, c text)')\n"
          "cursor.executemany('INSERT INTO t VALUES (%s, %s, %s)', rows); db.commit()")


class Drafting(Case):
    def spec_for(self, project, *command, flags=(), saying="samesink run"):
        before = project.contents()
        result = project.samesink("init", *flags, "--", *command)
        self.assert_exit(result, 0, saying)
        self.assertNotIn("hunter2", result.output)
        after = project.contents()
        del after["samesink.toml"]
        self.assertEqual(after, before)
        return tomllib.loads((project.folder / "samesink.toml").read_text())


class Init(Drafting):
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
        spec = self.spec_for(project, "mkdir -p out; cp orders.csv out; date +%s%N > out/report.txt",
                             saying="warning: out.report.txt differs between two clean runs")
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

    def test_an_output_with_the_date_in_its_name_is_found_on_any_day(self):
        project = self.project({"orders.csv": ORDERS})
        spec = self.spec_for(project, "tail -n +2 orders.csv >> orders-$(date +%Y).csv")
        self.assertEqual(list(spec["sinks"].values()),
                         [{"type": "files", "path": ".", "keep": True, "exclude": ["orders.csv*"]}])
        self.assert_finds(project.check("rerun"), "duplicate")

    def test_an_input_that_is_named_like_the_output_does_not_hide_it(self):
        project = self.project({"orders-2020.csv": ORDERS})
        self.spec_for(project, "tail -n +2 orders-2020.csv >> orders-$(date +%Y).csv")
        self.assert_finds(project.check("rerun"), "duplicate")

    def test_a_folder_that_begins_with_an_underscore_is_output(self):
        project = self.project({"orders.csv": ORDERS, ".env": "KEY=" + "x" * 200_000})
        spec = self.spec_for(project, "mkdir -p _out; tail -n +2 orders.csv >> _out/all.csv")
        self.assertEqual([sink["path"] for sink in spec["sinks"].values()], ["_out"])

    def test_a_table_is_left_out_only_if_it_holds_no_records_and_a_log_whatever_its_name(self):
        load = UPSERT.replace("orders (", "processed_orders (").replace("INTO orders", "INTO processed_orders")
        load += "CREATE TABLE IF NOT EXISTS load_runs (n); INSERT INTO load_runs VALUES (4);"
        project = self.project({"orders.csv": ORDERS, "load.sql": load})
        spec = self.spec_for(project, "sqlite3 -bail shop.db < load.sql; echo done >> said")
        self.assertEqual([sink["exclude"] for sink in spec["sinks"].values()], [["load_runs"]])
        self.assert_passes(project.check("rerun"))

    def test_a_timestamp_is_seen_though_the_first_clean_run_is_the_slower(self):
        project = self.project({"orders.csv": ORDERS, "load.sql": UPSERT})
        # A run with a source starts 2 s after `setup`, so one that starts a second later waits for the same moment.
        job = "while [ $(date +%s%3N) -lt $READY ]; do sleep 0.02; done; sqlite3 -bail shop.db < load.sql"
        spec = self.spec_for(project, f". ./ready.sh; {job}",
                             flags=["--setup", "echo READY=$(($(date +%s%3N) + 3200)) > ready.sh"])
        self.assertEqual([sink.get("ignore") for sink in spec["sinks"].values()], [["orders.loaded_at"]])

    def test_a_full_refresh_of_plain_lines_gets_all_of_them_each_time(self):
        project = self.project({"visits.log": "GET /a\nGET /b\nPUT /a\n"})
        spec = self.spec_for(project, "sort -u visits.log > kinds.txt")
        self.assertEqual((spec["source"]["file"], spec["source"]["mode"]), ("visits.log", "log"))
        self.assert_passes(project.check("late replay"))

    def test_what_the_job_cannot_start_without_stays(self):
        job = "at=$(cat cursor); tail -n +$at orders.csv >> all.csv; echo $(($(wc -l < orders.csv) + 1)) > cursor"
        spec = self.spec_for(self.project({"orders.csv": ORDERS, "cursor": "1\n", "job.sh": job}), "sh", "-e", "job.sh")
        self.assertNotIn("workspace", spec)
        self.assertEqual([sink["path"] for sink in spec["sinks"].values()], ["all.csv"])

    def test_it_finds_the_schema_and_the_table_that_records_land_in(self):
        schema = "CREATE TABLE landing (order_id, amount, updated_at); CREATE TABLE sums (order_id, total);"
        project = self.project({"orders.csv": ORDERS, "schema.sql": schema})
        spec = self.spec_for(project, "sqlite3 shop.db 'INSERT INTO sums SELECT order_id, amount FROM landing'")
        self.assertEqual((spec["pipeline"]["setup"], spec["source"]["into"]),
                         ("sqlite3 -bail shop.db < schema.sql", "shop.landing"))
        self.assert_finds(project.check("rerun"), "duplicate")

    def test_records_may_come_through_a_folder_or_on_standard_input(self):
        for job, mode in ("find inbox -type f | xargs -r cat >> all.csv", "files"), ("cat >> all.csv", "stdin"):
            spec = self.spec_for(self.project({"orders.csv": ORDERS}), job, flags=["--setup", "mkdir -p inbox"])
            self.assertEqual(spec["source"]["mode"], mode)

    def test_a_folder_that_is_not_there_yet_may_be_the_inbox(self):
        job = "[ ! -d inbox ] || cat inbox/* >> all.csv"
        self.assertEqual(self.spec_for(self.project({"orders.csv": ORDERS}), job)["source"]["dir"], "inbox")

    def test_the_key_is_not_that_of_a_table_of_totals(self):
        job = UPSERT + ("CREATE TABLE IF NOT EXISTS daily (updated_at PRIMARY KEY, amount);\n"
                        "REPLACE INTO daily SELECT updated_at, sum(amount) FROM orders GROUP BY 1;\n")
        orders = "order_id,amount,updated_at\n1,10,2024-01-01\n2,20,2024-01-01\n3,30,2024-01-02\n"
        spec = self.spec_for(self.project({"orders.csv": orders, "load.sql": job}), "sqlite3 shop.db < load.sql")
        self.assertEqual(spec["source"]["key"], ["order_id"])

    def test_a_table_with_a_row_for_each_record_is_compared_whatever_its_name_and_a_backup_is_not(self):
        load = UPSERT + "CREATE TABLE IF NOT EXISTS hashed_state AS SELECT hex(amount) || 'x' FROM input;"
        project = self.project({"orders.csv": ORDERS, "load.sql": load})
        sinks = self.spec_for(project, "sqlite3 -bail shop.db < load.sql; cp shop.db shop.db.bak")["sinks"]
        self.assertEqual([(sink["path"], sink.get("exclude")) for sink in sinks.values()], [("shop.db", None)])

    def test_a_job_that_finds_all_done_gets_no_draft_and_its_cursor_is_named(self):
        project = self.project({"orders.csv": ORDERS, "cursor": "9\n"})
        job = "at=$(cat cursor) && tail -n +$at orders.csv >> all.csv && echo 9 > cursor"
        self.assert_exit(project.samesink("init", "--", job), 2, "it fails without cursor")

    def test_a_fixed_name_under_tmp_is_free_for_each_of_its_runs(self):
        project = self.project({"orders.csv": ORDERS})
        spec = self.spec_for(project, f"flock /tmp/{project.root.name}.lock cp orders.csv all.csv")
        self.assertEqual(list(spec["sinks"]), ["all"])

    def test_a_release_is_compared_by_the_link_that_publishes_it(self):
        job = "mkdir -p all; new=$(mktemp -d all/XXXXXX); cp orders.csv $new; ln -s $new $$; mv -T $$ current"
        project = self.project({"orders.csv": ORDERS})
        self.assertEqual([sink["path"] for sink in self.spec_for(project, job)["sinks"].values()], ["current"])
        self.assert_passes(project.check("rerun"))

    def test_a_tools_own_files_are_no_sink(self):
        for folder, marker in (("target", "target/manifest.json"), ("shop/load", "shop/trace.pickle")):
            job = f"mkdir -p {folder}; cp orders.csv {folder}/a.csv; echo {{}} > {marker}; cp orders.csv all.csv"
            spec = self.spec_for(self.project({"orders.csv": ORDERS}), job)
            self.assertEqual([sink["path"] for sink in spec["sinks"].values()], ["all.csv"])


class Servers(Drafting):
    def setUp(self):
        self.decoy = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.decoy.close)
        self.port = self.decoy.getsockname()[1]

    def sink_for(self, code, **variables):
        """The job's draft must find that it appends, and nobody may have come to the real server."""
        project = self.project({"orders.csv": ORDERS, "job.py": ROWS + code})
        project.env.update(variables)
        sink, = self.spec_for(project, "python3", "job.py")["sinks"].values()
        self.assert_exit(project.check("rerun", "--fail-fast"), 1)
        self.decoy.setblocking(False)
        self.assertRaises(BlockingIOError, self.decoy.accept)
        return sink

    def test_postgres_by_a_variable_whose_password_is_not_copied(self):
        sink = self.sink_for("import psycopg2; db = psycopg2.connect(os.environ['SHOP'])\n" + INSERT,
                             SHOP=f"postgresql://ann:hunter2@127.0.0.1:{self.port}/shop")
        self.assertEqual(sink, {"type": "postgres", "env": "SHOP", "address": f"127.0.0.1:{self.port}"})

    def test_postgres_by_a_name_with_a_password_from_a_variable(self):
        sink = self.sink_for("import psycopg2; db = psycopg2.connect(host='db.invalid', user='postgres', dbname='shop',"
                             "password=os.environ['SHOP_PASSWORD'])\n" + INSERT, SHOP_PASSWORD="hunter2")
        self.assertEqual(sink, {"type": "postgres", "address": "db.invalid:5432", "database": "shop",
                                "user": "postgres", "password": "${SHOP_PASSWORD}"})

    def test_mysql_with_its_login(self):
        sink = self.sink_for(f"import pymysql; db = pymysql.connect(host='127.0.0.1', port={self.port}, user='ann',"
                             "password='hunter2', database='shop')\n" + INSERT)
        self.assertEqual([sink[key] for key in ("type", "database", "user", "password")],
                         ["mysql", "shop", "ann", "hunter2"])

    def test_redis(self):
        sink = self.sink_for(f"import redis; redis.Redis(port={self.port}).rpush('ids', *(row[0] for row in rows))")
        self.assertEqual(sink["type"], "redis")

    def test_a_server_keeps_its_name_among_hundreds(self):
        # Only while the server is unknown: the draft's own runs would put these to a real name server.
        sink = self.sink_for("import redis, socket\nif 'REDIS_URL' not in os.environ:\n"
                             "    [socket.gethostbyname(f'node{n}.invalid') for n in range(300)]\n"
                             "redis.Redis('cache.invalid').rpush('ids', *(row[0] for row in rows))")
        self.assertEqual(sink["address"], "cache.invalid:6379")

    def test_http(self):
        sink = self.sink_for(f"import requests; requests.post('http://127.0.0.1:{self.port}/orders', json=rows)")
        self.assertEqual(sink["type"], "http")

    def test_kafka(self):
        sink = self.sink_for("import confluent_kafka; bus = confluent_kafka.Producer({'bootstrap.servers':"
                             f"'127.0.0.1:{self.port}'}})\nbus.produce('orders', str(rows)); bus.flush()")
        self.assertEqual(sink["type"], "kafka")

    def test_aws_with_the_bucket_that_it_needs(self):
        sink = self.sink_for(f"import boto3, uuid; boto3.client('s3', endpoint_url='http://127.0.0.1:{self.port}')"
                             ".put_object(Bucket='lake', Key=f'{uuid.uuid4()}.csv', Body=open('orders.csv').read())")
        self.assertEqual((sink["type"], sink["buckets"]), ("aws", ["lake"]))

    def test_a_variable_that_is_not_set_gets_the_server_that_its_name_suggests(self):
        for variable, kind, code in (
                ("SHOP_DATABASE_URL", "postgres", "import psycopg2; db = psycopg2.connect(url)\n" + INSERT),
                ("CACHE_REDIS_URL", "redis", "import redis; redis.Redis.from_url(url).rpush('ids', str(rows))"),
                ("BILLING_URL", "http", "import requests; requests.post(url + '/orders', json=rows)")):
            with self.subTest(variable):
                sink = self.sink_for(f"url = os.environ['{variable}']\n{code}")
                self.assertEqual(sink, {"type": kind, "env": variable})

    def test_a_guess_from_a_variables_name_is_told_when_the_job_still_fails(self):
        result = self.project({}).samesink("init", "--", 'set -u; curl -fs "$FEED_URL/none" | grep order')
        self.assert_exit(result, 2, "$FEED_URL is not set, so it was given an empty http server")

    def test_a_server_that_no_sink_can_stand_for_is_named(self):
        result = self.project({}).samesink("init", "--", f"curl -s https://127.0.0.1:{self.port}/")
        self.assert_exit(result, 2, f"its connection to 127.0.0.1:{self.port} was cut: it uses TLS")


if __name__ == "__main__":
    main()
