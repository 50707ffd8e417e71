import json

import typer.main

import cams
from cams._cli import app
from cams._society.file import to_toml
from tests.cams.support import ROOT, command, next_action, processes_of, society, started, until
from tests.cams.test_steering import EDITABLE


def test_every_help_has_an_example():
    root = typer.main.get_command(app)
    for each in (root, *root.commands.values(), *root.commands["keys"].commands.values()):
        assert "Example: cams " in each.help, each.name


def test_bad_input_exits_with_2_and_other_failures_with_1(call, tmp_path):
    assert "did you mean 'reflex'" in call("run", "reflx", code=2)
    assert "cannot read the society file" in call("check", tmp_path / "absent.toml", code=2)
    assert "is not a key" in call("keys", "trust", "ai", "hello", code=2)
    assert "not a range of ports" in call("host", "127.0.0.1:0", "--ports", "9-1", code=2)
    assert "is not a recording" in call("replay", __file__, "reflex", code=2)
    assert "no society is running" in call("ps", code=1)


def test_a_session_at_the_command_line(call, tmp_path, cams_home):
    file = tmp_path / "mine.toml"
    file.write_text(to_toml(society(world={"period": 0.02}).with_name("mine")))
    assert json.loads(call("check", file, "--json"))["links"][0]["types"] == ["Frame", "Knock", "Terrain"]
    try:
        assert command("run", file, "--detach", "--set", "counter.text=set", cwd=ROOT).returncode == 0
        assert json.loads(call("echo", "counter", "proposal", "-n", 1))["message"]["text"] == "set"
        call("add", "rival", "tests.cams.agents:Counter", "--link", "relay -> rival -> action")
        call("priority", "rival", -5)
        call("deadline", "rival", 0.5, "--tick", 20)
        call("configure", "rival", "text=[bold]", "ballast=3")
        call("pause", "rival")
        call("unlink", "rival", "action")
        status = json.loads(call("ps", "--json"))
        rival = status["nodes"][-1]
        assert {"name", "agent", "host", "pid", "state", "restarts", "priority", "handled", "late"} <= {
            *rival
        }
        assert (rival["state"], rival["priority"], rival["deadline"], status["budget"]) == (
            "paused",
            -5,
            0.5,
            20,
        )
        assert ({*status["ticks"]}, status["attention"]["pid"] > 0, len(status["links"])) == (
            {"total", "missed", "age", "round_trip"},
            True,
            5,
        )
        assert "paused" in call("top", "--for", 0)
        assert 'text = "[bold]"' in call("show")
        assert call("apply", file).splitlines()[:2] == ["removed rival", "changed counter: config"]
        assert call("apply", file) == "nothing differs\n"
        assert "did you mean 'counter'" in call("restart", "conter", code=2)
        assert "unknown host 'mars'" in call("move", "counter", "mars", code=2)
    finally:
        call("stop")
    until(lambda: not processes_of(cams_home))
    assert "counter is now" in call("logs", "attention")


def test_watch_swaps_at_each_save_and_outlasts_a_bad_one(tmp_path):
    file = tmp_path / "edited.py"
    file.write_text(EDITABLE)
    with (
        cams.launch(society(world={"period": 0.02})) as live,
        started("swap", "counter", f"{file}:Counter", "--watch") as watcher,
    ):
        next_action(live, lambda action: action.text == "one count")
        file.write_text("def broken(")
        next(line for line in watcher.stderr if "SyntaxError" in line)
        file.write_text(EDITABLE.replace("one", "two"))
        assert next_action(live, lambda action: action.text == "two count")
