"""All that a run leaves is restored for the next trial, or its trials run from the start; and the guard's limits."""

import os
import socket
import subprocess
import uuid

from support import APPEND, MERGE, Case, main, numbered


def off_reductions(result):
    return {one["name"]: one["off"] for one in result.report["reductions"] if one["off"]}


class StateCase(Case):
    def python(self, script, **keywords):
        prelude = "import ctypes, mmap, os, socket, sys\nlibc = ctypes.CDLL(None)\n"
        merge = f"def merge():\n    os.system({MERGE!r})\n"
        return self.pipeline("python3 -S job.py", records=numbered(1), files={"job.py": prelude + merge + script},
                             **keywords)


class State(StateCase):
    def test_an_extended_attribute_is_an_effect_and_is_restored(self):
        guard = 'if "user.done" in os.listxattr("out"):\n    sys.exit()\n'
        mark = 'os.setxattr("out", "user.done", b"1")\n'
        self.assert_finds(self.python(guard + mark + "merge()").check("kill"), "missing")
        self.assert_passes(self.python(guard + "merge()\n" + mark).check("kill"))

    def test_a_folders_time_tells_states_apart(self):
        job = f"[ ! queue -nt in.jsonl ] || exit 0; : > queue/busy; rm queue/busy; {MERGE}"
        project = self.pipeline(job, setup="mkdir out queue; : > out/rows.jsonl", records=numbered(1))
        pruned, plain = project.check("kill", "--out=../pruned"), project.check("kill", "--out=../plain", "--no-prune")
        self.assert_finds(pruned, "missing")
        self.assertEqual(*(result.report["faults"]["kill"]["failed"] for result in (pruned, plain)))

    def test_a_restored_file_keeps_its_inode_number(self):
        job = (f'[ ! -s number ] || [ "$(cat number)" = "$(stat -c %i kept)" ] || {{ {APPEND}; exit 0; }}\n'
               "[ -e kept ] || : > kept; stat -c %i kept > new; mv new number\n" + MERGE)
        self.assert_passes(self.pipeline(job, source="batches = 2").check("kill rerun replay"))

    def test_a_named_semaphore_outlives_a_killed_run_but_not_its_trial(self):
        name = f"samesink-test-{uuid.uuid4().hex}"
        script = f"""libc.sem_open.restype = ctypes.c_void_p
lock = ctypes.c_void_p(libc.sem_open(b"/{name}", os.O_CREAT, 0o600, 1))
if libc.sem_trywait(lock) != 0:
    sys.exit(1)
merge()
libc.sem_post(lock)
"""
        result = self.python(script).check("rerun kill")
        self.assert_finds(result, "stuck")
        self.assertEqual(result.report["faults"]["rerun"]["verdict"], "pass")
        self.assertFalse(os.path.exists(f"/dev/shm/sem.{name}"))

    def test_a_run_that_blocks_on_a_semaphore_gives_up_its_turn(self):
        script = f"""libc.sem_open.restype = ctypes.c_void_p
lock = ctypes.c_void_p(libc.sem_open(b"/samesink-test-{uuid.uuid4().hex}", os.O_CREAT, 0o600, 1))
libc.sem_wait(lock)
os.system("[ -e done ] || {{ {APPEND}; : > done; }}")
libc.sem_post(lock)
"""
        project = self.python(script)
        result = project.play('[[step]]\nconcurrent = { after = "write out/*", nth = 1 }\n')
        self.assert_passes(result)

    def test_so_does_one_that_spins(self):
        work = f"[ -e done ] || {{ {APPEND}; : > done; }}"
        for job in (f"exec 9> lock; until flock -n 9; do :; done; {work}",
                    f"until mkdir lock 2> /dev/null; do :; done; {work}; rmdir lock",
                    f"while env test -e lock; do :; done; : > lock; {work}; rm lock"):
            self.assert_passes(self.pipeline(job).play('[[step]]\nconcurrent = { after = "write out/*", nth = 1 }\n'))

    def test_system_v_memory_makes_trials_run_from_the_start_and_is_removed(self):
        key = uuid.uuid4().int % 2**30 + 1
        script = f"if libc.shmget({key}, 1, 0o3600) < 0:\n    sys.exit()\nmerge()\n"
        result = self.python(script).check("kill")
        self.assert_finds(result, "missing")
        self.assertIn("System V shared memory", off_reductions(result)["same-state"])
        with open("/proc/sysvipc/shm") as segments:
            self.assertNotIn(str(key), [line.split()[0] for line in segments])

    def test_an_abstract_socket_is_a_lock_at_which_races_switch(self):
        take = f'lock = socket.socket(socket.AF_UNIX)\nlock.bind("\\0lock-{uuid.uuid4().hex}")\n'
        work = f'os.system("[ -e done ] || {{ {APPEND}; : > done; }}")\n'
        self.assert_passes(self.python(take + work).check("concurrent", trials=0))
        self.assert_finds(self.python(take + "lock.close()\n" + work).check("concurrent", trials=0), "duplicate")

    def test_a_write_under_writable_is_named_and_turns_merging_off(self):
        notes = self.temporary()
        result = self.pipeline(f": > {notes}/note; {MERGE}", more=f'[workspace]\nwritable = ["{notes}"]').check("kill")
        self.assert_passes(result)
        self.assertIn(f"{notes}/note", off_reductions(result)["same-state"])

    def test_a_power_cut_loses_a_nameless_file_that_was_linked_in_unsynced(self):
        script = """if not os.path.exists("out/all.jsonl"):
    file = os.open("out", os.O_TMPFILE | os.O_WRONLY)
    os.write(file, open("in.jsonl", "rb").read())
    {}
    os.link(f"/proc/self/fd/{{file}}", "all.jsonl", dst_dir_fd=os.open("out", os.O_RDONLY))
"""
        self.assert_finds(self.python(script.format("pass")).check("power-loss"), "missing")
        self.assert_passes(self.python(script.format("os.fsync(file)")).check("power-loss"))

    def test_msync_makes_a_mapped_file_durable(self):
        script = """if not os.path.exists("out/all.jsonl"):
    rows = open("in.jsonl", "rb").read()
    file = os.open("draft", os.O_CREAT | os.O_RDWR)
    os.ftruncate(file, len(rows))
    memory = mmap.mmap(file, len(rows))
    memory[:] = rows
    {}
    os.rename("draft", "out/all.jsonl")
"""
        self.assert_exit(self.python(script.format("pass")).check("power-loss"), 1)
        self.assert_passes(self.python(script.format("memory.flush()")).check("power-loss"))

    def test_a_sparse_file_is_restored_with_its_holes(self):
        job = ("[ -e map ] || { truncate -s 200G draft; printf x >> draft; mv draft map; }\n"
               f'[ "$(tail -c 1 map)" = x ] && [ "$(stat -c %b map)" -lt 1000 ]; {MERGE}')
        self.assert_passes(self.pipeline(job, source="batches = 2").check("rerun kill"))


class Guard(StateCase):
    def test_a_signal_to_a_process_outside_the_trial_is_refused_and_named(self):
        with subprocess.Popen(["sleep", "1000"]) as bystander:
            self.addCleanup(bystander.kill)
            result = self.pipeline(f"kill {bystander.pid} || :; {MERGE}").check("rerun")
            alive = bystander.poll() is None
            bystander.kill()
        self.assert_exit(result, 0, f"a signal to process {bystander.pid} was refused")
        self.assertTrue(alive)

    def test_an_abstract_socket_is_reached_only_if_the_spec_names_it(self):
        name = f"listener-{uuid.uuid4().hex}"
        script = f'socket.socket(socket.AF_UNIX).connect("\\0{name}")\nmerge()\n'
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{name}")
            listener.listen(100)
            self.assert_exit(self.python(script).check("rerun"), 2, f'connect = ["@{name}"]')
            self.assert_passes(self.python(script, more=f'[workspace]\nconnect = ["@{name}"]').check("rerun"))

    def test_a_file_that_grows_past_the_limit_stops_the_check(self):
        result = self.pipeline("fallocate -l 1100M big; sleep 1000").check("rerun")
        self.assert_exit(result, 2, "limit of 1 GiB to big")

    def test_a_star_in_no_proxy_stays_alone(self):
        sinks = '[sinks.out]\ntype = "files"\npath = "out"\n[sinks.api]\ntype = "http"\nenv = "API"\n'
        project = self.pipeline(f'[ "$no_proxy" = "*" ]; {MERGE}', sinks=sinks)
        project.env["no_proxy"] = "*"
        self.assert_passes(project.check("rerun"))

    def test_a_place_for_results_that_cannot_be_written_is_refused_before_any_run(self):
        project = self.pipeline(APPEND)
        for option in ("--out=job.sh/out", "--html=job.sh/report.html"):
            result = project.check("rerun", option)
            self.assert_exit(result, 2, "job.sh is no folder")
            self.assertEqual(result.report["runs"], 0)


if __name__ == "__main__":
    main()
