"""A check that is interrupted at a seeded moment loses nothing and leaves nothing.

SAMESINK_INTERRUPTIONS sets how many are tried.
"""

import os
import random
import signal
import time
from pathlib import Path

from support import APPEND, FILES, MERGE, SQLITE, Case, main, numbered, sql, wait_until

INTERRUPTIONS = int(os.environ.get("SAMESINK_INTERRUPTIONS", "20"))
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
LATEST = 3.0  # Seconds after the check has made its scratch folder.
STRAY_LIFETIME = 5  # Seconds after its last change for which a file under /tmp counts as a killed check's.

DAEMON = "(setsid sleep 1000 &); "
# Each has a job, its sinks and their setup.
PIPELINES = [
    (DAEMON + APPEND, FILES, "mkdir out"),
    (sql("REPLACE INTO t SELECT * FROM input;"), SQLITE, "sqlite3 data.db 'CREATE TABLE t (id PRIMARY KEY, n)'"),
    ("exec 9> $TEST_ROOT/job.lock; flock 9; touch out/rows.jsonl; " + MERGE, FILES, "mkdir out"),
    ("redis-cli -e -u $REDIS_URL SET rows \"$(cat in.jsonl)\"; curl -fsS -T in.jsonl $API/rows",
     '[sinks.cache]\ntype = "redis"\n[sinks.api]\ntype = "http"\nenv = "API"', "true"),
    ("psql -Xq -c '\\copy t FROM in.jsonl'", '[sinks.db]\ntype = "postgres"',
     "psql -Xq -c 'CREATE TABLE t (line text)'"),
]


def shared_memory(key):
    """The ids of the System V segments that have this key."""
    rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines())
    return [row[1] for row in rows if row[0] == str(key)]


class Interruption(Case):
    def interrupt(self, seed):
        job, sinks, setup = PIPELINES[seed % len(PIPELINES)]
        number = SIGNALS[seed % len(SIGNALS)]
        project = self.pipeline(job, sinks=sinks, setup=setup, records=numbered(6), source="batches = 3")
        before = project.contents()
        process = project.start_check("", jobs=2, trials=200)
        self.addCleanup(process.kill)
        wait_until(lambda: os.listdir(project.scratch), "the check has begun")
        time.sleep(LATEST * random.Random(seed).random() ** 2)
        process.send_signal(number)
        result = project.finish(process)

        if number == signal.SIGKILL and result.code == -number:
            wait_until(lambda: not project.processes(), "the killed check's processes have ended", 30)
            self.assert_exit(self.next_start(project), 0)
        else:
            # On a fast machine the check may have ended by itself.
            self.assertIn((result.code, result.report["interrupted"]), [(3, True), (1, True), (1, False), (0, False)],
                          result.output)
            self.assertEqual("interrupted" in result.output.lower(), result.report["interrupted"], result.output)
            saved = {path.stem for path in project.folder.glob(".samesink/findings/*.toml")}
            self.assertEqual(saved, {name for name, _ in result.findings}, result.output)
        self.assert_nothing_left(project)
        self.assertEqual(sorted(os.listdir(project.root)), ["project", "scratch"])
        self.assertEqual(project.contents(), before)

    def test_the_next_start_spares_a_file_that_came_to_a_killed_checks_name_later(self):
        shared = self.temporary("/tmp")
        ours, theirs = shared / "ours", shared / "theirs"
        project = self.pipeline(f": > {ours}; : > {theirs}; sleep 1000")
        process = project.start_check("rerun")
        self.addCleanup(process.kill)
        wait_until(theirs.exists, "the pipeline has made its files")
        process.kill()
        project.finish(process)
        wait_until(lambda: not project.processes(), "the killed check's processes have ended", 30)
        time.sleep(STRAY_LIFETIME + 2)
        (shared / "old").write_text("mine\n")
        os.utime(shared / "old", (0, 0))
        (shared / "old").rename(theirs)
        self.assert_exit(self.next_start(project), 0)
        self.assertEqual(os.listdir(shared), ["theirs"])

    def test_a_server_that_is_still_being_set_up_leaves_no_shared_memory(self):
        job, sinks, setup = PIPELINES[-1]
        project = self.pipeline(job, sinks=sinks, setup=setup)
        process = project.start_check("rerun")
        self.addCleanup(process.kill)
        # PostgreSQL takes its key from the data folder's inode. This file comes once initdb has tried its settings.
        markers, segments = [], []
        wait_until(lambda: markers.extend(project.scratch.glob("*/*/*/data/pg_hba.conf")) or markers,
                   "initdb has begun")
        key = markers[0].parent.stat().st_ino
        wait_until(lambda: segments.extend(shared_memory(key)) or segments, "a backend is running")
        process.terminate()
        project.finish(process)
        self.assertNotIn(segments[0], shared_memory(key))

    def next_start(self, killed):
        other = self.pipeline(MERGE)
        other.env["SAMESINK_SCRATCH"] = str(killed.scratch)
        return other.samesink("trace")


for each in range(INTERRUPTIONS):
    setattr(Interruption, f"test_{SIGNALS[each % len(SIGNALS)].name}_with_seed_{each}",
            lambda case, seed=each: case.interrupt(seed))

if __name__ == "__main__":
    main()
