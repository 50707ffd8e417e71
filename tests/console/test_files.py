"""Files that are opened, and curves, without a browser."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import cams
from dca_nodes.console.counting import Count, chart_for
from dca_nodes.console.opening import kind_of, read_replay
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.demos import import_demo
from dca_nodes.messages import Killed, Percept, Player
from tests.console_support import line, request

SAMPLES = Path(__file__).parents[1] / "samples"


def topic(topics, name):
    return json.loads(bytes(topics[name]))


@pytest.mark.parametrize("name", ["demo-v1.dm2", "trace-v1.jsonl", "trace-v2.jsonl"])
def test_a_file_opens_whatever_it_is_called(console, tmp_path, name):
    uploaded = json.loads(request(console.address, "files", (SAMPLES / name).read_bytes())[1])["result"]
    for source in uploaded, console.hub.open(shutil.copy(SAMPLES / name, tmp_path / "PLAY.JSON")):
        with line(console.address, f"source={source}") as page:
            assert page.until("timeline")["frames"] > 1
            assert len(page.topics["curve"]["players"]) == 1


def test_a_trace_that_an_editor_saved_opens_like_the_clean_one(tmp_path):
    clean, saved = SAMPLES / "trace-v2.jsonl", tmp_path / "saved.txt"
    saved.write_text(clean.read_text() + "\n", encoding="utf-8-sig", newline="\r\n")
    assert read_replay(saved, kind_of(saved, saved.name)) == read_replay(clean, "trace")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("demo-v1.dm_71", "a demo of OpenArena"),
        ("export-v1.mcap", "export for Foxglove"),
        ("state-v1.cams", "checkpoint"),
        ("memory-v1.sqlite", "database"),
        ("falcon-v1.safetensors", "saved network"),
        ("duel-v1/scores.json", "a duel's scores"),
        ("results-v1.json", "the console opens"),
        ("society-v1.toml", "the console opens"),
        ("transcript-quake2-v1.jsonl", "the console opens"),
        ("duel-v1", "cannot read"),
    ],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(console, name, words):
    with pytest.raises(BadInput, match=words):
        console.hub.open(SAMPLES / name)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"IBSP&\0\0\0", "--maps"),
        (b"MVD2....", "multi-view"),
        (gzip.compress(b"{}"), "unpack"),
    ],
    ids=["empty", "map", "multi-view", "gzip"],
)
def test_an_upload_that_is_no_demo_gets_advice_that_fits(console, content, words):
    error = json.loads(request(console.address, "files?name=x.dm2", content)[1])["error"]
    assert error.startswith("x.dm2 ") and words in error


def test_recordings_of_earlier_releases_are_read_and_hold_no_changes():
    for path in SAMPLES.glob("recording-v[12].mcap"):
        assert kind_of(path, path.name) == "recording"
        assert list(cams.Recording(path).changes()) == []


def test_a_peoples_duel_has_the_same_curve_as_a_demo_and_imported(public_data, tmp_path):
    (trace,) = import_demo(demo := public_data / "quake2/demos/testduel.dm2")
    (imported := tmp_path / "duel.jsonl").write_bytes(trace.encode())
    replays = read_replay(demo, "demo"), read_replay(imported, "trace")
    first, second = (topic(it.fixed, "curve")["players"][0] for it in replays)
    assert first == second and (sum(first["kills"]), sum(first["deaths"])) == (4, 2)
    assert "--maps" in topic(replays[0].frames[0], "place")["problem"]


def test_a_count_that_begins_late_says_from_when_and_shares_an_axis_only_with_its_own_server():
    counts = {name: Count(name, name) for name in ("early", "late", "elsewhere")}
    for name, ticks, server in ("early", 600, "a"), ("late", 0, "a"), ("elsewhere", 0, "b"):
        counts[name].ticks, counts[name].server = ticks, server
    for time in range(20):
        for count in counts.values():
            messages = [Percept("map", 1, time, Player((0, 0, 0))), *[Killed(time)] * (time == 5)]
            count.take(cams.Seen("percept", time, it) for it in messages)
    early, late = chart_for(counts["late"], counts).players
    assert (early.name, early.start, early.is_partial, late.is_partial) == ("early", 60, True, False)
    assert late.start >= 60 and early.kills.index(1) == 4 <= late.kills.index(1)
