"""A finding names the lines of the user's code, and a pass names what its records never tried."""

import json
import subprocess
import sys
from pathlib import Path

from support import APPEND, MERGE, Case, lines, main, numbered, sql

ANNOTATE = Path(__file__).resolve().parents[2] / "ci/action/annotate.py"
RERUN = "[[step]]\n[[step]]\nrerun = true"
AFTER_WRITE = '[[step]]\nkill = { after = "write out/*" }'


class Lines(Case):
    def places(self, result, symptom="duplicate"):
        return [f"{line['file']}:{line['line']}" for line in self.assert_finds(result, symptom)["lines"]]

    def test_python_by_the_line_that_was_running_in_the_projects_own_module(self):
        helper = "import shutil\ndef save(out):\n    shutil.copyfileobj(open('in.jsonl', 'rb'), out)\n"
        job = "from lib import helper\nhelper.save(open('out/rows.jsonl', 'ab', buffering=0))\n"
        project = self.pipeline("python3 job.py", files={"job.py": job, "lib/helper.py": helper})
        result = project.play(AFTER_WRITE)
        self.assertEqual(self.places(result), ["lib/helper.py:3"])
        self.assert_exit(result, 1, "code: lib/helper.py:3 shutil.copyfileobj(")

    def test_shell_by_its_command_and_not_by_a_comment_or_a_read(self):
        job = f"# {APPEND}\nwc out/rows.jsonl > /dev/null\n{APPEND}\n"
        self.assertEqual(self.places(self.pipeline(job).play(AFTER_WRITE)), ["job.sh:3"])

    def test_shell_by_the_folder_where_a_variable_names_the_file(self):
        job = f'{APPEND}\nmkdir -p work done; n=in; : > copy\nmv copy "work/$n"\nmv "work/$n" "done/$n"\n'
        self.assertEqual(self.places(self.pipeline(job).play('[[step]]\nkill = { after = "rename copy*" }'))[0],
                         "job.sh:3")

    def test_the_delete_that_clears_a_partition(self):
        job = sql("DELETE FROM t WHERE n IN (SELECT n FROM input);\nINSERT INTO t SELECT * FROM input;")
        records = lines({"id": "a", "n": 7}, {"id": "b", "n": 7})
        project = self.database(job, "CREATE TABLE t (id, n);", records=records, source='key = ["id"]')
        self.assertEqual(self.places(project.check("late"), "missing"), ["job.sh:3", "job.sh:4"])

    def test_two_lines_that_fit_equally_give_none(self):
        self.assertEqual(self.places(self.pipeline(f"{APPEND}\n: >> out/rows.jsonl\n").play(AFTER_WRITE)), [])

    def test_sql_by_the_statement_that_writes_the_table(self):
        project = self.database(sql("INSERT INTO t SELECT * FROM input;"), "CREATE TABLE t (id, n);")
        self.assertEqual(self.places(project.play(RERUN)), ["job.sh:3"])

    def test_a_message_that_names_the_table_is_no_statement(self):
        job = "echo loading into t; echo update t done\n" + sql("INSERT INTO t SELECT * FROM input;")
        self.assertEqual(self.places(self.database(job, "CREATE TABLE t (id, n);").play(RERUN)), ["job.sh:4"])

    def test_a_dbt_model_by_its_name(self):
        project = self.database(sql("INSERT INTO t SELECT * FROM input;"), "CREATE TABLE t (id, n);",
                                files={"dbt_project.yml": "", "models/marts/t.sql": "select 1\n"})
        self.assertEqual(self.places(project.play(RERUN)), ["models/marts/t.sql:1"])

    def test_the_page_and_the_annotation_keep_code_as_text(self):
        project = self.pipeline("sh 'a,b.sh'", files={"a,b.sh": f"{APPEND} # <b>\n"})
        project.report.write_text(json.dumps(project.check("rerun", "--html=../page.html").report))
        self.assertIn("out/rows.jsonl # &lt;b&gt;</code>", (project.root / "page.html").read_text())
        said = subprocess.check_output([sys.executable, ANNOTATE, project.report], cwd=project.folder, text=True)
        self.assertRegex(said, r"\A::error file=a%2Cb.sh,line=1,title=samesink%3A [^\n:]*::[^\n]*\n\Z")


class Gaps(Case):
    KEYED = 'key = ["id"]\norder_by = "n"\n'

    def test_a_pass_says_what_the_records_lack(self):
        result = self.pipeline(MERGE, records=numbered(2), source=self.KEYED).check("rerun")
        self.assert_exit(result, 0, "not exercised by these records: a second batch (set source.batches); "
                         "a key with two versions; a tie in n")
        result = self.pipeline(MERGE, source='key = ["id"]\nmode = "snapshot"\ndelete_when = { n = 0 }').check("rerun")
        self.assertEqual(result.report["unexercised"][-1], "a delete")

    def test_and_that_the_records_of_a_key_kept_their_order(self):
        records = lines({"id": 1, "n": 1}, {"id": 2, "n": 1}, {"id": 1, "n": 2})
        result = self.pipeline(MERGE, records=records, source='key = ["id"]').check("reorder")
        self.assert_exit(result, 0, "another order among those that share a key")

    def test_and_nothing_if_they_have_it_all(self):
        records = lines({"id": 1, "n": 1}, {"id": 2, "n": 1}, {"id": 1, "n": 2})
        result = self.pipeline(MERGE, records=records, source=self.KEYED + "batches = 2").check("rerun")
        self.assertEqual((result.code, result.report["unexercised"]), (0, []))


if __name__ == "__main__":
    main()
