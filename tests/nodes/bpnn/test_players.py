from pathlib import Path

import numpy as np
import psutil
import pytest

import cams
from dca_nodes.evaluation.trials import Job, run_job
from dca_nodes.learning.bpnn import PaperNetwork, RingNetwork
from dca_nodes.messages import Kind, Situation
from dca_nodes.nodes.bpnn import NeuralPlayer, PaperPlayer
from dca_nodes.nodes.bpnn.bits import ACTIONS, INPUTS
from dca_nodes.nodes.bpnn.player import SHIPPED
from dca_nodes.nodes.bpnn.senses import SHAPE
from tests.dca_support import read_until, run, run_json, started, wait_for
from tests.situations import percept, thing

SAMPLES = Path(__file__).parents[2] / "samples"
STROLL = [Situation(percept(it / 10, (30.0 * it, 0.0, 24.0), [thing(Kind.GOAL, 400, 90)])) for it in range(6)]


def agent(kind, model=""):
    player = kind.create(kind.Config(model=str(model)))
    player.start()
    return player


def paper_player(tmp_path, strengths):
    """Its hidden unit always gives a half."""
    to_output = np.array([[2 * strengths.get(name, -5) for name in ACTIONS]], np.float32)
    PaperNetwork(np.zeros((INPUTS, 1), np.float32), to_output).save(tmp_path / "model")
    return agent(PaperPlayer, tmp_path / "model")


def test_the_paper_player_does_all_that_is_over_the_threshold(tmp_path):
    proposal = paper_player(tmp_path, {"forward": 2.3, "fire": 4, "jump": 2.1}).decide(STROLL[0])
    assert (proposal.layer, proposal.why) == ("network", "forward, fire")
    assert (proposal.move.speed, proposal.move.rise, proposal.trigger) == (1, 0, True)


def test_with_no_output_over_the_threshold_it_acts_at_random(tmp_path):
    player = paper_player(tmp_path, {"forward": 2.1})
    proposals = [player.decide(Situation(percept(time))) for time in range(200)]
    assert {(it.layer, it.why) for it in proposals} == {("random", name) for name in ACTIONS}


@pytest.mark.parametrize("name", ["bpnn", "bpnn-paper"])
def test_a_shipped_player_is_small_keeps_the_contract_and_has_no_planner(name):
    assert (SHIPPED / f"{name}.safetensors").stat().st_size < 1_000_000
    cams.check_agent(name, STROLL)
    assert list(cams.load_society(name).nodes) == ["body", "percept", "memory", "bpnn", "action", "effector"]


@pytest.mark.parametrize(("kind", "sample"), [(NeuralPlayer, "bpnn"), (PaperPlayer, "bpnn-paper")])
def test_a_model_that_cannot_play_stops_the_society_with_a_plain_message(kind, sample, tmp_path):
    with pytest.raises(cams.Fatal, match="other inputs or outputs"):
        agent(kind, SAMPLES / f"{sample}-v1.safetensors")
    (tmp_path / "short").write_bytes((SHIPPED / f"{sample}.safetensors").read_bytes()[:-9])
    with pytest.raises(cams.Fatal, match=r"short is not a .* model, or is damaged"):
        agent(kind, tmp_path / "short")


def test_a_model_of_the_first_release_still_plays():
    player = agent(NeuralPlayer, SAMPLES / "bpnn-player-v1.safetensors")
    assert player.decide(Situation(percept())).layer == "network"


def test_the_shipped_weights_duck_and_jump_where_untrained_ones_get_nowhere(tmp_path):
    def finished(society):
        results = [run_job(Job(society, level, seed=77, time_limit=20)).result for level in (26, 31)]
        assert not any(result.error for result in results), results
        return [result.completed for result in results]

    society = cams.load_society("bpnn")
    RingNetwork.untrained(SHAPE, 0).save(tmp_path / "control")
    assert finished(society) == [True, True]
    assert finished(society.configure("bpnn", model=str(tmp_path / "control"))) == [False, False]


def test_it_is_swapped_in_for_the_reflex_node_live_and_never_loads_torch():
    def reflex_node():
        return next(node for node in run_json("cams", "ps")["nodes"] if node["name"] == "reflex")

    with started("dca", "play", "reflex", "--level", 61) as play:
        read_until(play, "reflex / ")
        run("cams", "swap", "reflex", "bpnn")
        node = wait_for(lambda: (it := reflex_node())["handled"] and it, "the network to act")
        libraries = " ".join(it.path for it in psutil.Process(node["pid"]).memory_maps())
        assert node["agent"] == "bpnn"
        assert "safetensors" in libraries and "libtorch" not in libraries
        read_until(play, "reflex / network")
        run("cams", "stop")


def test_a_player_that_mills_about_is_drawn_one_way_for_a_while():
    player = NeuralPlayer.create(NeuralPlayer.Config(restlessness=100))
    player.start()
    proposals = [player.decide(Situation(percept(frame / 10))) for frame in range(30)]
    assert [bool(it.why) for it in proposals] == [False] * 16 + [True] * 14
    assert abs(np.exp(1j * np.radians([it.move.yaw for it in proposals[16:]])).mean()) > 0.95
