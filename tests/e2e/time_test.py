"""Time passes between attempts, for every program, file and private server, and nothing waits for it."""

import subprocess
from pathlib import Path

from support import APPEND, MERGE, SQLITE, Case, main, numbered, sql

NEXT_DAY = "[[step]]\nbatch = 1\n[[step]]\nrerun = true\nclock = true\n"
DAY = 86400


class Time(Case):
    def times_told(self, command, **keywords):
        """What `command` prints, in seconds, in a run and in its rerun a day later."""
        project = self.pipeline(f"{command} >> times; {MERGE}", **keywords)
        project.write({"trial.toml": NEXT_DAY})
        self.assert_exit(project.replay("trial.toml", "--keep"), 0)
        return list(map(float, (project.folder / ".samesink/kept/trial/trial/workspace/times").read_text().split()))

    def assert_a_day_passes(self, command, **keywords):
        first, second = self.times_told(command, **keywords)
        self.assertAlmostEqual(second - first, DAY + 30, delta=30)

    def test_a_retry_does_not_reuse_a_name_made_of_whole_seconds(self):
        project = self.pipeline("cp in.jsonl draft; mv draft out/part-$(date +%s).jsonl", setup="mkdir out")
        self.assert_finds(project.check("rerun"), "duplicate")
        self.assert_finds(project.check("kill"), "duplicate")

    def test_a_delivery_is_newer_than_what_came_before_and_older_than_what_follows(self):
        job = f"[ ! -e done ] || [ in.jsonl -nt done ] || exit 0; {MERGE}; touch done; [ done -nt in.jsonl ]"
        self.assert_passes(self.pipeline(job, source="batches = 2").check("rerun replay kill late"))

    def test_a_static_program_finds_the_moved_clock(self):
        program = self.temporary() / "now"
        source = '#include <stdio.h>\n#include <time.h>\nint main(void) { printf("%ld\\n", (long)time(0)); }\n'
        subprocess.run(["cc", "-static", "-x", "c", "-", "-o", program], input=source, text=True, check=True)
        self.assert_a_day_passes(program)

    def test_so_does_one_that_uses_jemalloc(self):
        library = next(Path("/usr/lib").glob("*/libjemalloc.so.2"))
        self.assert_a_day_passes(f"LD_PRELOAD={library} date +%s")

    def test_files_times_agree_with_it(self):
        for field in "YZ":
            self.assert_a_day_passes(f": > made; stat -c %{field} made")
        self.assert_a_day_passes("mkdir -p folder; mktemp -p folder > /dev/null; stat -c %Y folder")

    def test_so_do_those_of_a_file_with_no_name(self):
        self.assert_a_day_passes("exec 3> probe; rm probe; echo >&3; stat -c %Y - <&3")

    def test_postgresql_keeps_the_same_time(self):
        sinks = '[sinks.out]\ntype = "files"\npath = "out"\n[sinks.db]\ntype = "postgres"\n'
        self.assert_a_day_passes("psql -XAtc 'SELECT extract(epoch FROM now())'", sinks=sinks)

    def test_redis_keeps_the_same_time(self):
        sinks = '[sinks.out]\ntype = "files"\npath = "out"\n[sinks.cache]\ntype = "redis"\n'
        self.assert_a_day_passes("redis-cli -u $REDIS_URL TIME | sed -n 1p", sinks=sinks)

    def test_a_deadline_by_the_moved_clock_comes_on_time(self):
        wait = "import threading, time; threading.Event().wait(0.01); print(time.time())"
        self.assert_a_day_passes(f"timeout 20 python3 -Sc '{wait}'")

    def test_a_row_delivered_into_sqlite_is_stamped_by_it(self):
        schema = "CREATE TABLE raw (id, n, at DEFAULT CURRENT_TIMESTAMP); CREATE TABLE t (id PRIMARY KEY);"
        job = sql("REPLACE INTO t SELECT id FROM raw WHERE at > datetime('now', '-1 hour');")
        project = self.database(job, schema, sinks=SQLITE, source='mode = "table"\ninto = "db.raw"\nbatches = 2')
        steps = "[[step]]\nbatch = 1\n[[step]]\nrerun = true\nclock = true\n[[step]]\nbatch = 2\n"
        self.assert_passes(project.play(steps))

    def test_a_retry_delay_lets_a_lease_expire_without_being_waited(self):
        job = f'[ -z "$(find lease -mmin -30 2> /dev/null)" ]; touch lease; {MERGE}; rm lease'
        project = self.pipeline(job, records=numbered(1), options='retry_delay = "1h"')
        self.assert_passes(project.check("kill"))
        self.assert_finds(self.pipeline(job, records=numbered(1)).check("kill"), "stuck")

    def test_where_a_clock_cannot_be_moved_the_report_counts_the_waits_left_out(self):
        sinks = '[sinks.out]\ntype = "command"\ndump = "cat out/rows.jsonl"\nreset = "true"\n'
        result = self.pipeline(APPEND, sinks=sinks).check("rerun")
        self.assert_finds(result, "duplicate")
        self.assertGreater(result.saved_by("no-wait")["waits"], 0)


if __name__ == "__main__":
    main()
