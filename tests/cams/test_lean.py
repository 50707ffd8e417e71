"""The lean install's own pyproject.toml stays true to the runtime, and to that of the whole."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.cams.support import ROOT

WHOLE, LEAN = (tomllib.loads((ROOT / it / "pyproject.toml").read_text())["project"] for it in (".", "lean"))


def imported_by_the_runtime():
    for file in (ROOT / "cams").rglob("*.py"):
        for statement in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(statement, ast.Import):
                yield from (each.name.partition(".")[0] for each in statement.names)
            elif isinstance(statement, ast.ImportFrom):
                yield statement.module.partition(".")[0]


def test_it_requires_just_what_the_runtime_imports_at_the_versions_of_the_whole():
    required, providers = (
        LEAN["dependencies"] + LEAN["optional-dependencies"]["arrays"],
        packages_distributions(),
    )
    modules = set(imported_by_the_runtime()) - sys.stdlib_module_names - {"cams"}
    needed = {providers[each][0].lower().replace("_", "-") for each in modules}
    assert {re.match(r"[\w-]+", each)[0] for each in required} == needed
    assert set(required) <= set(WHOLE["dependencies"])


def test_it_is_the_same_project_from_the_same_source():
    assert (LEAN["name"], LEAN["version"]) == (WHOLE["name"], WHOLE["version"] + "+lean")
    assert LEAN["requires-python"] == WHOLE["requires-python"]
    assert LEAN["scripts"] == {"cams": WHOLE["scripts"]["cams"]}
    assert (ROOT / "lean/cams").samefile(ROOT / "cams")
