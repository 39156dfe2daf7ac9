"""One seed gives the same findings in every check, at any number of workers, while every core is busy.

SAMESINK_REPEATS sets how many checks of each pipeline are compared.
"""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from support import APPEND, SQLITE, Case, main, numbered, sql

REPEATS = int(os.environ.get("SAMESINK_REPEATS", "2"))
JOBS = [1, 3, 2, 8, 5]

# Each keeps its checkpoint apart from its data, so that deliveries, crashes and races all find something.
CHECKPOINTED = "[ ! -e done.$SAMESINK_BATCH ] || exit 0\n%s\n: > done.$SAMESINK_BATCH"


class Determinism(Case):
    def assert_always_alike(self, job, **keywords):
        outcomes = []
        for repeat in range(REPEATS):
            project = self.pipeline(CHECKPOINTED % job, records=numbered(3), source="batches = 2", **keywords)
            result = project.check("duplicate late kill concurrent outage", "--seed=7", jobs=JOBS[repeat % len(JOBS)])
            self.assert_exit(result, 1)
            verdicts = {name: fault["verdict"] for name, fault in result.report["faults"].items()}
            outcomes.append((result.findings, verdicts))
        self.assertEqual(outcomes, outcomes[:1] * REPEATS)

    def test_files(self):
        self.assert_always_alike(APPEND)

    def test_sqlite(self):
        self.assert_always_alike(sql("INSERT INTO t SELECT * FROM input;"), sinks=SQLITE,
                                 setup="sqlite3 data.db 'CREATE TABLE t (id, n)'")

    def test_postgres(self):
        self.assert_always_alike("psql -Xq -c '\\copy t FROM in.jsonl'", sinks='[sinks.db]\ntype = "postgres"',
                                 setup="psql -Xq -c 'CREATE TABLE t (line text)'")

    def test_redis(self):
        self.assert_always_alike("redis-cli -e -u $REDIS_URL INCRBY rows $(wc -l < in.jsonl)",
                                 sinks='[sinks.cache]\ntype = "redis"', setup="true")


@contextmanager
def busy_cores():
    with ExitStack() as stack:
        for _ in os.sched_getaffinity(0):
            # It ends by itself if this process is killed.
            busy = stack.enter_context(subprocess.Popen(["sh", "-c", "while kill -0 $PPID; do :; done"]))
            stack.callback(busy.kill)
        yield


if __name__ == "__main__":
    with busy_cores():
        main()
