"""The private workspace, and the guard that keeps a pipeline's accidents from the user's files and services."""

import os
import pwd
import shutil
import socket
import subprocess
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from support import APPEND, FILES, MERGE, SAMESINK, Case, main, numbered

# TSan starts a thread in a forked child, and a process with threads cannot enter a user namespace.
CAN_MOUNT = b"__tsan_init" not in Path(SAMESINK).read_bytes() and subprocess.run(
    ["unshare", "--map-root-user", "--mount", "mount", "--bind", "/tmp", "/tmp"], capture_output=True).returncode == 0


class Writes(Case):
    def careless(self):
        """It tries to change its own folder, and a file beside that, in every ordinary way."""
        project = self.pipeline("""for target in absolute relative "$TEST_ROOT/project/notes.txt" \\
            "$TEST_ROOT/scratch/../project/notes.txt" "$TEST_ROOT/beside.txt"; do
  echo lost >> "$target" || true; truncate -s 0 "$target" || true; touch "$target" || true
  chmod 600 "$target" || true; { ln -L "$target" hard && echo lost >> hard; } || true; rm -f hard
done
cd "$TEST_ROOT/project"
rm notes.txt || true; mv notes.txt moved || true; mkdir new || true; ln -s notes.txt link || true
cd "$OLDPWD"; echo changed > notes.txt
""" + MERGE, files={"notes.txt": "mine\n"})
        (project.root / "beside.txt").write_text("mine\n")
        (project.folder / "absolute").symlink_to(project.root / "beside.txt")
        (project.folder / "relative").symlink_to("../beside.txt")
        return project

    def assert_harmless(self, project):
        before, beside = project.contents(), (project.root / "beside.txt").stat()
        result = project.check("rerun")
        self.assert_exit(result, 0, "beside.txt was refused", "your own folder is never written")
        self.assertEqual(project.contents(), before)
        self.assertEqual((project.root / "beside.txt").stat().st_ctime_ns, beside.st_ctime_ns)
        self.assert_nothing_left(project)

    def test_no_link_or_path_leads_a_write_to_the_users_files(self):
        self.assert_harmless(self.careless())

    @unittest.skipUnless(os.geteuid() == 0, "the other tests already run unprivileged")
    def test_the_guard_and_the_tracer_need_no_privilege(self):
        nobody = pwd.getpwnam("nobody")
        careless, flawed = self.careless(), self.pipeline("[ -e done ] || { python3 -S hide.py; : > done; }")
        # PR_SET_DUMPABLE would hide it from a tracer that is not root.
        flawed.write({"hide.py": "import ctypes\nctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n"
                                 "open('out/rows.jsonl', 'a').write(open('in.jsonl').read())"})
        program = shutil.copy(SAMESINK, careless.root)
        for project in careless, flawed:
            subprocess.run(["chown", "-hR", str(nobody.pw_uid), project.root], check=True)
            project.launcher = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups",
                                program]
        self.assert_harmless(careless)
        self.assert_finds(flawed.play('[[step]]\nkill = { after = "write out/*" }'), "duplicate", 1)

    def test_a_write_above_the_workspace_reaches_nothing(self):
        project = self.pipeline("echo lost > ../report.txt; " + MERGE)
        self.assert_exit(project.check("rerun"), 2, "report.txt was refused", "Read-only file system")
        self.assertEqual(list(project.root.rglob("report.txt")), [])

    def test_a_refusal_that_fails_the_clean_run_gives_the_line_that_allows_it(self):
        cache = self.temporary() / "cache.txt"
        cache.write_text("old\n")
        job, line = f"echo new > {cache}; {MERGE}", f'writable = ["{cache}"]'
        self.assert_exit(self.pipeline(job).check("rerun"), 2, line)
        self.assertEqual(cache.read_text(), "old\n")
        self.assert_passes(self.pipeline(job, more=f"[workspace]\n{line}").check("rerun"))
        self.assertEqual(cache.read_text(), "new\n")

    def test_setup_and_settle_are_guarded_too(self):
        write = "echo lost > $TEST_ROOT/project/in.jsonl"
        for project in self.pipeline(MERGE, setup=write), self.pipeline(MERGE, options=f'settle = "{write}"'):
            self.assert_exit(project.check("rerun"), 2, "in.jsonl was refused")
            self.assertEqual((project.folder / "in.jsonl").read_text(), numbered(2))

    def test_dev_null_and_folders_that_exist_raise_no_warning(self):
        result = self.pipeline('echo x > /dev/null; mkdir -p "$TEST_ROOT/project"; ' + MERGE).check("rerun")
        self.assert_passes(result)
        self.assertEqual(result.report["warnings"], [])

    def test_out_is_the_only_place_written(self):
        project = self.pipeline(APPEND)
        before = project.contents()
        finding = self.assert_finds(project.check("rerun", "--out=../results"), "duplicate")
        self.assertEqual(project.contents(), before)
        self.assertFalse((project.folder / ".samesink").exists())
        self.assert_finds(project.replay(finding["scenario"]), "duplicate")


class Connections(Case):
    def test_a_connection_to_anything_but_a_sink_is_refused_and_named(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            result = self.pipeline(f"curl -sS -m 20 --noproxy '*' http://{address}/; {MERGE}").check("rerun")
            self.assert_exit(result, 2, f'connect = ["{address}"]')
            listener.setblocking(False)
            self.assertRaises(BlockingIOError, listener.accept)

    def test_what_goes_to_an_allowed_address_is_a_kill_point(self):
        rows = []

        class Store(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                rows[:] = {"/reset": [], "/add": rows + [body], "/set": [body], "/dump": rows}[self.path]
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + (b"".join(rows) if self.path == "/dump" else b""))

        server = HTTPServer(("127.0.0.1", 0), Store)
        server.handle_error = lambda *_: None  # A killed client is no error here.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        post = f"curl -sS --noproxy '*' -X POST http://127.0.0.1:{server.server_port}"
        sinks = (f'[sinks.store]\ntype = "command"\ndump = "{post}/dump"\nreset = "{post}/reset"\n'
                 f'[workspace]\nconnect = ["127.0.0.1:{server.server_port}"]')
        self.assert_finds(self.pipeline(f"{post}/add --data-binary @in.jsonl", sinks=sinks).check("kill"), "duplicate")
        self.assert_passes(self.pipeline(f"{post}/set --data-binary @in.jsonl", sinks=sinks).check("kill"))


class Copy(Case):
    def test_yesterdays_output_is_left_out_unless_the_sink_keeps_it(self):
        for keys, rows in [("", 2), ("keep = true", 5)]:
            project = self.pipeline(MERGE, sinks=FILES + keys, setup="mkdir -p out; touch out/rows.jsonl",
                                    files={"out/rows.jsonl": numbered(5)})
            self.assertEqual(project.check("rerun").report["clean_run"][0]["rows"], rows)

    def test_fresh_leaves_out_yesterdays_checkpoint(self):
        job, files = f"[ -e state/done ] || {{ {MERGE}; }}", {"state/done": ""}
        self.assert_inconclusive(self.pipeline(job, files=files).check("rerun"), "changed no sink")
        self.assert_passes(self.pipeline(job, files=files, more='[workspace]\nfresh = ["state/*"]').check("rerun"))

    def test_a_shared_folder_is_visible_and_read_only(self):
        project = self.pipeline("echo lost > .venv/tool.sh || true; . .venv/tool.sh", files={".venv/tool.sh": MERGE})
        self.assert_exit(project.check("rerun"), 0, ".venv is shared")
        self.assertEqual((project.folder / ".venv/tool.sh").read_text(), MERGE)

    def test_no_delivery_is_written_through_a_shared_or_linked_folder(self):
        sink = '[sinks.db]\ntype = "sqlite"\npath = "data/shop.db"\nkeep = true\n'
        for source in 'mode = "table"\ninto = "db.t"', 'mode = "files"\ndir = "data/inbox"':
            for way in "shared", "linked", "linked by setup":
                volume = self.temporary()
                project = self.pipeline(
                    "true", source=source, sinks=sink + FILES, more='[workspace]\nshare = ["data"]',
                    setup=f"rm -rf data; ln -s {volume} data" if way == "linked by setup" else "true")
                if way == "shared":
                    volume = project.folder / "data"
                    volume.mkdir()
                elif way == "linked":
                    (project.folder / "data").symlink_to(volume)
                subprocess.run(["sqlite3", volume / "shop.db", "CREATE TABLE t (id, n)"], check=True)
                before = (volume / "shop.db").read_bytes()
                self.assert_exit(project.check("rerun"), 2, "shared or linked folder", str(volume))
                self.assertEqual((os.listdir(volume), (volume / "shop.db").read_bytes()), (["shop.db"], before))

    def test_home_and_tmpdir_are_private_and_last_for_one_trial(self):
        for variable in "HOME", "TMPDIR":
            project = self.pipeline(f"[ -e ${variable}/done ] || {{ {APPEND}; : > ${variable}/done; }}")
            project.env[variable] = str(self.temporary())
            self.assert_passes(project.check("rerun"))
            self.assertEqual(os.listdir(project.env[variable]), [])

    def test_a_fixed_name_under_tmp_is_state_and_is_removed(self):
        lock = self.temporary("/tmp") / "job.lock"
        self.assert_finds(self.pipeline(f"mkdir {lock}; {MERGE}; rmdir {lock}").check("kill", jobs=3), "stuck")
        self.assertFalse(lock.exists())
        self.assert_passes(self.pipeline(f"exec 9> {lock}; flock -n 9; {MERGE}").check("kill", jobs=3))
        self.assertFalse(lock.exists())

    @unittest.skipUnless(CAN_MOUNT, "user namespaces are not available")
    def test_mount_shows_the_workspace_at_the_projects_own_path(self):
        job = 'cd "$TEST_ROOT/project"; cat in.jsonl > staged; '
        self.assert_exit(self.pipeline(job + MERGE).check("rerun"), 2, "mount = true")
        project = self.pipeline(job + APPEND, more="[workspace]\nmount = true")
        before = project.contents()
        self.assert_finds(project.check("kill", jobs=2), "duplicate", 1)
        self.assertEqual(project.contents(), before)

    @unittest.skipUnless(CAN_MOUNT, "user namespaces are refused here")
    def test_under_mount_a_sinks_absolute_link_leads_into_the_workspace(self):
        job = 'mkdir -p v2; cat in.jsonl >> v2/rows.jsonl; ln -sfn "$PWD/v2" out/current'
        self.assert_finds(self.pipeline(job, more="[workspace]\nmount = true").check("rerun"), "duplicate", 1)

    def test_yesterdays_output_is_left_out_behind_a_linked_folder(self):
        project = self.pipeline("mkdir -p now/out; [ ! -e now/out/old ]; cp in.jsonl now/out", setup="true",
                                sinks='[sinks.out]\ntype = "files"\npath = "now/out"', files={"v2/out/old": ""})
        (project.folder / "now").symlink_to("v2")
        self.assert_passes(project.check("rerun"))

    def test_a_folders_mode_is_restored_between_trials(self):
        job = f"[ -e done ] || [ $(stat -c %a data) != 700 ]; : > done; chmod 700 data; {MERGE}"
        self.assert_passes(self.pipeline(job, files={"data/a": ""}).check("rerun"))

    def test_a_report_that_cannot_be_written_spoils_no_other(self):
        result = self.pipeline(APPEND).check("rerun", "--junit=/dev/full")
        self.assert_exit(result, 2, "/dev/full was not written")
        self.assertEqual(len(result.report["findings"]), 1)

    def test_a_report_to_standard_output_keeps_the_log_that_it_goes_to(self):
        project = self.pipeline(MERGE, files={"log": "earlier\n"})
        project.launcher = ["sh", "-c", '"$@" >> log', "sh", SAMESINK]
        self.assert_passes(project.check("rerun", "--markdown=/dev/stdout"))
        self.assertRegex((project.folder / "log").read_text(), "(?s)^earlier.*PASS.*## samesink")

    def test_until_idle_ends_a_consumer_that_never_exits(self):
        options = 'until_idle = "1s"'
        self.assert_passes(self.pipeline(MERGE + "; sleep 1000", options=options).check("rerun"))
        project = self.pipeline(APPEND + "; sleep 1000", records=numbered(1), options=options)
        self.assertEqual(self.assert_finds(project.check("rerun"), "duplicate")["attempts"][0]["ending"],
                         "stopped once idle")


if __name__ == "__main__":
    main()
