"""PostgreSQL, Redis and HTTP sinks, on real servers and through their usual clients."""

import os
import shutil
import signal

from support import Case, main, numbered, wait_until

POSTGRES = '[sinks.db]\ntype = "postgres"\n'
REDIS = '[sinks.cache]\ntype = "redis"\n'
HTTP = '[sinks.api]\ntype = "http"\nenv = "API"\n'

PSQL = "psql -XqAt -v ON_ERROR_STOP=1"
INSERT = "INSERT INTO t SELECT '$(head -n 1 in.jsonl)'"
CLI = "redis-cli -e -u $REDIS_URL"
POST = "curl -fsS $API/charges -H 'Content-Type: application/x-ndjson' --data-binary @in.jsonl"


class Postgres(Case):
    def loader(self, job, columns="record text", **keywords):
        return self.pipeline(job, sinks=POSTGRES, setup=f"{PSQL} -c 'CREATE TABLE t ({columns})'",
                             records=numbered(1), **keywords)

    def test_a_lost_acknowledgement_doubles_an_insert_and_no_output_holds_the_password(self):
        secret = self.temporary() / "password"
        secret.touch()
        job = f'echo $PGPASSWORD > {secret}; echo "using $DATABASE_URL"; {PSQL} -c BEGIN -c "{INSERT}" -c COMMIT'
        project = self.loader(job, more=f'[workspace]\nwritable = ["{secret}"]')
        formats = [f"--{kind}=.samesink/report.{kind}" for kind in ("html", "junit", "markdown")]
        result = project.check("lost-ack outage", "-vv", *formats)
        self.assertIn('lost-ack = { at = "db: COMMIT"', self.assert_finds(result, "duplicate", 1)["scenario_text"])
        self.assertEqual(result.report["faults"]["outage"]["verdict"], "pass")
        written = [path.read_text() for path in project.folder.glob(".samesink/**/*") if path.is_file()]
        self.assertGreaterEqual(len(written), 4)
        self.assertIn("using postgresql://", str(result.report))
        for text in [result.output, str(result.report), *written]:
            self.assertNotIn(secret.read_text().strip(), text)
        self.assert_nothing_left(project)

    def test_an_upsert_passes_and_the_callers_variables_never_reach_it(self):
        project = self.loader(f'[ "$PGAPPNAME$PGSSLMODE" = disable ]; {PSQL} -c "{INSERT} ON CONFLICT DO NOTHING"',
                              "record text UNIQUE")
        project.env.update(PGAPPNAME="production", PGDATABASE="production", DATABASE_URL="postgresql:///production",
                           PGSSLMODE="require")
        self.assert_passes(project.check("rerun kill lost-ack outage concurrent"))
        self.assert_nothing_left(project)

    def test_floats_in_an_array_get_the_tolerance(self):
        job = (f'{PSQL} -c "INSERT INTO t SELECT $(wc -l < in.jsonl), ARRAY[0.3]'
               ' ON CONFLICT (id) DO UPDATE SET means = ARRAY[%s]"')
        columns = "id int PRIMARY KEY, means float8[]"
        self.assert_passes(self.loader(job % "0.1::float8 + 0.2::float8", columns).check("rerun"))
        self.assert_finds(self.loader(job % "0.31", columns).check("rerun"), "changed")

    def test_concurrent_finds_a_check_then_insert_that_a_table_lock_repairs(self):
        job = f'{PSQL} -c BEGIN %s -c "{INSERT} WHERE NOT EXISTS (SELECT FROM t)" -c COMMIT'
        self.assert_finds(self.loader(job % "").check("concurrent"), "duplicate", 1)
        self.assert_passes(self.loader(job % "-c 'LOCK t'").check("concurrent"))


class Redis(Case):
    def job(self, script):
        return self.pipeline(script, sinks=REDIS, setup="true", source=None)

    def test_a_lost_acknowledgement_doubles_an_increment_but_not_a_set(self):
        project = self.job(f"{CLI} INCR total")
        finding = self.assert_finds(project.check("lost-ack"), "changed")
        self.assertIn('at = "cache: INCR total"', finding["scenario_text"])
        self.assert_nothing_left(project)
        self.assert_passes(self.job(f"{CLI} SET total 1").check("lost-ack outage kill"))

    def test_a_paused_runs_connections_are_not_taken_for_the_other_runs(self):
        job = f"touch started & for n in 1 2 3 4; do {CLI} INCR total & done; wait"
        project = self.pipeline(f"cat in.jsonl; {job}", sinks=REDIS, setup="true", source="batches = 2")
        self.assert_passes(project.check("overlap"))

    def test_evict_finds_a_dedup_key_that_can_expire(self):
        job = f'seen=$({CLI} SET seen 1 NX %s); [ "$seen" != OK ] || {CLI} INCR total'
        result = self.job(job % "EX 3600").check("rerun evict")
        self.assertEqual(self.assert_finds(result, "changed")["faults"], ["evict"])
        self.assert_passes(self.job(f"{CLI} SET cached 1 EX 3600; " + job % "").check("evict"))

    def test_a_missing_server_program_names_its_package(self):
        project, programs = self.job("true"), self.temporary()
        (programs / "sh").symlink_to(shutil.which("sh"))
        project.env["PATH"] = str(programs)
        self.assert_exit(project.check("rerun"), 2, 'install the package "redis-server"')

    def test_a_server_that_dies_is_an_error_and_never_a_verdict(self):
        signals = self.temporary()
        job = (f"{CLI} SET total 1; if [ -e ran ]; then : > {signals}/rerun; until [ -e {signals}/dead ];"
               " do sleep 0.05; done; fi; : > ran")
        project = self.pipeline(job, sinks=REDIS, setup="true", source=None,
                                more=f'[workspace]\nwritable = ["{signals}"]')
        process = project.start_check("rerun")
        wait_until((signals / "rerun").exists, "the rerun is under way")
        server, = [entry for entry in project.processes() if entry.endswith("redis-server")]
        os.kill(int(server.split()[0]), signal.SIGKILL)
        (signals / "dead").touch()
        self.assert_exit(project.finish(process), 2)
        self.assert_nothing_left(project)


class Http(Case):
    def client(self, job, keys=""):
        return self.pipeline(job, sinks=HTTP + keys, setup="true")

    def test_a_request_with_no_idempotency_key_is_applied_twice(self):
        result = self.client(POST).check("lost-ack http-error outage")
        self.assert_finds(result, "duplicate", 1)
        self.assertEqual({name: fault["verdict"] for name, fault in result.report["faults"].items()},
                         {"lost-ack": "fail", "http-error": "fail", "outage": "pass"})

    def test_a_request_with_an_idempotency_key_passes(self):
        project = self.client(POST + ' -H "Key: $SAMESINK_RUN_ID"', 'idempotency_header = "Key"')
        self.assert_passes(project.check("rerun kill lost-ack http-error outage concurrent"))
        self.assert_nothing_left(project)

    def test_http_error_finds_a_client_that_ignores_the_status(self):
        result = self.client(POST.replace("-fsS", "-sS")).check("http-error")
        self.assertRegex(self.assert_finds(result, "missing", 1)["scenario_text"], "status = (429|503)")

    def test_replies_answer_the_paths_that_they_name(self):
        project = self.client('[ "$(curl -fsS $API/token)" = secret ]; curl -fsS -T in.jsonl $API/orders',
                              'replies = [{ method = "GET", path = "/tok*", body = "secret" }]')
        self.assert_passes(project.check("lost-ack"))


if __name__ == "__main__":
    main()
