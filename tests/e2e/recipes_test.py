"""The recipes that docs/recipes.md calls tested pass as they are shown."""

import os
import re
import unittest

from docs_test import FENCED, ROOT
from support import Case, main

TOOLS = os.environ.get("SAMESINK_TOOLENV", "")
ORDERS = "order_id,day,cents\no-1,2024-03-01,1250\no-2,2024-03-01,400\no-3,2024-03-02,75\n"


def tested_recipes():
    section = (ROOT / "docs/recipes.md").read_text().split("\n## Tested\n")[1].split("\n## ")[0]
    return dict(recipe.split("\n", 1) for recipe in section.split("\n### ")[1:])


class Recipes(Case):
    def assert_recipe_passes(self, title, path=os.environ["PATH"]):
        """A recipe is a spec, and then each script that the spec names."""
        spec, *scripts = [body for _, body in FENCED.findall(tested_recipes()[title])]
        names = re.findall(r"\w+\.(?:sh|sql|py)\b", spec)
        project = self.project({"samesink.toml": spec, "orders.csv": ORDERS, **dict(zip(names, scripts, strict=True))})
        project.env["PATH"] = path
        result = project.check("", "--quick")
        self.assert_exit(result, 0)
        self.assertGreater(result.report["faults"]["kill"]["trials"], 0, result.output)

    def test_every_recipe_that_is_called_tested_has_a_test_here(self):
        self.assertEqual(list(tested_recipes()), ["A shell script", "psql", "DuckDB", "delta-rs"])

    def test_a_shell_script(self):
        self.assert_recipe_passes("A shell script")

    def test_psql(self):
        self.assert_recipe_passes("psql")

    @unittest.skipUnless(TOOLS, "SAMESINK_TOOLENV is not set")
    def test_duckdb(self):
        self.assert_recipe_passes("DuckDB", f"{TOOLS}/bin:{os.environ['PATH']}")

    @unittest.skipUnless(TOOLS, "SAMESINK_TOOLENV is not set")
    def test_delta_rs(self):
        self.assert_recipe_passes("delta-rs", f"{TOOLS}/bin:{os.environ['PATH']}")


if __name__ == "__main__":
    main()
