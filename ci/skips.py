"""Lists the tests that ctest's JUnit report shows as skipped, each with its reason: ci/skips.py REPORT

Where SAMESINK_EXPECTED_SKIPS is set, exits 1 for a skip whose reason is not one of its lines.
"""

import os
import re
import sys
from typing import Iterator
from xml.etree import ElementTree


def skips_in(report: str) -> Iterator[tuple[str, str]]:
    for case in ElementTree.parse(report).iter("testcase"):
        name, output = case.get("name", ""), case.findtext("system-out", "")
        # To ctest a Python file is one test. It prints its own skips, also when another of its tests fails.
        inner = re.findall(r"^skipped (\S+): (.*)$", output, re.MULTILINE)
        yield from ((f"{name} {test}", reason) for test, reason in inner)
        if not inner and case.get("status") in ("notrun", "disabled"):
            reason = re.search(r": Skipped\n(.+)", output)
            yield name, reason[1] if reason else "no reason was given"


def main(report: str) -> int:
    expected = os.environ.get("SAMESINK_EXPECTED_SKIPS")
    skips = sorted(skips_in(report))
    unexpected = [skip for skip in skips if expected is not None and skip[1] not in expected.splitlines()]
    print(f"Skipped tests: {len(skips)}")
    for name, reason in skips:
        print(f"  {name}: {reason}" + (" (not expected)" if (name, reason) in unexpected else ""))
    if unexpected:
        print("A test was skipped for a reason that SAMESINK_EXPECTED_SKIPS does not list.", file=sys.stderr)
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
