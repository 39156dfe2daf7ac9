"""The Python package and its pytest plugin, around the program under test. ci/package tries the real wheel."""

import shutil
import sys
import tomllib
from pathlib import Path

from support import APPEND, MERGE, SAMESINK, Case, main

ROOT = Path(__file__).resolve().parents[2]
FAULTS = '[check]\nfaults = ["rerun", "lost-ack"]'


class Package(Case):
    def python(self, project, *arguments):
        package = shutil.copytree(ROOT / "harness/python/samesink", project.root / "site/samesink", dirs_exist_ok=True)
        (package / "bin").mkdir(exist_ok=True)
        shutil.copy(SAMESINK, package / "bin/samesink")
        project.env["PYTHONPATH"] = str(package.parent)
        project.launcher = [sys.executable]
        return project.samesink(*arguments)

    def pytest(self, project, *arguments):
        return self.python(project, "-m", "pytest", "-psamesink.pytest_plugin", "-pno:cacheprovider", "-v", *arguments)

    def test_each_fault_and_scenario_is_a_test_and_a_failure_shows_its_finding(self):
        project = self.pipeline(APPEND, more=FAULTS, files={"scenarios/a b.toml": "[[step]]"})
        self.assert_exit(self.pytest(project), 1, "samesink.toml::scenarios/a b.toml PASSED", "::rerun FAILED",
                         "::lost-ack SKIPPED", "cause: blind append", "job.sh:1", "1 failed, 1 passed, 1 skipped")

    def test_a_sound_pipeline_passes_and_flags_reach_the_program(self):
        project = self.pipeline(MERGE, more=FAULTS)
        self.assert_exit(self.pytest(project, "-k", "rerun", "--samesink=--quick"), 0, "1 passed")
        self.assert_exit(self.pytest(project, "-k", "rerun", "--samesink=--budget soon"), 1, "not a length of time")

    def test_neither_an_inconclusive_check_nor_a_bad_spec_passes(self):
        self.assert_exit(self.pytest(self.pipeline("true", more=FAULTS), "-k", "rerun"), 1, "changed no sink")
        self.assert_exit(self.pytest(self.pipeline(MERGE, options="retrys = 1")), 2, 'did you mean "retries"')

    def test_check_returns_a_report_that_is_true_only_for_a_pass(self):
        script = ("import samesink; report = samesink.check('.', faults=['rerun']); found, = report.findings\n"
                  "print(bool(report), report.faults['rerun'].verdict, found.diagnosis.pattern, found.lines[0].file)\n"
                  "samesink.check('nowhere')")
        self.assert_exit(self.python(self.pipeline(APPEND), "-c", script), 1, "False fail blind-append job.sh",
                         "samesink.program.Error:", "nowhere")

    def test_the_command_leaves_a_pipeline_its_sigpipe(self):
        project = self.pipeline(f"sh -c 'kill -PIPE $$; touch survived' || true; {MERGE}")
        result = self.python(project, "-c", "from samesink.program import main; main()", "trace")
        self.assert_exit(result, 0, "out/rows.jsonl")
        self.assertNotIn("survived", result.output)

    def test_each_extra_has_the_versions_that_fetch_pins(self):
        extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        self.assertEqual(list(extras), ["aws", "delta", "duckdb", "hudi", "iceberg", "snowflake"])
        program = Path(SAMESINK).read_bytes()
        self.assertEqual([one for one in sum(extras.values(), []) if one.encode() not in program], [])


if __name__ == "__main__":
    main()
