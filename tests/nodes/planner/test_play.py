"""The planner society on the real server."""

import cams
from dca_nodes.evaluation.traces import read_trace
from dca_nodes.evaluation.trials import Job, run_job


def play(tmp_path, level, **options):
    done = run_job(Job(cams.load_society("planner"), level, seed=1, **options))
    assert done.result.completed, done.result
    (tmp_path / "trace.jsonl").write_bytes(done.trace)
    return read_trace(tmp_path / "trace.jsonl")


def test_it_fetches_a_key_and_says_what_for(tmp_path):
    actions = [frame.action for frame in play(tmp_path, 23).frames if frame.action]
    reasons = " ".join(action.why for action in actions if action.layer == "open the way")
    assert "going for the" in reasons
    assert "key, in order to" in reasons


def test_it_fights_its_way_through_a_mixed_level(tmp_path):
    trace = play(tmp_path, 80)
    assert any(thing.kind == "corpse" for frame in trace.frames for thing in frame.objects)
    assert trace.end.health > 50


def test_long_term_memory_makes_a_second_attempt_faster(tmp_path):
    """On levels with wrong turnings and no monsters: memory saves searching, not fighting."""
    levels, memory = (13, 14, 15, 20), str(tmp_path / "memory.sqlite")
    first, second = ([play(tmp_path, level, memory=memory) for level in levels] for _ in range(2))
    control = play(tmp_path, levels[1])
    assert control.end.frames == first[1].end.frames
    assert sum(trace.end.frames for trace in second) < 0.8 * sum(trace.end.frames for trace in first)
