"""`dca train`, called in this process so that torch is imported once."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import cams
from dca_nodes.cli import app
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Job, run_job
from dca_nodes.learning.bpnn import Examples, PaperNetwork, RingNetwork
from dca_nodes.nodes.bpnn.senses import SHAPE
from dca_nodes.training.accuracy import accuracies
from dca_nodes.training.expert import Expert
from dca_nodes.training.folder import RunFolder
from dca_nodes.training.lessons import ExampleLog, read_lesson
from dca_nodes.training.recorded import find_map, ring_examples

SAMPLES = Path(__file__).parents[1] / "samples"
TRACE = SAMPLES / "trace-v1.jsonl"


def train(*arguments):
    done = CliRunner().invoke(app, ["train", *map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(("network", "options"), [("bpnn", ()), ("bpnn-paper", ("--momentum", 0.5))])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, network, options):
    def interrupted(self, *arguments, record=RunFolder.record):
        record(self, *arguments)
        raise KeyboardInterrupt

    command = network, TRACE, "--epochs", 3, *options, "--out"
    whole = train(*command, tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "record", interrupted)
        stopped = CliRunner().invoke(app, ["train", *map(str, command), str(tmp_path / "cut")])
    assert "To resume" in stopped.stderr
    assert not (tmp_path / "cut" / "report.json").exists()

    resumed = train(*command, tmp_path / "cut")
    assert resumed["history"] == whole["history"] and len(whole["history"]) == 3
    assert Path(resumed["model"]).read_bytes() == Path(whole["model"]).read_bytes()
    assert (tmp_path / "cut" / "loss.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(BadInput, match="differs from this one in: seed"):
        train(*command, tmp_path / "cut", "--seed", 1)


def test_the_run_that_made_the_stored_report_still_writes_it(tmp_path):
    def rounded(path):
        return json.loads(path.read_text(), parse_float=lambda number: round(float(number), 4))

    train("bpnn-paper", TRACE, "--epochs", 1, "--out", tmp_path)
    stored = rounded(SAMPLES / "training-report-v1.json")
    assert rounded(tmp_path / "report.json") == stored | {"model": str(tmp_path / "model.safetensors")}


def test_a_sweep_reports_every_network_and_never_trains_on_what_is_held_out(tmp_path):
    for name in ("a.jsonl", "B.JSONL", "test.jsonl"):
        shutil.copy(TRACE, tmp_path / name)
    options = "--hidden", "2-3", "--repeats", 2, "--epochs", 1, "--out", tmp_path / "out"
    report = train("bpnn-paper", tmp_path, "--held-out", tmp_path / "test.jsonl", *options)
    assert report["examples"] == 2 * report["held_out_examples"] > 0
    assert [it["hidden"] for it in report["networks"]] == [2, 2, 3, 3]
    assert PaperNetwork.load(tmp_path / "out" / "hidden-03.safetensors").to_hidden.shape == (29, 3)


def test_dagger_gathers_lessons_on_the_real_server_and_can_be_given_more_rounds(tmp_path):
    command = "bpnn", "--levels", "4-5", "--limit", 3, "--epochs", 2, "--jobs", 1, "--out", tmp_path
    train(*command, "--dagger", 1)
    first = {path: path.stat().st_mtime_ns for path in (tmp_path / "lessons").iterdir()}
    history = train(*command, "--dagger", 2)["history"]
    assert [epoch["round"] for epoch in history] == [0, 0, 1, 1]
    assert history[-1]["examples"] > history[0]["examples"] > 10
    assert len(first) == 2 and first == {path: path.stat().st_mtime_ns for path in first}


def test_a_trace_gives_the_examples_that_were_sensed_in_play(tmp_path):
    society = cams.load_society("planner").without("reflex").with_agent("planner", Expert)
    done = run_job(Job(society.configure("planner", lesson=str(tmp_path / "lesson"), glances=False), 5))
    assert done.result.completed
    (tmp_path / "trace").write_bytes(done.trace)
    trace = read_trace(tmp_path / "trace")
    again = ring_examples(trace, find_map(trace.header, []))
    for from_trace, from_play in zip(again, read_lesson(tmp_path / "lesson"), strict=True):
        np.testing.assert_allclose(from_trace, from_play, atol=1e-3)


def test_the_baselines_are_the_commonest_action_and_the_last_one():
    def lesson(*directions):
        inputs = (np.zeros((len(directions), *it.shape[1:]), it.dtype) for it in ExampleLog().lesson())
        return Examples(*inputs)._replace(direction=np.array(directions, np.float32))

    scores = accuracies(RingNetwork.untrained(SHAPE, 0), [lesson(3, 3, 5)], [lesson(5, 5, 5), lesson(5, 3)])
    assert scores["majority"]["whole action"] == pytest.approx(1 / 5)
    assert scores["repeat last"]["whole action"] == pytest.approx(2 / 5)
    assert scores["majority"]["rise"] == 1


def test_a_run_of_version_1_opens(tmp_path):
    shutil.copy(SAMPLES / "bpnn-checkpoint-v1.safetensors", tmp_path / "checkpoint.safetensors")
    report = train("bpnn-paper", TRACE, "--epochs", 2, "--out", tmp_path)
    assert report["history"][1]["error"] < report["history"][0]["error"]
    assert len(read_lesson(SAMPLES / "bpnn-lesson-v1.safetensors").own) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("bpnn",), "nothing to learn from"),
        (("bpnn", "missing.jsonl"), "cannot read the trace"),
        (("bpnn", "."), "holds no traces"),
        (("bpnn", "duel.dm2"), "dca import"),
        (("bpnn", TRACE, "--held-out", TRACE), "too little play"),
        (("bpnn-paper", TRACE, "--hidden", "30-1"), "from 1 to 100"),
        (("bpnn-paper", TRACE, "--rate", "nan"), "--rate cannot be nan"),
        (("bpnn-paper", TRACE, "--out", TRACE), "cannot write to"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=message):
        train(*arguments)


def test_a_trace_with_an_impossible_number_is_refused(tmp_path):
    lines = [json.loads(line) for line in TRACE.read_text().splitlines()]
    next(line for line in lines if line["type"] == "frame")["action"]["move"] = {"yaw": 1e300}
    (tmp_path / "far.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(BadInput, match="impossible number"):
        train("bpnn", tmp_path / "far.jsonl", "--out", tmp_path / "out")


def test_without_torch_the_command_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Failure, match=r"-m pip install 'cams-dca\[train\]'"):
        train("bpnn", TRACE)
