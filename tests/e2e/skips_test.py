"""A skipped test shows as one: in ctest, in the list that ci/test ends with, and in the exit code of .ci/run."""

import os
import subprocess
import sys
from pathlib import Path

from support import SKIPPED, Case, main

HERE = Path(__file__).resolve().parent
SCRIPT = """import unittest
from support import Case, main
class Some(Case):
    def test_runs(self):
        print("noise\\n" * 1000)
    @unittest.skip("no widget")
    def test_needs_a_widget(self):
        pass
main()
"""
TESTS = f"""add_test(python "{sys.executable}" -B some_test.py)
set_tests_properties(python PROPERTIES SKIP_RETURN_CODE {SKIPPED})
add_test(Suite.Native printf "a.cpp:1: Skipped\\nno gadget\\n[  SKIPPED ] Suite.Native\\n")
set_tests_properties(Suite.Native PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
"""


class Skips(Case):
    def run_tests(self, **variables):
        project = self.project({"some_test.py": SCRIPT, "CTestTestfile.cmake": TESTS})
        env = {name: value for name, value in os.environ.items() if name != "SAMESINK_EXPECTED_SKIPS"}
        return subprocess.run(["bash", "-c", 'source "$0" && run_tests "$1"', HERE.parents[1] / "ci/common.sh",
                               project.folder], env={**env, "PYTHONPATH": str(HERE), **variables},
                              capture_output=True, text=True)

    def test_each_is_listed_with_its_reason_and_none_counts_as_passed(self):
        result = self.run_tests()
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertRegex(result.stdout, r"python \.+\*\*\*Skipped")
        self.assertIn("Skipped tests: 2\n  Suite.Native: no gadget\n  python Some.test_needs_a_widget: no widget\n",
                      result.stdout)

    def test_one_that_is_not_expected_fails(self):
        self.assertEqual(self.run_tests(SAMESINK_EXPECTED_SKIPS="no gadget\nno widget").returncode, 0)
        result = self.run_tests(SAMESINK_EXPECTED_SKIPS="no gadget")
        self.assertEqual(result.returncode, 1)
        self.assertIn("no widget (not expected)", result.stdout)


if __name__ == "__main__":
    main()
