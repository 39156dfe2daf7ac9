"""Prints a GitHub annotation for each line of code in a JSON report's findings: annotate.py REPORT"""

import json
import os
import sys


def escaped(text: str, also: str = "") -> str:
    """As workflow commands want it, so that a user's text cannot end one or begin another."""
    return "".join(f"%{ord(letter):02X}" if letter in "%\r\n" + also else letter for letter in text)


def main(file: str) -> None:
    with open(file, encoding="utf-8") as text:
        report = json.load(text)
    for finding in report["findings"]:
        diagnosis = finding["diagnosis"]
        for line in finding["lines"]:
            path = os.path.relpath(os.path.join(os.path.dirname(report["spec"]), line["file"]))
            title = f"samesink: {finding['summary']}"
            message = [line["effect"], *(step["text"] for step in finding["story"])]
            message += [diagnosis["cause"], diagnosis["remedy"]] if diagnosis else []
            print(f"::error file={escaped(path, ':,')},line={line['line']},title={escaped(title, ':,')}::" +
                  escaped("\n".join(message)))


if __name__ == "__main__":
    main(sys.argv[1])
