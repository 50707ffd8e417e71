"""docs/limits.md links each number to its constant, and must agree with it."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"\| ±?([\d,]+) ?(\w*)[^|]* \| \[`(\w+)`\]\((\S+)\) \|")
UNITS = {"KiB": 2**10, "MiB": 2**20, "MB": 10**6}


def test_the_page_states_the_constants():
    page, constants = (DOCS / "limits.md").read_text(), {}
    rows = ROW.findall(page)
    assert len(rows) == page.count("](../") > 0
    for number, unit, name, file in rows:
        assignment = re.search(rf"^[\w, ]*\b{name}\b[\w, ]* = .*", (DOCS / file).read_text(), re.MULTILINE)
        assert assignment, f"{file} has no {name}"
        exec(assignment[0], constants)  # far quicker than importing every module
        assert constants[name] == int(number.replace(",", "")) * UNITS.get(unit, 1), name
