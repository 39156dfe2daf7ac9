"""The README's commands work, and the specs, scenarios and links in the docs are valid."""

import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import support

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = [README, ROOT / "examples/README.md", ROOT / "examples/tools/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

PIPELINE = '[pipeline]\nrun = "true"\n'
WAREHOUSE = '[sinks.warehouse]\ntype = "sqlite"\npath = "warehouse.db"\n'
# [[accept]] is read last, so a complaint about this entry means that all the rest was read, and that nothing was run.
LAST_ENTRY = '[[accept]]\nfault = "end-of-the-spec"\nreason = "none"\n'


def blocks(text, language):
    return [body for kind, body in FENCED.findall(text) if kind == language]


def shown_toml(*, scenarios):
    return [(page.name, body) for page in PAGES for body in blocks(page.read_text(), "toml")
            if ("step" in tomllib.loads(body)) == scenarios]


def completed(fragment):
    """A whole spec. Keys that stand outside any table are a sink's."""
    if any(not isinstance(value, dict) and key not in ("assert", "accept")
           for key, value in tomllib.loads(fragment).items() if key != "queries"):
        fragment = WAREHOUSE + fragment
    tables = tomllib.loads(fragment)
    return fragment + ("" if "pipeline" in tables else PIPELINE) + ("" if "sinks" in tables else WAREHOUSE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", FENCED.sub("", page.read_text()), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def walkthrough():
    return blocks(README.read_text().split("## From a pipeline to a fix")[1].split("\n## ")[0], "sh")


class DocsTest(support.Case):
    def shell(self, project, script):
        """Runs a block of the README. A command must exit as its comment says, or else with 0."""
        script = re.sub(r"^(.*?) +# exit (\d).*$", r'code=0; \1 || code=$?; test "$code" = \2', script, flags=re.M)
        done = subprocess.run(["sh", "-ec", f'samesink() {{ "$SAMESINK" "$@"; }}\n{script}'], cwd=project.folder,
                              env={**project.env, "SAMESINK": support.SAMESINK}, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, script + done.stdout + done.stderr)
        return done.stdout

    def example(self, name):
        project = self.project({})
        shutil.copytree(ROOT / "examples" / name, project.folder, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns(".samesink"))
        return project

    def reads_to_the_end(self, spec):
        result = self.project({"samesink.toml": spec + LAST_ENTRY}).samesink("trace")
        return "end-of-the-spec" in result.output, result.output

    def test_the_readme_goes_from_init_to_a_fix(self):
        project = self.project({})
        loader, check, fix = walkthrough()
        self.shell(project, loader)
        self.assertIn("cause: blind append", self.shell(project, check))
        self.assertIn("shop: COMMIT", (project.folder / "report.html").read_text())
        self.assertRegex(self.shell(project, fix), r"pass +scenarios/kill-")

    def test_the_readme_shows_a_finding_as_it_is_printed(self):
        shown = blocks(README.read_text(), "text")[0].splitlines()
        headline, story = shown[0].split(";")[0], " ".join(" ".join(shown[1:-1]).split())
        self.assert_exit(self.example("checkpoint-apart/flawed").check("kill"), 1, " ".join(headline.split()), story)

    def test_every_spec_is_read(self):
        specs = [*shown_toml(scenarios=False),
                 *((file, file.read_text()) for file in ROOT.glob("examples/tools/*/*/samesink.toml"))]
        self.assertGreater(len(specs), 20)
        for page, fragment in specs:
            is_read, output = self.reads_to_the_end(completed(fragment))
            self.assertTrue(is_read, f"{page}:\n{fragment}\n{output}")

    def test_a_mistake_in_any_table_would_be_noticed(self):
        for table in ("[pipeline]", "[source]", "[sinks.out]\ntype = 'files'", "[workspace]", "[check]", "[[assert]]",
                      "[[accept]]"):
            is_read, output = self.reads_to_the_end(completed(f"{table}\nmistake = 1\n"))
            self.assertFalse(is_read, table)
            self.assertIn("mistake", output)

    def test_every_scenario_reaches_its_points(self):
        scenarios = shown_toml(scenarios=True)
        self.assertGreater(len(scenarios), 3)
        for page, scenario in scenarios:
            if tomllib.loads(scenario).get("saved"):
                project = self.project({})
                loader, check, _ = walkthrough()
                self.shell(project, loader + check.splitlines()[0])
                self.assert_finds(project.play(scenario), "duplicate", records=1)
            else:
                result = self.example("checkpoint-apart/flawed").play(scenario)
                self.assertIn(result.code, (0, 1), f"{page}:\n{scenario}\n{result.output}")

    def test_every_fault_and_flag_is_in_the_manual(self):
        project = self.example("blind-append/sound")
        manual = (ROOT / "docs/faults.md").read_text()
        flags = set(re.findall(r"--[a-z-]+", project.samesink("run", "--help").output)) - {"--help"}
        for name in [*flags, *project.check("rerun").report["faults"]]:
            self.assertIn(f"`{name}", manual)

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text())):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), f"{page.name} links to {path}")


if __name__ == "__main__":
    support.main()
