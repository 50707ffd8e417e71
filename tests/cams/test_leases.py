"""Nodes with a lease, and the count of changes from outside."""

import os
import signal

import pytest
from msgspec.structs import replace

import cams
from cams._attention.leases import Leases
from cams._attention.reconcile import reconcile
from cams._society.file import to_toml
from cams._wire.control import Fault, Report
from tests.cams import agents
from tests.cams.support import node, society, until
from tests.cams.test_reconcile import SPREAD, Model


def with_pilot(base, **keys):
    pilot = replace(node(agents.Counter), **({"lease": 5.0, "relieves": ("counter",)} | keys))
    return replace(base, nodes=base.nodes | {"pilot": pilot}).linked(["relay -> pilot -> action"])


@pytest.fixture
def model():
    model = Model()
    assert model.apply(with_pilot(SPREAD, host="ai")) is None
    return model


def paused(model):
    return {name for name, each in model.desired.placements.items() if model.plans[each.id].paused}


def run_out(model):
    """As attention does, which works the ages out anew for each step."""
    model.observed.lease_ages = {"pilot": 5.1}
    model.desired = reconcile(model.desired, model.observed, {})
    model.observed.lease_ages = {}
    model.settle()


def test_a_lease_that_runs_out_undoes_only_what_came_with_it(model):
    model.observed.lease_ages = {"pilot": 4.9}
    model.apply(model.desired.society.edited("counter", priority=7), swaps=["counter"])
    assert paused(model) == {"counter"}
    run_out(model)
    assert (model.desired.society, paused(model)) == (SPREAD.edited("counter", priority=7), set())
    assert model.desired.lapsed == {"pilot": "its lease was not renewed for 5 s"}
    assert model.apply(with_pilot(SPREAD)) is None and not model.desired.lapsed


def test_a_users_pause_outlasts_a_lease_and_a_users_resume_does_not_wait_for_it(model):
    leased = model.desired.society
    model.apply(leased.paused(["counter"], False))
    assert paused(model) == set()
    model.apply(leased.paused(["counter"], True))
    run_out(model)
    assert paused(model) == {"counter"}


@pytest.mark.parametrize("swapped", ["relay", "pilot"])
def test_a_change_that_is_stuck_neither_delays_the_end_of_a_lease_nor_undoes_it(model, swapped):
    model.stuck[f"run/{swapped}/1"] = Report("starting")
    assert model.apply(model.desired.society, swaps=[swapped]) == "pending"
    run_out(model)
    assert paused(model) == set()
    model.stuck.clear()
    model.settle()
    assert (model.desired.society, model.desired.results["change"]) == (SPREAD, None)


def test_a_node_that_has_failed_for_good_loses_its_lease(model):
    model.stuck["run/pilot/0"] = Report("failed", fault=Fault("broken"))
    model.settle()
    run_out(model)
    assert (model.desired.lapsed, paused(model)) == ({"pilot": "it failed for good"}, set())


@pytest.mark.parametrize(
    ("fallback", "expected"),
    [((), ({"pilot": "its host ai was lost"}, set())), (("game",), ({}, {"counter"}))],
)
def test_a_node_whose_host_is_lost_loses_its_lease_unless_it_can_fall_back(fallback, expected):
    model = Model()
    model.apply(with_pilot(SPREAD, host="ai", fallback=fallback))
    model.observed.hosts["ai"].silence, model.observed.hosts["ai"].connected = 100, False
    for _ in range(5):
        model.observed.lease_ages = Leases().ages(model.desired, 0)
        model.desired = reconcile(model.desired, model.observed, {})
    model.settle()
    assert (model.desired.lapsed, paused(model)) == expected


def test_a_lease_begins_once_its_node_has_joined():
    model, leases = Model(), Leases()
    model.stuck["run/pilot/0"] = Report("starting")
    model.apply(with_pilot(SPREAD))
    leases.renew("pilot", 0)
    assert leases.ages(model.desired, 0) == {}
    model.stuck.clear()
    model.settle()
    assert [leases.ages(model.desired, now) for now in (50, 53)] == [{"pilot": 0}, {"pilot": 3}]
    leases.renew("pilot", 54)
    assert leases.ages(model.desired, 55) == {"pilot": 1}


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"lease": None}, "needs a lease"), ({"relieves": ("countr",)}, "'counter'"), ({"lease": 0}, "lease")],
)
def test_a_lease_that_makes_no_sense_is_refused(keys, words):
    with pytest.raises(cams.SocietyError, match=words):
        with_pilot(society(), **keys).checked()


def test_a_saved_society_keeps_its_lease_and_a_runner_leaves_the_node_out(tmp_path):
    (file := tmp_path / "saved.toml").write_text(to_toml(with_pilot(society())))
    saved = cams.load_society(file)
    assert saved.nodes == with_pilot(society()).nodes
    assert cams.Runner(saved).society.nodes == society().nodes


def test_a_lease_outlasts_attention_and_only_others_changes_are_counted():
    with cams.launch(with_pilot(society(world={}), lease=600), purpose="a test") as live:
        other = cams.connect(live.name)
        live.client.priority("counter", 3)
        other.log_level("debug")
        other.renew("pilot")
        assert (other.ps().changes, other.ps().is_starting, live.was_changed) == (0, False, False)
        other.apply(other.society().edited("pilot", lease=3))
        os.kill(other.ps().attention.pid, signal.SIGKILL)
        assert live.was_changed
        status = until(lambda: (status := other.ps()).lapsed and status)
        assert (status.changes, status.purpose, status.node("counter").state) == (1, "a test", "running")
        handled = status.node("counter").handled
        until(lambda: other.ps().node("counter").handled > handled)
