"""Every node's generator, and `prepare` with the node's settings."""

import os
import signal
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import cams
from tests.cams.agents import Counter, Frame, Proposal
from tests.cams.support import is_whole, next_action, node, society, until


class Drawer(Counter):
    def __init__(self):
        self.first = self.random.random()

    def save(self):
        return self.first

    def restore(self, state, version):
        pass


class Settled(Drawer):
    class Config(cams.Config):
        seed: int = 0

    def save(self):
        return self.config.seed


@cache
def model(path):
    with Path(path).with_name("loads").open("a") as loads:
        loads.write(Path(path).name + "\n")
    return Path(path).read_text()


class Loader(Counter):
    class Config(cams.Config):
        path: str

    @classmethod
    def prepare(cls, config):
        model(config.path)

    def start(self):
        assert model.cache_info().currsize, "prepare has not run"

    def decide(self, frame: Frame) -> Proposal:
        return Proposal(frame.number, model(self.config.path))

    def save(self):
        return {"knocks": self.knocks}


def draws(built):
    with cams.Runner(built) as live:
        return [live.state(name).state for name in "ab"]


def test_a_node_s_draws_depend_on_the_seed_and_its_name_and_begin_anew_after_a_restart():
    built = cams.Society.of({"a": Drawer, "b": Drawer})
    expected = draws(built.with_seed(7))
    assert expected == draws(built.with_seed(np.int64(7)))
    assert len({*expected, *draws(built), *draws(built.with_seed(8))}) == 6
    with cams.launch(built.with_seed(7)) as live:
        client = live.client
        assert [client.state(name).state for name in "ab"] == expected
        client.apply(built)
        assert client.society().seed == 7
        client.restart("a")
        assert client.state("a").state not in expected


def test_the_seed_of_a_file_is_shown_again_and_the_command_line_overrides_it(tmp_path, call):
    from cams._society.file import to_toml

    file = tmp_path / "seeded.toml"
    built = cams.Society.of({"a": Drawer, "b": node(Settled, seed=100)}, seed=3)
    file.write_text(to_toml(built.with_node("a", keep=True).with_node("b", keep=True)))
    assert cams.load_society(file).seed == 3
    call("run", file, "--seed", 5, "--for", 0)
    assert cams.saved_state("society", "a").state == Drawer.create(name="a", seed=5).first
    assert cams.saved_state("society", "b").state == 105


@pytest.mark.parametrize("seed", [-1, 2**63, 1.5, "7", None])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(cams.SocietyError, match=r"seed: .* will not do"):
        cams.Society.of({"a": Drawer}).with_seed(seed)


def test_an_agent_may_have_a_random_of_its_own_and_a_prepare_with_another_parameter():
    prepared = []

    class Own(Counter):
        knocks, terrain = (), ""

        @classmethod
        def prepare(cls, quickly=True):
            prepared.append(quickly)

        def __init__(self):
            self.random = "mine"

    with cams.Runner(cams.Society.of({"own": Own})) as live:
        assert (live.agent("own").random, prepared) == ("mine", [True])
    Own.prepare = classmethod(lambda cls, config="small": prepared.append(config))
    cams.check_agent(Own)
    assert prepared[-1] == "small"
    Own.prepare = lambda self: None
    with pytest.raises(cams.SocietyError, match="make it a @classmethod"):
        cams.check_agent(Own)


def test_an_agent_that_overrides_create_is_seeded_too():
    class Made(Drawer):
        @classmethod
        def create(cls, config=None, *, name="agent", folder=None):
            agent = super().create(config, name=name, folder=folder)
            agent.status = "made"
            return agent

    with cams.Runner(cams.Society.of({"a": Made}, seed=3)) as live:
        assert (live.agent("a").status, live.agent("a").first) == (
            "made",
            Drawer.create(name="a", seed=3).first,
        )


def test_a_lone_instance_has_a_time_and_no_sender_and_says_what_needs_a_society():
    lone = Drawer.create()
    assert (lone.sender(), lone.tick) == ("", None)
    assert 0 < lone.sent_at() <= lone.now()
    with pytest.raises(AttributeError, match="`emit` needs a running society"):
        lone.emit(Frame(1))


def test_what_prepare_loads_is_loaded_once_for_each_setting_and_not_at_a_restart(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).write_text(name)
    built = society(loader=node(Loader, path=str(tmp_path / "one")))
    with cams.launch(built) as live:
        os.kill(live.client.ps().node("loader").pid, signal.SIGKILL)
        until(lambda: live.client.ps().node("loader").restarts and is_whole(live.client))
        live.client.configure("loader", path=str(tmp_path / "two"))
        next_action(live, lambda action: action.text == "two")
    assert (tmp_path / "loads").read_text().split() == ["one", "two"]
    with cams.Runner(built):
        assert (tmp_path / "loads").read_text().split() == ["one", "two", "one"]
