"""Pipelines that stay up: when a step is over, restarts, every source mode, webhooks, and a job beside."""

import http.server
import json
import socket
import threading

from support import FILES, SQLITE, Case, main, numbered

STORE = """
import json, os, signal, sqlite3, sys, time
db = sqlite3.connect("data.db", timeout=20)
def store(record):
    with db:
        db.execute("INSERT OR IGNORE INTO rows VALUES (:id, :n)", record)
"""
KEYED = "CREATE TABLE rows (id PRIMARY KEY, n); CREATE TABLE beats (at); CREATE TABLE inbox (id, n);"
PLAIN = KEYED.replace(" PRIMARY KEY", "")

FOLLOW = """
log = open("in.jsonl")
while True:
    for line in log.readlines():
        store(json.loads(line))
    %s
    time.sleep(0.02)
"""

RECEIVE = """
from http.server import BaseHTTPRequestHandler, HTTPServer
class Hooks(BaseHTTPRequestHandler):
    def reply(self, status):
        self.send_response(status)
        self.end_headers()
    def do_POST(self):
        record = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        %s
HTTPServer(("127.0.0.1", %d), Hooks).serve_forever()
"""


class ServiceCase(Case):
    def service(self, script, source='mode = "log"', *, schema=KEYED, options='until_idle = "400ms"', sinks=SQLITE,
                records=numbered(4), **more):
        project = self.database("exec python3 job.py", schema, source=f'key = ["id"]\nbatches = 2\n{source}',
                                options=f"service = true\n{options}", sinks=sinks, records=records, **more)
        project.write({"job.py": STORE + script})
        return project

    def assert_stores(self, result, rows):
        self.assert_passes(result)
        self.assertIn(f"db.rows ({rows} rows)", " ".join(result.output.split()))


class Services(ServiceCase):
    def test_one_process_takes_every_step_and_a_rerun_restarts_it(self):
        script = "seen = set()\n" + FOLLOW.replace("store(json.loads(line))", (
            "line in seen or store(json.loads(line)); seen.add(line)")) % "pass"
        project = self.service(script, schema=PLAIN)
        self.assert_stores(project.check("replay"), 4)
        finding = self.assert_finds(project.check("rerun"), "duplicate", records=1)
        self.assertIn("stop the service with SIGTERM", json.dumps(finding["story"]))
        self.assert_nothing_left(project)

    def test_a_kill_loses_what_was_only_in_memory(self):
        self.assert_finds(self.service(FOLLOW % "pass", schema=PLAIN).check("kill", "--quick"), "duplicate", records=1)

    def test_one_that_keeps_a_renamed_log_open_is_not_mended_by_a_restart(self):
        renamed = '[[step]]\nrotate = "rename"\n[[step]]'
        self.assert_finds(self.service(FOLLOW % "pass").play(renamed), "missing")
        self.assert_passes(self.service(FOLLOW % 'log = open("in.jsonl")').play(renamed))

    def test_logs_and_heartbeats_are_not_activity(self):
        for beat in ('print(time.time(), file=open("log", "a"))', 'open("alive", "w").write(str(time.time()))',
                     'db.execute("INSERT INTO beats VALUES (?)", [time.time()]); db.commit()'):
            with self.subTest(beat):
                project = self.service(FOLLOW % beat, sinks=SQLITE + 'exclude = ["beats"]')
                self.assert_stores(project.check("rerun"), 4)

    def test_one_that_keeps_changing_its_sink_is_an_error_with_a_hint(self):
        beat = 'db.execute("INSERT INTO beats VALUES (?)", [time.time()]); db.commit()'
        project = self.service(FOLLOW % beat, options='timeout = "2s"\nretries = 0')
        self.assert_exit(project.check("rerun"), 2, "timed out", "exclude a table of heartbeats")

    def test_slow_work_with_equal_effects_is_waited_for(self):
        script = FOLLOW.replace("store(json.loads(line))", "time.sleep(0.3); store(json.loads(line))") % "pass"
        project = self.service(script, options='until_idle = "700ms"', records=numbered(8))
        self.assert_stores(project.check("rerun"), 8)

    def test_a_rare_poll_is_waited_for(self):
        self.assert_stores(self.service(FOLLOW % "time.sleep(1)").check("rerun"), 4)

    def test_a_retry_that_pauses_longer_than_any_clean_run_is_no_false_alarm(self):
        script = ('open("in.jsonl").read()\ntime.sleep(0.8 if os.environ["SAMESINK_ATTEMPT"] != "1" else 0)'
                  + FOLLOW % "pass")
        project = self.service(script, options='until_idle = "1500ms"', records=numbered(1))
        self.assert_exit(project.check("kill", "--quick"), 0, "no-wait was turned off")

    def test_what_it_writes_on_sigterm_counts(self):
        script = ("held = []\nsignal.signal(signal.SIGTERM, lambda *_: sys.exit(len(list(map(store, held))) * 0))"
                  + FOLLOW.replace("store(json", "held.append(json") % "pass")
        self.assert_stores(self.service(script).check("rerun"), 4)

    def test_every_source_mode(self):
        poll = "while True:\n    %s\n    time.sleep(0.02)\n"
        for source, script in (
                ("", poll % 'list(map(store, map(json.loads, open("in.jsonl"))))'),
                ('mode = "files"\ndir = "inbox"',
                 poll % '[store(json.loads(line)) for name in os.listdir("inbox") for line in open("inbox/" + name)]'),
                ('mode = "table"\ninto = "db.inbox"',
                 poll % '[store({"id": id, "n": n}) for id, n in db.execute("SELECT * FROM inbox").fetchall()]'),
                ('mode = "stdin"', "for line in sys.stdin:\n    store(json.loads(line))\n")):
            with self.subTest(source):
                self.assert_stores(self.service(script, source).check("replay kill", "--quick"), 4)

    def test_a_request_that_waits_across_steps_has_no_point_before_it(self):
        script = """
import redis
queue = redis.from_url(os.environ["REDIS_URL"], decode_responses=True)
last = "0"
while True:
    for last, record in queue.xread({"in": last}, block=0)[0][1]:
        store(record)
"""
        sinks = SQLITE + '[sinks.queue]\ntype = "redis"\n'
        self.assert_stores(self.service(script, 'mode = "table"\ninto = "queue.in"', sinks=sinks).check("kill"), 4)

    def test_standard_input_has_one_header(self):
        project = self.service("import csv\nlist(map(store, csv.DictReader(sys.stdin)))", 'mode = "stdin"')
        spec = (project.folder / "samesink.toml").read_text().replace("in.jsonl", "in.csv")
        project.write({"samesink.toml": spec, "in.csv": "id,n\n1,10\n2,20\n3,30\n"})
        self.assert_stores(project.check("replay"), 3)

    def test_two_copies_race(self):
        check_first = FOLLOW.replace("store(json.loads(line))", (
            'db.execute("SELECT 1 FROM rows WHERE id = :id", json.loads(line)).fetchall() '
            "or store(json.loads(line))")) % "pass"
        self.assert_finds(self.service(check_first, schema=PLAIN, records=numbered(1)).check("concurrent", trials=0),
                          "duplicate")
        self.assert_passes(self.service(check_first, records=numbered(2)).check("concurrent arrive", "--quick"))


class Webhooks(ServiceCase):
    def reserved_port(self):
        """No other test can draw it, but the receiver, which sets SO_REUSEADDR too, can listen on it."""
        holder = socket.socket()
        self.addCleanup(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def receiver(self, handler, port=None, **more):
        port = port or self.reserved_port()
        return self.service(RECEIVE % (handler, port), f'mode = "http"\nurl = "http://localhost:{port}/in?v=1"', **more)

    def test_a_record_comes_again_until_it_gets_a_2xx(self):
        handler = ('first = not os.path.exists(f"tried{record[\'id\']}"); open(f"tried{record[\'id\']}", "w"); '
                   'first or store(record); self.reply(503 if first or self.path != "/in?v=1" else 202)')
        self.assert_stores(self.receiver(handler, schema=PLAIN).check("reorder", trials=1), 4)

    def test_a_kill_before_the_reply_brings_it_again(self):
        finding = self.assert_finds(
            self.receiver("store(record); self.reply(200)", schema=PLAIN).check("kill", "--quick"), "duplicate", 1)
        self.assertEqual(finding["diagnosis"]["pattern"], "checkpoint-after-data")

    def test_an_error_after_the_reply_loses_it(self):
        project = self.receiver("self.reply(200); store(record)", records=numbered(1))
        finding = self.assert_finds(project.check("outage", "--quick"), "missing")
        self.assertEqual(finding["diagnosis"]["pattern"], "acknowledged-too-early")

    def test_a_record_that_is_spooled_first_is_not_acknowledged_too_early(self):
        handler = 'open("spool", "w").write(str(record)); self.reply(200); os.remove("spool"); store(record)'
        result = self.receiver(handler, records=numbered(1)).play('[[step]]\nkill = { after = "remove spool" }')
        self.assertNotIn("acknowledged-too-early", json.dumps(self.assert_finds(result, "missing")["diagnosis"]))

    def test_a_folder_that_is_made_at_the_start_is_not_taken_for_a_checkpoint(self):
        project = self.receiver("self.reply(200); store(record)", records=numbered(1))
        project.write({"job.sh": "mkdir -p spool; exec python3 job.py"})
        finding = self.assert_finds(project.check("kill", "--quick"), "missing")
        self.assertEqual(finding["diagnosis"]["pattern"], "acknowledged-too-early")

    def test_a_receiver_that_takes_nothing_is_an_error(self):
        for handler, cause in (("self.reply(404)", "the last with status 404"), ("os._exit(0)", "still to take")):
            project = self.receiver(handler, options="retries = 0")
            self.assert_exit(project.check("rerun"), 2, cause)

    def test_somebody_elses_server_on_that_port_gets_nothing(self):
        class Decoy(http.server.BaseHTTPRequestHandler):
            def handle(self):
                calls.append(self.client_address)

        calls = []
        with http.server.HTTPServer(("127.0.0.1", 0), Decoy) as decoy:
            threading.Thread(target=decoy.serve_forever).start()
            project = self.receiver("pass", decoy.server_port, options='timeout = "1s"\nretries = 0')
            project.write({"job.py": "import time; time.sleep(60)"})
            result = project.check("rerun")
            decoy.shutdown()
        self.assert_exit(result, 2, "timed out")
        self.assertEqual(calls, [])

    def test_the_spec_says_what_is_wrong(self):
        for source, options, cause in (
                ('url = "http://127.0.0.1:1/"', "", "service = true"), ("", "service = true", "source.url is missing"),
                ('url = "http://example.com/"', "service = true", "on this machine")):
            project = self.pipeline("true", source=f'mode = "http"\n{source}', options=options)
            self.assert_exit(project.check("rerun"), 2, cause)


class Beside(ServiceCase):
    def test_it_runs_after_each_step(self):
        project = self.pipeline("cp in.jsonl staged", source="batches = 2", sinks=FILES,
                                options='beside = "sort -u staged out/rows.jsonl > new; mv new out/rows.jsonl"')
        self.assert_exit(project.check("rerun"), 0, "(2 rows)")

    def test_its_failure_in_a_clean_run_is_named(self):
        project = self.pipeline("cp in.jsonl out/rows.jsonl", options='beside = "exit 7"')
        self.assert_exit(project.check("rerun"), 2, "beside, after the clean run, fails: `exit 7`")

    def test_it_is_raced_against_a_service(self):
        sweep = ("sqlite3 -cmd '.timeout 9000' data.db "
                 "'%s INSERT OR IGNORE INTO inbox SELECT * FROM rows; DELETE FROM rows; %s'")
        for begin, end, code in (("", "", 1), ("BEGIN IMMEDIATE;", "COMMIT;", 0)):
            options = f'until_idle = "400ms"\nbeside = {json.dumps(sweep % (begin, end))}'
            result = self.service(FOLLOW % "pass", options=options, records=numbered(1)).check("concurrent", trials=0)
            self.assert_exit(result, code, "beside (A) and the run (B)" if code else "no findings")

    def test_a_scenario_cannot_race_one_that_is_not_there(self):
        project = self.pipeline("cp in.jsonl out/rows.jsonl")
        self.assert_exit(project.play('[[step]]\nconcurrent = { before = "*", beside = "B" }'), 2, "does not have")


if __name__ == "__main__":
    main()
