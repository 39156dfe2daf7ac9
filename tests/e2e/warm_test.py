"""Pipelines that would fool a careless fork server. Each must get the verdict that it gets with cold starts."""

import json
import subprocess

from support import FILES, Case, main, numbered

SAVE = """
def save(name):
    with open(".new", "w") as new:
        new.write(open("in.jsonl").read())
    os.rename(".new", f"out/{name}.jsonl")
"""
SOUND = "save('part-' + os.environ['SAMESINK_BATCH'])"


class WarmCase(Case):
    def python(self, job, library="", *, run="python3 job.py", batches=1, more="", files={}):
        """A job that imports `library`, which is installed in the project's .venv."""
        spec = (f'[pipeline]\nrun = {json.dumps(run)}\nsetup = "mkdir out"\nretries = 1\n'
                'env = {PYTHONPATH = ".venv/site-packages"}\n'
                f'[source]\nfile = "in.jsonl"\nbatches = {batches}\n{FILES}{more}')
        return self.project({
            "samesink.toml": spec, "in.jsonl": numbered(2), ".venv/site-packages/library.py": library,
            "job.py": f"import os, sys\n{SAVE}\n{job if 'import library' in job else 'import library; ' + job}\n",
            **files})

    def assert_warm(self, result):
        self.assertEqual(result.saved_by("warm-start")["off"], "", result.output)
        self.assertGreater(result.saved_by("warm-start")["starts"], 0, result.output)

    def assert_passes_warm(self, result):
        self.assert_passes(result)
        self.assert_warm(result)


class WhereItStarts(WarmCase):
    def test_directly_behind_a_shell_as_a_module_and_as_a_script(self):
        tool = {"tool": "#!/usr/bin/python3\nimport job\n"}
        for run in (["python3", "job.py"], "cd . && python3 -u -W ignore job.py; true", "python3 -m job", "./tool",
                    "python3 - < job.py", "python3 -c 'import job'"):
            with self.subTest(run):
                project = self.python(SOUND, run=run, files=tool)
                (project.folder / "tool").chmod(0o755)
                self.assert_passes_warm(project.check("rerun"))
                self.assert_nothing_left(project)

    def test_in_a_virtual_environment(self):
        project = self.python(f"assert sys.prefix != sys.base_prefix; {SOUND}", run=".venv/bin/python job.py")
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", project.folder / ".venv"], check=True)
        self.assert_passes_warm(project.check("rerun"))

    def test_libraries_are_really_imported_ahead(self):
        job = f"assert library.PID == os.getpid(); {SOUND}"
        result = self.python(job, "import os; PID = os.getpid()").check("rerun")
        self.assert_passes(result)
        self.assertIn("a warm clean run ends otherwise", result.saved_by("warm-start")["off"])

    def test_so_are_one_that_draws_a_number_and_one_that_starts_threads_unless_told_not_to(self):
        threads = ("import threading, time\nif os.environ.get('NUMEXPR_NUM_THREADS') != '1':\n"
                   "    threading.Thread(target=time.sleep, args=[100], daemon=True).start()")
        for library in ("import random; random.random()", threads):
            with self.subTest(library):
                job = f"assert library.PID == os.getpid(); {SOUND}"
                result = self.python(job, "import os; PID = os.getpid()\n" + library).check("rerun")
                self.assertIn("a warm clean run ends otherwise", result.saved_by("warm-start")["off"])
        self.assert_passes_warm(self.python(f"assert 'NUMEXPR_NUM_THREADS' not in os.environ; {SOUND}").check("rerun"))

    def test_never_with_no_prune_or_with_a_umask_of_its_own(self):
        self.assertEqual(self.python(SOUND).check("rerun", "--no-prune").report["reductions"], [])
        result = self.python(SOUND, run="umask 077; python3 job.py").check("rerun")
        self.assert_passes(result)
        self.assertIn("umask", result.saved_by("warm-start")["off"])

    def test_a_fork_has_the_runs_arguments_variables_and_descriptors(self):
        job = ("assert sys.argv[1:] == [os.environ['OWN'], ''] and not sys.stdin.seekable()\n"
               "sys.stdout.write(sys.stdin.read()); os.write(7, b'x')")
        run = ("cat in.jsonl | OWN=$SAMESINK_BATCH python3 job.py $SAMESINK_BATCH '' 7> seven > new && test -s seven &&"
               " mv new out/part-$SAMESINK_BATCH.jsonl")
        self.assert_passes_warm(self.python(job, run=run, batches=2).check("rerun replay"))
        project = self.python(f"sys.stdin.seek(1); {SOUND}", run="python3 job.py < in.jsonl")
        self.assert_passes_warm(project.check("rerun"))

    def test_a_search_for_its_own_command_line_finds_one_process(self):
        job = ("import glob\n"
               "def is_me(pid):\n"
               "    try:\n"
               "        return os.readlink(pid + '/cwd') == os.getcwd() and open(pid + '/cmdline').read()"
               " == 'python3\\0job.py\\0'\n"
               "    except OSError:\n"
               "        return False\n"
               f"assert [*filter(is_me, glob.glob('/proc/[0-9]*'))] == ['/proc/%d' % os.getpid()]; {SOUND}")
        self.assert_passes_warm(self.python(job).check("rerun"))


class WhatForksShare(WarmCase):
    def test_what_a_real_start_draws_anew_names_a_retrys_part_anew(self):
        for drawn, library in {
            "hash('part')": "",
            "random.getrandbits(60)": "import random",
            "library.NAME": "import uuid; NAME = uuid.uuid4().int",
            "library.DRAWN": "import random; DRAWN = random.getrandbits(60)",
            "library.OWN.getrandbits(60)": "import random; OWN = random.Random()",
            "library.PID": "import os; PID = os.getpid()",
            "library.STARTED": "import time; STARTED = int(time.time())",
            "library.ATTEMPT": "import os; ATTEMPT = os.environ['SAMESINK_ATTEMPT'] + os.environ['SAMESINK_BATCH']",
        }.items():
            with self.subTest(drawn):
                job = f"import random; save(f'part-{{abs(int({drawn}))}}'); open('done', 'w')".replace("'part'", '"p"')
                result = self.python(job, library).check("kill")
                self.assert_finds(result, "duplicate")
                self.assert_warm(result)

    def test_numpys_generator_starts_anew(self):
        numpy = {".venv/site-packages/numpy/__init__.py": "",
                 ".venv/site-packages/numpy/random.py": "import os\ndef seed():\n    global NEXT\n"
                                                        "    NEXT = os.urandom(8).hex()\nseed()\n"
                                                        "def get_state():\n    return 'MT19937', NEXT\n"}
        job = f"import numpy.random; os.mkdir('used-' + numpy.random.NEXT); {SOUND}"
        self.assert_passes_warm(self.python(job, batches=2, files=numpy).check("rerun replay"))

    def test_a_seed_that_an_import_sets_is_kept(self):
        job = f"import random; assert random.random() == random.Random(42).random(); {SOUND}"
        for library in ("import random; random.seed(42)", "import random; random.seed(42); import csv"):
            with self.subTest(library):
                self.assert_passes_warm(self.python(job, library).check("rerun"))

    def test_a_retry_lacks_the_modules_that_only_a_first_attempt_imports(self):
        job = ("import logging\n"
               "if os.path.exists('begun'):\n    logging.handlers\n"
               "else:\n    import logging.handlers\n"
               f"open('begun', 'w'); {SOUND}; os.remove('begun') # import library")
        result = self.python(job).check("kill")
        self.assert_finds(result, "stuck")
        self.assert_warm(result)

    def test_a_name_drawn_on_import_that_must_never_come_twice(self):
        project = self.python(f"os.mkdir(library.NAME); {SOUND}", "import uuid; NAME = uuid.uuid4().hex", batches=2)
        self.assert_passes(project.check("rerun replay kill"))

    def test_a_watermark_taken_on_import(self):
        job = ("if not os.path.exists('mark') or os.stat('in.jsonl').st_mtime > float(open('mark').read()):\n"
               f"    open('new', 'w').write(str(library.STARTED)); os.rename('new', 'mark'); {SOUND}")
        project = self.python("import library\n" + job, "import time; STARTED = time.time()", batches=2)
        self.assert_finds(project.check("kill"), "missing")

    def test_a_day_taken_on_import(self):
        project = self.python("save(f'part-{library.DAY}')", "import time; DAY = int(time.time()) // 86400")
        self.assert_finds(project.check("clock"), "duplicate")

    def test_a_library_that_reads_what_runs_change(self):
        for library in ("import os; DONE = os.path.exists('done')",
                        "import os; DONE = 'done' in os.listdir('state')",
                        "import os; DONE = dict(os.environ)['SAMESINK_ATTEMPT'] != '1'",
                        "DONE = open('state/config').read() != 'new'"):
            with self.subTest(library):
                job = ("library.DONE and sys.exit()\n"
                       f"open('done', 'w'); open('state/done', 'w'); open('state/config', 'w'); {SOUND}")
                self.assert_finds(self.python(job, library, files={"state/config": "new"}).check("kill"), "missing")

    def test_a_variable_or_a_folder_that_is_set_before_the_import(self):
        for first, library, what in (
                ("os.environ['ON_RETRY'] = 'skip'", "import os; SKIPS = os.getenv('ON_RETRY') == 'skip'", "$ON_RETRY"),
                ("os.chdir('out')", "import os; SKIPS = os.getcwd().endswith('out')", "working folder")):
            with self.subTest(first):
                job = (f"top = os.getcwd(); {first}\nimport library\nos.chdir(top)\n"
                       f"library.SKIPS and os.path.exists('begun') and sys.exit()\nopen('begun', 'w'); {SOUND}")
                result = self.python(job, library).check("kill")
                self.assert_finds(result, "missing")
                self.assertIn(what, result.saved_by("warm-start")["off"])

    def test_an_import_that_starts_a_thread_or_keeps_a_file_open(self):
        for library in ("import queue, threading\nasked, told = queue.Queue(), queue.Queue()\n"
                        "threading.Thread(target=lambda: told.put(asked.get()), daemon=True).start()\n"
                        "def work():\n    asked.put(1)\n    assert told.get(timeout=20)\n",
                        "own = open(__file__, 'rb', 0)\ndef work():\n    assert own.read()\n"):
            with self.subTest(library):
                self.assert_passes_warm(self.python(f"library.work(); {SOUND}", library).check("rerun kill"))

    def test_the_pipelines_own_modules_are_never_imported_ahead(self):
        append = "open('out/rows.jsonl', 'a').write(open('in.jsonl').read())"
        for job, library, files in (("import work", "", {"work.py": append}), ("pass", append, {}),
                                    ("pass", "import csv", {"csv.py": append})):
            with self.subTest(job + library):
                result = self.python(job, library, files=files).check("rerun")
                self.assert_finds(result, "duplicate")
                self.assert_warm(result)


class TheWayOut(WarmCase):
    def test_atexit_and_the_flush_of_open_files(self):
        for job, library in (
                (f"library.JOBS.append(lambda: {SOUND})",
                 "import atexit; JOBS = []; atexit.register(lambda: JOBS[0]())"),
                ("library.Holder.file = open('out/a.jsonl', 'w'); library.Holder.file.write(open('in.jsonl').read())",
                 "class Holder: pass")):
            with self.subTest(job):
                self.assert_passes_warm(self.python(job, library).check("rerun"))

    def test_exit_codes_and_signals_reach_the_parent(self):
        for end, code in (("sys.exit(7)", 7), ("raise KeyError", 1), ("os.kill(os.getpid(), 9)", 137),
                          ("os.kill(os.getpid(), 15)", 143)):
            with self.subTest(end):
                project = self.python(f"{SOUND}; {end}", run=f"python3 job.py; [ $? = {code} ]")
                self.assert_passes_warm(project.check("rerun"))

    def test_a_signal_to_the_started_process_reaches_its_handler(self):
        job = (f"import signal, time; signal.signal(15, lambda *_: [{SOUND}, os._exit(0)])\n"
               "os.write(1, b'ready\\n'); time.sleep(30); sys.exit(1)")
        run = "rm -f pipe; mkfifo pipe; python3 job.py > pipe & read line < pipe; kill $!; wait $!"
        self.assert_passes_warm(self.python(job, run=run).check("rerun"))

    def test_sigterm_and_races_find_what_they_find_cold(self):
        job = ("import signal; signal.signal(15, lambda *_: [open('done', 'w'), sys.exit()])\n"
               "os.path.exists('done') or open('out/a.jsonl', 'a').write(open('in.jsonl').read()); open('done', 'w')")
        for fault, symptom in (("terminate", "missing"), ("concurrent", "duplicate")):
            result = self.python(job, run="exec python3 job.py").check(fault)
            self.assert_finds(result, symptom)
            self.assert_warm(result)


class Jvm(WarmCase):
    def test_options_go_first_and_never_against_the_jobs_own(self):
        """A program that is called java, and that fails if it gets the options that a warm start should give it."""
        source = ("#include <string.h>\nint main(int n, char** a) { char all[200] = {0};"
                  " while (*++a) strcat(all, *a); return !strcmp(all, WARM); }")
        for own, added in (("-Dx", "-XX:TieredStopAtLevel=1-XX:+UseSerialGC-XX:-UsePerfData"),
                           ("-XX:+UseG1GC", "-XX:TieredStopAtLevel=1-XX:-UsePerfData")):
            project = self.pipeline(f".venv/bin/java {own}; cp in.jsonl out/", files={".venv/bin/java.c": source})
            subprocess.run(["cc", f'-DWARM="{added}{own}"', "-o", "java", "java.c"], cwd=project.folder / ".venv/bin",
                           check=True)
            result = project.check("rerun")
            self.assert_passes(result)
            self.assertIn("a warm clean run ends otherwise", result.saved_by("warm-start")["off"])


if __name__ == "__main__":
    main()
