"""Failures that are slow or partial, sources that change, what readers see, and settings that are hard-coded.

The examples hold a flawed and a sound pipeline for most of these faults. These are the cases that they leave out.
"""

import json
import socket

from support import APPEND, MERGE, SQLITE, Case, lines, main, numbered, sql

PSQL = "psql -XqAt -v ON_ERROR_STOP=1"
HTTP = '[sinks.api]\ntype = "http"\nenv = "API"\n'
LOG = 'mode = "log"\nkey = ["id"]\nbatches = 2'
CURL = "curl -fsS -H 'Content-Type: application/json'"


def pattern(finding):
    return (finding["diagnosis"] or {}).get("pattern")


class Faults(Case):
    def test_rewind_finds_a_position_that_is_kept_beside_its_sink(self):
        job = "tail -n +$(($(cat done) + 1)) in.jsonl >> out/rows.jsonl; wc -l < in.jsonl > done"
        setup = "mkdir out; : > out/rows.jsonl; echo 0 > done"
        project = self.pipeline(job, source=LOG, setup=setup)
        finding = self.assert_finds(project.check("rewind"), "duplicate", 2)
        self.assertEqual(pattern(finding), "state-older-than-its-sink")
        self.assertIn("rewind = 1", finding["scenario_text"])
        self.assert_finds(project.play(finding["scenario_text"]), "duplicate")
        in_sink = job.replace("cat done", "wc -l < out/rows.jsonl")
        self.assert_passes(self.pipeline(in_sink, source=LOG, setup=setup).check("rewind"))

    def test_abandon_finds_a_run_that_takes_only_its_own_batch(self):
        own = MERGE.replace("sort -u in.jsonl", "tail -n 1 in.jsonl | sort -u -")
        project = self.pipeline(own, source=LOG)
        self.assert_passes(project.check("kill"))
        self.assertIn("abandon = {", self.assert_finds(project.check("abandon"), "missing")["scenario_text"])
        self.assert_passes(self.pipeline(MERGE, source=LOG).check("abandon"))

    def test_a_straggler_is_overtaken_by_a_worker_that_sleeps_first(self):
        job = ("[ ! -e done ] || exit 0; cp in.jsonl out/a.jsonl &\n"
               "(sleep 0.3; cp in.jsonl out/b.jsonl) & wait %s; : > done")
        hold = '[[step]]\nstraggler = { at = "create out/a.jsonl", nth = 1 }'
        self.assert_finds(self.pipeline(job % "$!").play(hold), "missing")
        self.assert_passes(self.pipeline(job % "").play(hold))

    def test_a_run_that_waits_out_a_blackout_is_killed_and_retried(self):
        job = f"until {CURL} -X PUT $API/all --data-binary @in.jsonl; do sleep 1; done"
        self.assert_passes(self.pipeline(job, sinks=HTTP, records=numbered(1)).check("blackout"))

    def test_two_faults_strike_one_attempt(self):
        put = f"{CURL} -X PUT $API/all --data-binary @in.jsonl"
        job = f"[ ! -e sent ] || exit 0; {put} || {{ : > sent; {put}; }}"
        project = self.pipeline(job, sinks=HTTP, records=numbered(1))
        self.assert_passes(project.check("kill outage"))
        both = '[[step]]\noutage = { at = "api: PUT *", nth = 1 }\nkill = { after = "create sent", second = true }\n'
        self.assertIn("second = true", self.assert_finds(project.play(both), "missing")["scenario_text"])
        self.assert_finds(project.check("kill outage combined", trials=60), "missing")

    def test_each_says_why_it_is_skipped(self):
        reasons = {"blackout": "no sink is a server", "late-apply": "no sink is a server", "rotate": "log mode",
                   "trickle": "log mode", "slow-commit": "SQL server", "rewind": "two batches",
                   "abandon": "a later run", "straggler": "one thing at a time"}
        faults = self.pipeline(APPEND).check(" ".join(reasons)).report["faults"]
        for fault, reason in reasons.items():
            self.assertEqual(faults[fault]["verdict"], "skipped", fault)
            self.assertIn(reason, json.dumps(faults[fault]))

    def test_a_pass_names_the_faults_that_are_off_and_would_apply(self):
        result = self.pipeline(MERGE, source=LOG).check("rerun")
        self.assert_exit(result, 0, "these faults are off, and would apply:")
        self.assertLessEqual({"rotate", "trickle", "rewind"}, set(result.report["would_apply"]))
        self.assertFalse({"rerun", "slow-commit", "late-apply", "evict"} & set(result.report["would_apply"]))


class ChangingSources(Case):
    CHANGES = lines({"id": 1, "n": 1, "op": "c"}, {"id": 2, "n": 2, "op": "c"},
                    {"id": 1, "n": 3, "op": "u"}, {"id": 2, "n": 2, "op": "d"})
    SOURCE = 'key = ["id"]\nbatches = 2\ndelete_when = { op = "d" }\n'
    ONLY_THE_UPDATE = '[[assert]]\nname = "one row"\nquery = "SELECT * FROM copy WHERE id = 2 OR n <> 3 OR at IS NULL"'

    def sync(self, sinks, setup, job):
        source = self.SOURCE + 'mode = "table"\ninto = "db.live"\nwrite = "upsert"\nstamp = "at"'
        return self.pipeline(job, source=source, records=self.CHANGES, setup=setup,
                             sinks=sinks + 'exclude = ["live"]\nignore = ["at"]\n', more=self.ONLY_THE_UPDATE)

    def test_rows_are_replaced_removed_and_stamped(self):
        for sinks, client, moment in ((SQLITE, "sqlite3 data.db", "text"),
                                      ('[sinks.db]\ntype = "postgres"\n', f"{PSQL} -c", "timestamptz")):
            schema = "; ".join(f"CREATE TABLE {name} (id int, n int, at {moment})" for name in ("live", "copy"))
            job = f"{client} 'BEGIN; DELETE FROM copy; INSERT INTO copy SELECT * FROM live; COMMIT'"
            result = self.sync(sinks, f"{client} '{schema}'", job).check("rerun")
            self.assert_passes(result)
            self.assert_exit(result, 0, "db.copy (1 row)")

    def test_a_mark_that_is_cleared_after_a_change_is_no_cursor(self):
        schema = ("CREATE TABLE live (id PRIMARY KEY, n); CREATE TABLE dirty (id);"
                  "CREATE TRIGGER a AFTER INSERT ON live BEGIN INSERT INTO dirty VALUES (new.id); END;"
                  "CREATE TRIGGER b AFTER UPDATE ON live BEGIN INSERT INTO dirty VALUES (new.id); END;")
        job = ("sqlite3 copy.db \"ATTACH 'data.db' AS s; CREATE TABLE IF NOT EXISTS t (id PRIMARY KEY, n);"
               "REPLACE INTO t SELECT * FROM live WHERE id IN dirty\"; sqlite3 data.db 'DELETE FROM dirty'")
        project = self.database(job, schema, records=lines({"id": 1, "n": 1}, {"id": 1, "n": 3}),
                                source='key = ["id"]\nbatches = 2\nmode = "table"\ninto = "db.live"\nwrite = "upsert"',
                                sinks=SQLITE + 'compare = false\n[sinks.copy]\ntype = "sqlite"\npath = "copy.db"')
        self.assertIsNone(pattern(self.assert_finds(project.check("arrive"), "changed")))

    def test_a_snapshot_holds_each_keys_latest_record(self):
        project = self.pipeline("cp in.jsonl out/rows.jsonl", source=self.SOURCE + 'mode = "snapshot"',
                                records=self.CHANGES)
        self.assert_passes(project.check("rerun kill"))
        project.write({"both.toml": "[[step]]\n[[step]]\n"})
        self.assert_exit(project.replay("both.toml", "--keep"), 0)
        kept, = project.folder.glob(".samesink/kept/*/trial/workspace/out/rows.jsonl")
        self.assertEqual([(row["id"], row["n"]) for row in map(json.loads, kept.read_text().splitlines())], [(1, 3)])

    def test_keys_that_cannot_work_are_refused(self):
        for source, message in (('mode = "snapshot"', "key"), ('delete_when = { op = "d" }', "only added"),
                                ('write = "upsert"', "table"), ('stamp = "at"', "table")):
            self.assert_exit(self.pipeline(APPEND, source=source).check("rerun"), 2, message)


class Readers(Case):
    ATOMIC = '[sinks.out]\ntype = "files"\npath = "out"\natomic = true\n'

    def test_a_file_that_is_rewritten_in_place_is_exposed_in_the_step_that_shows_it(self):
        flawed = self.pipeline("cat in.jsonl > out/rows.jsonl", source=LOG, sinks=self.ATOMIC)
        story = [line["text"] for line in self.assert_finds(flawed.check("rerun"), "exposed")["story"]]
        self.assertEqual(story[-1], "meanwhile a reader looks after `truncate out/rows.jsonl`")
        self.assert_passes(self.pipeline(MERGE, source=LOG, sinks=self.ATOMIC).check("rerun kill"))

    def test_an_assertion_can_be_held_to_every_moment(self):
        moves = "INSERT OR IGNORE INTO entries SELECT id, n FROM input; " \
                "INSERT OR IGNORE INTO entries SELECT -id, -n FROM input;"
        balanced = '[[assert]]\nname = "balanced"\nquery = "SELECT 1 WHERE (SELECT sum(n) FROM entries) <> 0"\n'
        always, schema = balanced + 'when = "always"', "CREATE TABLE entries (id PRIMARY KEY, n);"
        self.assert_passes(self.database(sql(moves), schema, more=balanced).check("kill"))
        self.assert_finds(self.database(sql(moves), schema, more=always).check("kill"), "exposed")
        self.assert_passes(self.database(sql(f"BEGIN; {moves} COMMIT;"), schema, more=always).check("kill"))


class Addresses(Case):
    def decoy(self):
        server = socket.create_server(("127.0.0.1", 0))
        server.setblocking(False)
        self.addCleanup(server.close)
        return server, server.getsockname()[1]

    def test_the_real_server_is_never_reached(self):
        decoy, port = self.decoy()
        psql = f"env -i PGPASSWORD=hunter2 $(command -v psql) -XqAt -h localhost -p {port} -U loader shop"
        sinks = (f'[sinks.db]\ntype = "postgres"\naddress = "localhost:{port}"\n'
                 'database = "shop"\nuser = "loader"\npassword = "hunter2"\n')
        check = f'[[assert]]\nname = "reachable"\nrun = "{psql} -c \'TABLE t\'"'
        project = self.pipeline(f"{psql} -c 'INSERT INTO t VALUES (1)'", sinks=sinks, more=check, source=None,
                                setup=f"{psql} -c 'CREATE TABLE t (n int)'")
        self.assert_finds(project.check("rerun lost-ack", jobs=2), "duplicate")
        self.assertRaises(BlockingIOError, decoy.accept)

    def test_a_host_name_needs_no_name_server(self):
        job = f"{CURL} --noproxy '*' -X PUT http://billing.invalid:8080/all --data-binary @in.jsonl"
        sinks = '[sinks.api]\ntype = "http"\naddress = "billing.invalid:8080"\n'
        self.assert_passes(self.pipeline(job, sinks=sinks).check("rerun kill lost-ack"))

    def test_an_address_needs_a_port_and_one_sink(self):
        self.assert_exit(self.pipeline(APPEND, sinks=HTTP + 'address = "localhost"').check("rerun"), 2, "TCP port")
        twice = "".join(HTTP.replace("api", name) + 'address = "localhost:81"\n' for name in "ab")
        self.assert_exit(self.pipeline(APPEND, sinks=twice).check("rerun"), 2, "another sink")


STAND_IN = """
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
class Tickets(BaseHTTPRequestHandler):
    def do_GET(self):
        body = open("out/rows.jsonl", "rb").read()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
    def do_POST(self):
        with open("out/rows.jsonl", "ab") as rows:
            rows.write(self.rfile.read(int(self.headers["Content-Length"])))
        self.do_GET()
HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Tickets).serve_forever()
"""


class Http(Case):
    def test_a_stand_in_answers_from_what_it_holds(self):
        post = f"{CURL} $API/tickets --data-binary @in.jsonl"
        sinks = HTTP + 'serve = "python3 tickets.py"\n[sinks.out]\ntype = "files"\npath = "out"\n'
        settings = {"sinks": sinks, "records": numbered(1), "files": {"tickets.py": STAND_IN}}
        self.assert_finds(self.pipeline(post, **settings).check("lost-ack"), "duplicate")
        asks_first = f'held=$({CURL} $API/tickets); [ -n "$held" ] || {post}'
        project = self.pipeline(asks_first, **settings)
        self.assert_passes(project.check("rerun kill lost-ack"))
        self.assert_nothing_left(project)

    def test_a_patch_is_merged_only_when_asked(self):
        job = f"{CURL} -X PATCH $API/contacts/1 --data-binary @in.jsonl"
        self.assert_finds(self.pipeline(job, sinks=HTTP, records=numbered(1)).check("rerun"), "duplicate")
        self.assert_passes(self.pipeline(job, sinks=HTTP + 'patch = "merge"', records=numbered(1)).check("rerun"))

    def test_a_row_that_repeats_its_idempotency_field_adds_nothing(self):
        job = "curl -fsS -H 'Content-Type: application/x-ndjson' $API/rows --data-binary @in.jsonl"
        sinks = HTTP + 'idempotency_field = "%s"'
        self.assert_passes(self.pipeline(job, source=LOG, sinks=sinks % "id").check("rerun lost-ack"))
        self.assert_finds(self.pipeline(job, source=LOG, sinks=sinks % "absent").check("rerun"), "duplicate")


if __name__ == "__main__":
    main()
