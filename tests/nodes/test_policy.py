import os
import signal
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from msgspec.structs import replace

import cams
from dca_nodes.envs import Actions, Observations
from dca_nodes.games.api import Hosting
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.messages import Action, Intent, Proposal, Situation
from tests.dca_support import run, wait_for
from tests.situations import percept

COUNTS = Actions().counts
TURN = sum(COUNTS[:3])


def save_model(path, bias, inputs=(("vector", "float32", [128]),)):
    """An ONNX model that gives `bias`, as logits or as an action, whatever it is shown."""
    from onnx import helper, numpy_helper, save

    def described(name, dtype, shape):
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)

    bias = np.asarray([bias])
    graph = helper.make_graph(
        [helper.make_node("Identity", ["bias"], ["out"])],
        "policy",
        [described(name, dtype, ["batch", *shape]) for name, dtype, shape in inputs],
        [described("out", bias.dtype, bias.shape)],
        [numpy_helper.from_array(bias, "bias")],
    )
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return str(path)


def turning(choice):
    return [0, 0, 0, choice, 0, 0, 0]


def decisions(frames=1, seed=0, now=None, **config):
    society = cams.Society.of({"policy": cams.Node("policy", config=config)}).with_seed(seed)
    with cams.Runner(society) as live:
        tap = live.tap({"policy": [Proposal, Intent]})
        for _ in range(frames):
            live.inject("policy", Situation(now or percept()))
        return [seen.message for seen in tap.receive()]


def test_a_model_may_give_an_action_an_intent_or_logits(tmp_path):
    [keys] = decisions(model=save_model(tmp_path / "Keys.ONNX", [1, 0, 0, 7, 3, 1, 3]))
    assert (keys.move.yaw, keys.look.yaw, keys.look.pitch, keys.trigger, keys.weapon) == (45, 45, 10, True, 2)
    [intent] = decisions(model=save_model(tmp_path / "intent.onnx", 1), actions="intents")
    assert intent.kind == "fight"

    logits = np.full(sum(COUNTS), -20.0, np.float32)
    logits[TURN + 1 : TURN + 3] = np.log([0.75, 0.25])
    model = save_model(tmp_path / "logits.onnx", logits)
    drawn, again, other = (decisions(400, seed, model=model) for seed in (1, 1, 2))
    turns = Counter(it.look.yaw for it in drawn)
    assert set(turns) == {2, -2} and 270 < turns[2] < 330
    assert drawn == again != other
    assert {it.look.yaw for it in decisions(50, model=model, temperature=0)} == {2}


def test_a_choice_is_held_for_the_frames_that_are_skipped(tmp_path):
    code = "turns = iter([1, 2, 1])\nact = lambda _: [0, 0, 0, next(turns), 0, 0, 0]"
    (tmp_path / "mine.py").write_text("\ufeff" + code, newline="\r\n")
    made = decisions(6, model=str(tmp_path / "mine.py"), function="act", frame_skip=2)
    assert [it.look.yaw for it in made] == [2, 2, -2, -2, 2, 2]


def test_two_nodes_of_one_file_share_no_state(tmp_path):
    (tmp_path / "mine.py").write_text("turns = iter([1, 2])\nact = lambda _: [0, 0, 0, next(turns), 0, 0, 0]")
    node = cams.Node("policy", config={"model": str(tmp_path / "mine.py"), "function": "act"})
    with cams.Runner(cams.Society.of({"one": node, "other": node})) as live:
        tap = live.tap({"one": [Proposal], "other": [Proposal]})
        for name in "one", "other":
            live.inject(name, Situation(percept()))
        assert [seen.message.look.yaw for seen in tap.receive()] == [2, 2]


def test_one_that_gets_no_terrain_for_its_images_says_so_and_then_stops(caplog):
    config = {"function": "builtins:len", "observation": "depth"}
    assert not decisions(2, now=replace(percept(), time=4.0), **config)
    assert caplog.text.count("body -> surveyor -> policy") == 1
    with pytest.raises(cams.CamsError, match="needs terrain"):
        decisions(now=replace(percept(), time=31.0), **config)


def test_the_dead_ask_to_respawn(tmp_path):
    [wish] = decisions(now=percept(health=0), model=save_model(tmp_path / "it.onnx", turning(0)))
    assert wish.trigger


SHOWN = []


def spy(observation):
    SHOWN.append(observation)
    return [1, 0, 0, 3, 0, 0, 0]


def test_in_a_society_it_is_shown_what_the_environment_showed(monkeypatch):
    monkeypatch.setattr("dca_nodes.envs.tested_policy", spy, raising=False)
    names = ["vector", "depth", "labels"]
    config = {"function": "dca_nodes.envs:tested_policy", "observation": names}
    society = cams.load_society("planner").with_agent("planner", "policy").configure("planner", **config)
    with gym.make("dca_nodes.envs:Deathmatch-v0", opponents=[], observation=names) as env:
        expected = [env.reset(seed=0)[0]] + [env.step(spy(None))[0] for _ in range(20)]
    SHOWN.clear()
    random = np.random.default_rng(0)
    game, (_, seed) = find_game(), (random.integers(1), int(random.integers(2**31)))
    with game.host(game.read_map("courtyard"), Hosting(True, seed=seed)) as session, Match(session) as match:
        match.seat(society)
        match.join()
        match.play(lambda: len(SHOWN) >= len(expected))
    np.testing.assert_equal(SHOWN, expected)
    assert Observations(names).space.contains(SHOWN[-1])


def test_checkpoints_are_swapped_in_mid_game_and_a_restart_reads_no_file(tmp_path):
    first, second = (save_model(tmp_path / f"{it}.onnx", [0, 0, 0, 0, 0, 0, it]) for it in (1, 2))
    (tmp_path / "cut.onnx").write_bytes((tmp_path / "1.onnx").read_bytes()[:40])
    society = cams.load_society("reflex").with_agent("reflex", "policy").configure("reflex", model=first)
    with cams.launch(society) as live:

        def plays(slot):
            tap = live.tap({"action": [Action]}, lossless=False)
            wait_for(lambda: any(it.message.weapon == slot for it in tap.receive(1)), f"slot {slot}")
            tap.close()

        plays(0)
        refusal = run("cams", "configure", "reflex", f"model={tmp_path / 'cut.onnx'}", status=1).stderr
        assert "not a whole ONNX model" in " ".join(refusal.split())
        plays(0)
        run("cams", "configure", "reflex", f"model={second}")
        plays(1)
        save_model(second, [0, 0, 0, 0, 0, 0, 3])
        run("cams", "swap", "reflex")
        plays(2)
        (tmp_path / "2.onnx").write_bytes(b"half written")
        os.kill(live.client.ps().node("reflex").pid, signal.SIGKILL)
        wait_for(lambda: live.client.ps().node("reflex").restarts, "a restart")
        plays(2)


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ({}, "needs a model"),
        ({"model": "gone.onnx"}, "there is no model"),
        ({"model": "model.zip"}, "no pickle is loaded"),
        ({"model": "empty.onnx"}, "not a whole ONNX model"),
        ({"model": "good.onnx", "observation": "depth"}, "set `observation` and `size`"),
        ({"model": "good.onnx", "actions": "intents"}, "set `actions`"),
        ({"model": "good.onnx", "observation": "smell"}, "is no observation"),
        ({"model": "nan.onnx"}, "not numbers"),
        ({"model": "wild.onnx"}, "is not an action"),
        ({"model": "mine.py", "function": "other"}, "has no function 'other'"),
        ({"function": "nowhere:act"}, "cannot load nowhere:act"),
    ],
)
def test_a_model_that_does_not_fit_is_named(tmp_path, monkeypatch, config, complaint):
    monkeypatch.chdir(tmp_path)
    for name in ("model.zip", "empty.onnx", "mine.py"):
        (tmp_path / name).touch()
    save_model("good.onnx", turning(0)), save_model("wild.onnx", turning(99))
    save_model("nan.onnx", np.full(sum(COUNTS), np.nan, np.float32))
    with pytest.raises(cams.CamsError, match=complaint):
        decisions(**config)
