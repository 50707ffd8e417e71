import subprocess
import sys
from importlib.metadata import version

import pytest

import cams
from cams.commands import parse_settings, printable

PROGRAM = """
import sys, typer
from cams.commands import run
run(typer.Typer(), "mine", "msgspec")
print({"cams._cli", "zmq", "rich"} & set(sys.modules))
"""


def test_a_program_of_ones_own_prints_its_version_and_loads_nothing_slow():
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, "--version"], text=True)
    assert output.splitlines() == [f"mine {version('msgspec')}", "set()"]


def test_a_setting_is_toml_or_else_text():
    assert parse_settings(["a=[1, 2]", "b=True", "c=x=y"]) == {"a": [1, 2], "b": True, "c": "x=y"}
    with pytest.raises(cams.SocietyError, match="write KEY=VALUE"):
        parse_settings(["a"])


def test_control_characters_are_not_printed():
    assert printable("\x1b[2Jé") == "\N{REPLACEMENT CHARACTER}[2Jé"
