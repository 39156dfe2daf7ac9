"""Scenario files, written by hand or saved from a finding, and `samesink replay`."""

import shutil

from support import APPEND, MERGE, Case, lines, main, numbered

# It remembers a record only after writing it, so a kill between the two writes that record twice.
RECORD_BY_RECORD = """touch seen
while read -r line; do
  grep -qxF "$line" seen || { echo "$line" >> out/rows.jsonl; echo "$line" >> seen; }
done < in.jsonl
"""
APPEND_THEN_MARK = f"[ -e done ] || {{ {APPEND}; : > done; }}"
KILLED = '[[step]]\nkill = { before = "create done" }\n'


class ByHand(Case):
    def test_nth_picks_one_match(self):
        project = self.pipeline(RECORD_BY_RECORD, records=numbered(3))
        project.write({"trial.toml": '[[step]]\nkill = { after = "write out/*", nth = 2 }'})
        result = project.replay("trial.toml")
        row, = self.assert_finds(result, "duplicate")["differences"][0]["rows"]
        self.assertEqual([cell["text"] for cell in row["cells"]], ["2", "20"])
        self.assertEqual(result.report["scenarios"][0]["trials"], 1)

    def test_without_nth_every_match_is_tried(self):
        result = self.pipeline(RECORD_BY_RECORD, records=numbered(3)).play('[[step]]\nkill = { after = "write seen" }')
        self.assert_passes(result)
        self.assertEqual(result.report["scenarios"][0]["trials"], 3)

    def test_a_list_of_kills_hits_successive_attempts(self):
        project = self.pipeline(APPEND_THEN_MARK, records=numbered(1))
        project.write({"trial.toml": '[[step]]\nkill = [{ before = "create done" }, { before = "create done" }]'})
        finding = self.assert_finds(project.replay("trial.toml"), "duplicate")
        self.assertEqual([attempt["ending"] for attempt in finding["attempts"]], ["killed", "killed", "exit 0"])
        self.assertEqual(finding["differences"][0]["rows"][0]["count"], 3)

    def test_a_race_can_be_written_down(self):
        race = '[[step]]\nconcurrent = { after = "stat done" }'
        self.assert_finds(self.pipeline(APPEND_THEN_MARK).play(race), "duplicate")
        self.assert_passes(self.pipeline("exec 9> lock; flock 9; " + APPEND_THEN_MARK).play(race))

    def test_a_point_that_never_comes_is_inconclusive_and_lists_the_labels(self):
        result = self.pipeline(APPEND).play('[[step]]\nkill = { after = "write checkpoint*" }')
        self.assert_inconclusive(result, "never came to `write checkpoint*`", "write out/rows.jsonl")

    def test_a_part_of_the_source_is_judged_against_a_clean_run_of_that_part(self):
        self.assert_passes(self.pipeline(MERGE, records=numbered(5)).play("[[step]]\nrecords = [4, 2, 4]"))

    def test_a_record_that_the_source_lacks_is_refused_with_its_line(self):
        self.assert_exit(self.pipeline(MERGE).play("[[step]]\nrecords = [3]"), 2, "trial.toml:2:", "record 3")

    def test_the_scenarios_folder_runs_unless_a_fault_is_chosen(self):
        project = self.pipeline(APPEND_THEN_MARK, more='[check]\nfaults = ["rerun"]',
                                files={"scenarios/crash.toml": KILLED})
        self.assert_passes(project.check("rerun"))
        self.assertEqual(self.assert_finds(project.check(), "duplicate")["found_by"], "scenarios/crash.toml")


class Saved(Case):
    def with_saved_finding(self):
        project = self.pipeline(APPEND_THEN_MARK)
        finding = self.assert_finds(project.check("kill"), "duplicate")
        (project.folder / "scenarios").mkdir()
        shutil.move(project.folder / finding["scenario"], project.folder / "scenarios/saved.toml")
        return project

    def test_a_finding_outlives_its_fixture(self):
        project = self.with_saved_finding()
        project.write({"in.jsonl": lines({"id": "other"})})
        row, = self.assert_finds(project.replay("scenarios/saved.toml"), "duplicate")["differences"][0]["rows"]
        self.assertEqual([cell["text"] for cell in row["cells"]], ["1", "10"])

    def test_a_finding_outlives_its_point(self):
        project = self.with_saved_finding()
        project.write({"job.sh": "[ -e mark ] || { cat in.jsonl >> out/other.jsonl; : > mark; }"})
        self.assert_finds(project.replay("scenarios/saved.toml"), "duplicate")
        project.write({"job.sh": MERGE})
        result = project.replay("scenarios/saved.toml")
        self.assert_passes(result)
        self.assertIn("every point of kill", result.report["scenarios"][0]["coverage"])


class Exploring(Case):
    def test_keep_leaves_both_workspaces(self):
        project = self.pipeline(APPEND_THEN_MARK, files={"crash.toml": KILLED})
        self.assert_exit(project.replay("crash.toml", "--keep"), 1, ".samesink/kept/crash/trial/workspace")
        kept = project.folder / ".samesink/kept/crash"
        self.assertEqual((kept / "clean/workspace/out/rows.jsonl").read_text(), numbered(2))
        self.assertEqual((kept / "trial/workspace/out/rows.jsonl").read_text(), numbered(2) * 2)

    def test_shell_opens_after_the_fault_and_before_the_retry(self):
        project = self.pipeline(APPEND_THEN_MARK, files={"crash.toml": KILLED})
        project.env["SHELL"] = "/bin/sh"
        typed = "echo rows=$(wc -l < out/rows.jsonl) batch=$SAMESINK_BATCH; [ -e done ] || echo unmarked\n"
        self.assert_exit(project.replay("crash.toml", "--shell", typed=typed), 0, "rows=2 batch=1 unmarked")
        self.assert_nothing_left(project)


if __name__ == "__main__":
    main()
