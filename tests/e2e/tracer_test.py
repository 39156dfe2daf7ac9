"""Every way of writing a file is seen, labelled and can be cut short."""

import os
import subprocess
from pathlib import Path

from support import APPEND, MERGE, Case, main, numbered, sql


class Labels(Case):
    def trace(self, project, *options):
        result = project.samesink("trace", *options)
        self.assert_exit(result, 0)
        return [line.strip() for line in result.output.splitlines() if line.startswith("  ")]

    def test_trace_lists_effects_in_order_and_leaves_out_failed_calls_pipes_and_the_console(self):
        job = ("echo hello | cat; rmdir nothing || true; mkdir work; echo x > work/a; sync work/a; ln work/a b;"
               "truncate -s 1 b; mv b c; rm c")
        self.assertEqual(self.trace(self.pipeline(job)),
                         ["create work", "create work/a", "write work/a", "sync work/a", "link work/a -> b",
                          "truncate b", "rename b -> c", "remove c"])

    def test_looks_and_locks_are_listed_on_request(self):
        labels = self.trace(self.pipeline("flock out/rows.jsonl ls out; [ -e done ] || cat in.jsonl"), "--looks")
        self.assertLessEqual({"lock out/rows.jsonl", "list out", "stat done", "read in.jsonl"}, set(labels))

    def test_each_sqlite_transaction_has_one_commit_in_every_journal_mode(self):
        for mode in "delete", "truncate", "persist", "wal":
            with self.subTest(mode=mode):
                job = sql(f"PRAGMA journal_mode = {mode}; INSERT INTO t VALUES (1);"
                          "BEGIN; INSERT INTO t VALUES (2); ROLLBACK; INSERT INTO t VALUES (3);")
                schema = f"PRAGMA journal_mode = {mode}; CREATE TABLE t (n);"
                self.assertEqual(self.trace(self.database(job, schema)).count("db: COMMIT"), 2)


class Writers(Case):
    def test_a_static_program_is_torn_half_way_through_every_kind_of_write(self):
        writer = self.temporary() / "writer"
        subprocess.run(["cc", "-static", "-pthread", "-o", writer, Path(__file__).with_name("writer.c")], check=True)
        for means in "sendfile", "copy_file_range", "splice", "writev", "pwritev", "pwritev2", "thread":
            with self.subTest(means=means):
                project = self.pipeline(f"{writer} {means}", records=numbered(3), files={
                    "torn.toml": '[[step]]\nkill = { during = "write out/rows.jsonl" }'})
                project.env["SHELL"] = "/bin/sh"
                result = project.replay("torn.toml", "--shell", typed="echo size=$(wc -c < out/rows.jsonl).")
                self.assert_exit(result, 0, f"size={len(numbered(3)) // 2}.")

    def test_a_go_programs_write_is_seen_on_whichever_thread_it_happens(self):
        folder = self.temporary()
        subprocess.run(["go", "build", "-o", folder / "appender", Path(__file__).with_name("appender.go")], check=True,
                       env={**os.environ, "GOCACHE": str(folder / "cache")})
        project = self.pipeline(f"{folder}/appender")
        self.assert_finds(project.check("kill"), "duplicate", 1)
        self.assert_exit(project.samesink("trace"), 0, "write out/rows.jsonl (2 times)")

    def test_calls_that_the_tracer_cannot_follow_look_unsupported(self):
        io_setup = {"x86_64": 206, "aarch64": 0}[os.uname().machine]
        io_uring_setup, setxattrat, removexattrat = 425, 463, 466
        script = ("import ctypes, errno\nlibc = ctypes.CDLL(None, use_errno=True)\n"
                  f"for number in {io_setup}, {io_uring_setup}, {setxattrat}, {removexattrat}:\n"
                  "    assert (libc.syscall(number, *[0] * 6), ctypes.get_errno()) == (-1, errno.ENOSYS), number\n")
        self.assert_passes(self.pipeline(f"python3 -S calls.py; {MERGE}", files={"calls.py": script}).check("rerun"))

    def test_a_daemon_is_traced_and_killed_with_its_run(self):
        job = f"mkfifo $TMPDIR/$$; (setsid sh -c \"{APPEND}; echo > $TMPDIR/$$; sleep 1000\" &); cat $TMPDIR/$$"
        project = self.pipeline(job, records=numbered(1))
        finding = self.assert_finds(project.play('[[step]]\nkill = { after = "write out/*" }'), "duplicate")
        self.assertEqual([attempt["ending"] for attempt in finding["attempts"]], ["killed", "exit 0"])
        self.assert_nothing_left(project)

    def test_a_stopped_process_stays_stopped_until_it_is_continued(self):
        job = ("sh -c 'kill -STOP $$; echo late > out/a' &\n"
               "until grep -qi '^State:.*stop' /proc/$!/status; do :; done; sleep 0.2\n"
               "echo early > out/b; kill -CONT $!; wait")
        self.assertRegex(self.pipeline(job).samesink("trace").output, "(?s)write out/b.*create out/a")

    def test_an_attempt_ends_when_its_command_exits(self):
        project = self.pipeline(f"(setsid sh -c 'sleep 1000; {APPEND}' &); {MERGE}")
        self.assert_passes(project.check("rerun kill"))
        self.assert_nothing_left(project)

    def test_no_write_of_hundreds_of_threads_is_missed(self):
        script = ("import os, threading\nout = os.open('out/rows.jsonl', os.O_WRONLY | os.O_APPEND)\n"
                  "ready = threading.Barrier(200)\n"
                  "for _ in range(200):\n"
                  "    threading.Thread(target=lambda: (ready.wait(), os.write(out, b'{}\\n'))).start()\n")
        result = self.pipeline("python3 -S threads.py", files={"threads.py": script}).samesink("trace")
        self.assert_exit(result, 0, "write out/rows.jsonl (200 times)")


if __name__ == "__main__":
    main()
