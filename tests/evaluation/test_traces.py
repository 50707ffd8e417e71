from pathlib import Path

import pytest

from dca_nodes.errors import BadInput
from dca_nodes.evaluation.report.attempts import read_attempt
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.games.touches import find_touches
from dca_nodes.games.traces import Author, Frame, Object, Touch
from dca_nodes.messages import Hit, Kind, Player
from tests.puppet import room

SAMPLE = Path(__file__).parents[1] / "samples" / "trace-v1.jsonl"


def test_the_sample_of_version_1_opens_and_is_written_back_the_same(tmp_path):
    trace = read_trace(SAMPLE)
    assert trace.header.player == Author("society", "reflex")
    assert (trace.end.verdict, trace.end.frames + 1) == ("found", len(trace.frames))
    assert [touch.feature for touch in trace.touches] == ["start-1", "cd-1"]
    (tmp_path / "again").write_bytes(trace.encode())
    assert read_trace(tmp_path / "again") == trace


def test_a_trace_states_its_rate_and_opens_without_its_game():
    assert read_trace(SAMPLE).header.rate == 10
    assert b'"rate":10.0' in read_trace(SAMPLE).encode()
    attempt = read_attempt(SAMPLE.with_name("trace-v2.jsonl"))
    assert (attempt.header.game, attempt.header.rate, attempt.verdict) == ("rink", 20, "found")
    assert (
        attempt.seconds == pytest.approx(attempt.motion.seconds) == read_trace(attempt.source).frames[-1].time
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "trace"
    path.write_text(SAMPLE.read_text() + "\n", encoding=encoding, newline="\r\n")
    assert read_trace(path) == read_trace(SAMPLE)


def test_a_verdict_in_capitals_reads_the_same(tmp_path):
    (tmp_path / "trace").write_text(SAMPLE.read_text().replace('"found"', '"Found"'))
    assert read_trace(tmp_path / "trace") == read_trace(SAMPLE)


def test_a_demo_is_named_for_what_it_is():
    with pytest.raises(BadInput, match="dca import"):
        read_trace(SAMPLE.with_name("demo-v1.dm2"))


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:-20], r"line \d+"),
        (lambda text: text.replace('"version":1', '"version":3'), "version 3"),
        (lambda text: text.replace('"version":1', '"rate":0,"version":1'), "line 1.*rate"),
        (lambda text: text.partition("\n")[2], "line 1"),
        (lambda text: text * 2, "one trace"),
        (lambda text: "[" * 100_000, "line 1"),
    ],
)
def test_damage_is_named(tmp_path, damage, complaint):
    (tmp_path / "trace").write_text(damage(SAMPLE.read_text()))
    with pytest.raises(BadInput, match=complaint):
        read_trace(tmp_path / "trace")


def test_touches_follow_the_path_through_a_teleporter_and_a_fight():
    level = room()
    level.item("health", (200, 0, 0))
    level.teleporter((400, 0, 0), (800, 100, 0))
    level.monster("guard", (900, -200, 0))
    guard = Object(5, Kind.MONSTER, "soldier", (900, -200, 28))
    path = [(0, 0), (200, 0), (280, 0), (200, 0), (0, 0), (360, 0), (800, 100), (800, 130)]
    frames = [Frame(time, Player((x, y, 24)), (guard,)) for time, (x, y) in enumerate(path)]
    hits = [Hit(7, 0, 7, victim=5), Hit(8, 0, 8, victim=5), Hit(9, 0, 9)]
    assert find_touches(level.features, frames, hits) == [
        Touch(0, "start-1"),
        Touch(1, "health-1"),
        Touch(4, "start-1"),
        Touch(5, "teleporter-1"),
        Touch(7, "guard-1"),
    ]
