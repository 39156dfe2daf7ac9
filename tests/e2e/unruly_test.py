"""Pipelines that misbehave, and inputs past the limits, get a clear answer in bounded time and memory."""

import subprocess
import unittest

from support import APPEND, MERGE, SAMESINK, Case, main, numbered, sql

LIMITED = ["sh", "-c", 'ulimit -v 2000000 && exec "$@"', "sh", SAMESINK]
# A sanitizer reserves terabytes of address space.
FITS_LIMIT = subprocess.run([*LIMITED, "--version"], capture_output=True).returncode == 0
CAN_MOUNT = subprocess.run(["unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "/tmp"],
                           capture_output=True).returncode == 0


def on_rerun(command):
    return f"if [ -e ran ]; then {command}; else {MERGE}; : > ran; fi"


class Unruly(Case):
    def checked(self, project, faults="rerun"):
        result = project.check(faults)
        self.assert_nothing_left(project)
        return result

    def test_a_clean_run_that_hangs_and_ignores_sigterm_times_out(self):
        project = self.pipeline("trap '' TERM; sleep 1000", options='timeout = "1s"\nretries = 0')
        self.assert_exit(self.checked(project), 2, "timed out after 1s", "service = true")

    def test_a_rerun_that_hangs_is_stuck(self):
        project = self.pipeline(on_rerun("sleep 1000"), source=None, options='timeout = "3s"\nretries = 0')
        self.assertIn("timed out", self.assert_finds(self.checked(project), "stuck")["attempts"][-1]["ending"])

    def test_a_run_that_stops_itself_times_out(self):
        project = self.pipeline("kill -STOP $$; sleep 1000", options='timeout = "1s"\nretries = 0')
        self.assert_exit(self.checked(project), 2, "timed out")

    def test_a_run_that_ignores_sigterm_is_killed_after_the_grace_time(self):
        job = f"trap '' TERM; {MERGE}; [ $SAMESINK_ATTEMPT != 1 ] || [ ! -e ran ] || sleep 1000; : > ran"
        project = self.pipeline(job, options='grace = "200ms"\nretries = 0\ntimeout = "1h"')
        scenario = '[[step]]\n[[step]]\nrerun = true\nterminate = { after = "rename *", nth = 1 }'
        self.assert_passes(project.play(scenario))
        self.assert_nothing_left(project)

    def test_a_run_that_signals_its_whole_group_does_not_reach_the_check(self):
        self.assert_exit(self.checked(self.pipeline("kill -TERM 0")), 2, "the clean run fails")

    def test_thousands_of_short_processes(self):
        project = self.pipeline(on_rerun("for _ in $(seq 2000); do : & done; wait"), options='timeout = "4m"')
        self.assert_passes(self.checked(project))

    def test_input_that_is_never_read(self):
        project = self.pipeline("echo ran > out/ran.txt", records=numbered(20_000), source='mode = "stdin"')
        self.assert_passes(self.checked(project))

    def test_a_fifo_left_in_the_sink(self):
        result = self.checked(self.pipeline(on_rerun("mkfifo out/more.jsonl"), source=None))
        self.assert_finds(result, "debris")
        self.assertIn("more.jsonl", result.output)

    def test_a_link_loop_left_in_the_sink(self):
        for links in "ln -s loop out/loop", "ln -s . out/loop":
            self.assert_finds(self.checked(self.pipeline(on_rerun(links), source=None)), "debris")

    def test_a_folder_that_it_leaves_unreadable(self):
        job = f"{MERGE}; [ -e locked ] || {{ mkdir -p locked/inner; chmod 0 locked; }}"
        self.assert_passes(self.checked(self.pipeline(job)))

    def test_a_database_that_it_corrupts(self):
        job = "if [ -e ran ]; then printf 'not a database at all' 1<> data.db; exit 0; fi; : > ran\n"
        project = self.database(job + sql("INSERT INTO t SELECT * FROM input;"), "CREATE TABLE t (id, n);", source=None)
        self.assert_finds(self.checked(project), "corrupt")

    @unittest.skipUnless(CAN_MOUNT, "user namespaces are not available")
    def test_full_scratch_space_is_an_error_and_never_a_verdict(self):
        small = 'mount -t tmpfs -o size=16m none "$SAMESINK_SCRATCH" && exec "$@"'
        for filler in "cat /dev/zero > filler", "cat /dev/zero > filler || true":
            project = self.pipeline(on_rerun(filler))
            project.launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", small, "sh", SAMESINK]
            self.assert_exit(self.checked(project), 2, "is full", "SAMESINK_SCRATCH")


@unittest.skipUnless(FITS_LIMIT, "this build cannot start under ulimit -v")
class LimitedMemory(Case):
    def limited(self, project):
        project.launcher = LIMITED
        return project.check("rerun")

    def test_gigabytes_of_output(self):
        job = on_rerun("dd if=/dev/zero bs=1M count=2200")
        self.assert_passes(self.limited(self.pipeline(job, options='timeout = "4m"')))

    def test_a_source_past_the_limit(self):
        project = self.pipeline(APPEND)
        with open(project.folder / "in.jsonl", "a") as source:
            source.truncate(3 << 30)
        self.assert_exit(self.limited(project), 2, "in.jsonl", "1 GiB")

    def test_a_record_past_the_limit(self):
        self.assert_exit(self.limited(self.pipeline(APPEND, records='{"a": "' + "x" * (65 << 20) + '"}\n')),
                         2, "in.jsonl:1", "64 MiB")

    def test_json_nested_past_the_limit(self):
        records = '{"id": 1, "deep": ' + "[" * 100_000 + "]" * 100_000 + "}\n"
        self.assert_exit(self.limited(self.pipeline(APPEND, records=records, source='key = ["id"]')),
                         2, "in.jsonl:1", "512")

    def test_a_sink_file_past_the_limit(self):
        project = self.pipeline(MERGE + "; truncate -s 64G out/huge.jsonl")
        self.assert_exit(self.limited(project), 2, "out holds more than 1 GiB")
        self.assert_nothing_left(project)


if __name__ == "__main__":
    main()
