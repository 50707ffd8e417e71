"""Attention's decisions, against hosts that exist only as data."""

from functools import partial

import msgspec
import pytest
from msgspec.structs import replace

import cams
from cams._attention import changes, plans
from cams._attention.desired import Desired, HostView, Observed, Origin
from cams._attention.reconcile import end, has_ended, reconcile, to_start
from cams._attention.requests import Apply, AttentionStatus
from cams._attention.status import LateTicks, status_of
from cams._errors import Notice
from cams._node.faults import fault_from
from cams._society.interface import describe
from cams._society.loading import load_agent
from cams._wire.control import Address, Assignment, Counts, Fault, Process, Report
from tests.cams import agents
from tests.cams.support import node, society

HOSTS = {"game": cams.Host("game.test", local=True), "ai": cams.Host("ai.test")}
KEYS = {"game": "game key", "ai": "ai key"}
SPREAD = replace(society(), hosts=HOSTS).with_node("counter", host="ai", fallback=("game",))


class Model:
    """Processes that do at once what they are told, unless they are stuck in a state."""

    def __init__(self):
        self.desired = Desired("run", replace(SPREAD, nodes={}, links=()))
        self.observed = Observed({host: HostView("first", connected=True) for host in HOSTS})
        self.stuck = {}
        self.set_running = []
        assert self.apply(SPREAD) is None

    def apply(self, target, asker=None, **options):
        self.desired = changes.begin(
            replace(self.desired, results={}), Apply("change", target, **options), asker
        )
        self.settle()
        return self.desired.results.get("change", "pending")

    def settle(self):
        for _ in range(20):
            for host, assignments in plans.assignments(self.desired, KEYS).items():
                view = self.observed.hosts[host]
                if not view.silence:
                    view.processes = {each.id: self.obey(each, view) for each in assignments}
            revisions = {name: plan.revision for name, plan in self.plans.items() if plan}
            for placement in to_start(self.desired, self.observed, revisions):
                self.set_running.append(placement.id)
                self.observed.report(placement).state = "running"
            self.desired = reconcile(self.desired, self.observed, revisions)
            # Attention may die at any point, and then has only what it saved.
            self.desired = msgspec.msgpack.decode(msgspec.msgpack.encode(self.desired), type=Desired)

    def obey(self, assignment, view):
        if assignment.id in self.stuck:
            return Process(assignment.name, self.stuck[assignment.id])
        interface = describe(load_agent(assignment.node.agent))
        report = Report("ready", address=Address(assignment.id, 1), interface=interface)
        if (known := view.processes.get(assignment.id)) and known.report.state in ("running", "frozen"):
            report.state = "frozen" if assignment.plan.successor else "running"
        elif any(
            plan and plan.successor == assignment.id and self.states.get(name) == "frozen"
            for name, plan in self.plans.items()
        ):
            report.state = "running"
        report.plan = assignment.plan.revision if assignment.plan else 0
        return Process(assignment.name, report)

    @property
    def plans(self):
        return {
            each.id: each.plan for host in plans.assignments(self.desired, KEYS).values() for each in host
        }

    @property
    def states(self):
        return {
            name: each.report.state
            for view in self.observed.hosts.values()
            for name, each in view.processes.items()
        }

    def heard_by(self, name):
        return {peer.id for peer in self.plans[self.desired.placements[name].id].peers}


@pytest.fixture
def model():
    return Model()


def test_a_launch_sets_the_source_running_last_and_uses_tcp_only_between_hosts(model):
    assert model.set_running[-1] == "run/world/0"
    assert set(model.states.values()) == {"running"}
    peers = {peer.node: (peer.endpoint, peer.key) for peer in model.plans["run/action/0"].peers}
    assert peers == {"counter": ("tcp://ai.test:1", "ai key"), "world": ("run/world/0", "")}


@pytest.mark.parametrize(
    ("target", "new"),
    [
        (SPREAD, set()),
        (SPREAD.with_node("counter", priority=3, deadline=0.01, paused=True).with_budget(1), set()),
        (SPREAD.with_node("relay", host="game"), set()),
        (SPREAD.without("counter"), set()),
        (SPREAD.configure("counter", text="other"), {"run/counter/1"}),
        (
            SPREAD.with_node("relay", host="ai").with_agent("counter", agents.Abstainer),
            {"run/relay/1", "run/counter/1"},
        ),
        (replace(SPREAD, nodes=SPREAD.nodes | {"extra": node(agents.Counter)}), {"run/extra/0"}),
    ],
)
def test_a_change_starts_only_the_processes_that_it_must(model, target, new):
    before = set(model.states)
    assert model.apply(target) is None
    assert set(model.states) - before == new
    assert (model.desired.society, len(model.states)) == (target, len(target.nodes))


def test_the_old_node_freezes_only_once_everyone_reads_from_the_new(model):
    model.stuck["run/action/0"] = replace(model.observed.report(model.desired.placements["action"]))
    assert model.apply(SPREAD, swaps=["counter"]) == "pending"
    assert {"run/counter/0", "run/counter/1"} <= model.heard_by("action")
    assert model.states["run/counter/0"] == "running"
    model.stuck.clear()
    model.settle()
    assert model.heard_by("action") == {"run/counter/1", "run/world/0"}
    assert "run/counter/1" not in model.set_running


def test_a_successor_that_fails_to_restore_thaws_the_old_node(model):
    model.stuck["run/counter/0"] = replace(model.observed.report(model.desired.placements["counter"]))
    model.apply(SPREAD, swaps=["counter"])
    assert model.plans["run/counter/0"].successor == "run/counter/1"
    assert model.plans["run/counter/1"].standby
    model.stuck = {"run/counter/1": Report("failed", fault=Fault("KeyError"))}
    model.settle()
    assert model.desired.results["change"].text == "counter did not start on host ai: KeyError"
    assert (model.states["run/counter/0"], model.desired.society) == ("running", SPREAD)
    assert "run/counter/1" not in model.states


def test_a_successor_is_verified_while_the_old_source_waits_and_then_outnumbers_its_ticks(model):
    model.stuck["run/world/1"] = replace(
        model.obey(Assignment("run/world/1", "world", 1, SPREAD.nodes["world"]), HostView()).report
    )
    model.apply(SPREAD, swaps=["world"])
    for state in ("ready", "running", "running"):
        revision = model.plans["run/world/1"].revision
        model.stuck["run/world/1"] = replace(
            model.stuck["run/world/1"], state=state, plan=revision, is_unverified=True
        )
        model.settle()
    assert (model.plans["run/world/1"].verifying, model.states["run/world/0"]) == (True, "frozen")
    model.stuck["run/world/1"] = Report("failed", fault=Fault("KeyError"))
    model.settle()
    assert model.desired.results["change"].text == "world failed in its first ticks: KeyError"
    assert (model.states["run/world/0"], model.plans["run/world/0"].generation) == ("running", 2)


def test_a_missing_answer_counts_as_late_only_against_a_node_that_is_stuck(model):
    late_ticks = LateTicks()
    for lacked, is_stuck in [(0, False), (5, False), (8, True), (20, False)]:
        model.observed.report(model.desired.placements["action"]).counts = Counts(
            late_senders={"counter": lacked}
        )
        model.observed.process(model.desired.placements["counter"]).is_stuck = is_stuck
        late_ticks.follow(model.desired, model.observed)
    assert late_ticks.late == {"counter": 3}


def test_a_successor_with_the_wrong_types_is_refused(model):
    fault = model.apply(SPREAD.edited("counter", agent=node(agents.Chooser).agent))
    assert (fault.kind, "no type in common" in fault.text) == ("input", True)


def failure_of(action):
    with pytest.raises((cams.CamsError, OSError, ValueError)) as raised:
        action()
    return fault_from(raised.value)


def test_a_failure_is_known_for_a_missing_file_by_its_type_and_not_by_its_words(tmp_path):
    (tmp_path / "reads.py").write_text("open('absent.txt')")
    for reference in (f"{tmp_path}/absent.py:A", "absent:A", f"{tmp_path}/reads.py:A"):
        assert failure_of(partial(load_agent, reference)).is_file_missing
    assert failure_of((tmp_path / "absent.txt").read_text).is_file_missing
    assert not failure_of(partial(load_agent, "unregistered")).is_file_missing
    assert not failure_of(partial(int, "there is no file")).is_file_missing


@pytest.mark.parametrize("is_missing", [True, False])
def test_a_successor_that_lacks_a_file_is_told_which_host_its_files_come_from(model, is_missing):
    model.stuck["run/counter/1"] = Report("failed", fault=Fault("no", is_file_missing=is_missing))
    fault = model.apply(SPREAD, Origin("game"), swaps=["counter"])
    assert fault.text.endswith("are taken from host game") == is_missing


def test_ticks_count_as_missed_while_the_gatherer_is_down(model):
    model.stuck["run/world/0"] = Report("running", counts=Counts(ticks=30, last_tick=30))
    model.stuck["run/action/0"] = Report("failed", counts=Counts(closed=10, missed=1))
    model.settle()
    assert status_of("run", model.desired, model.observed, AttentionStatus(1, 0)).ticks.missed == 21


def test_a_port_that_the_firewall_blocks_is_named(model):
    running = model.observed.report(model.desired.placements["action"])
    model.stuck["run/action/0"] = replace(running, unlinked=("run/counter/1",))
    assert model.apply(SPREAD, swaps=["counter"]) == "pending"
    model.observed.change_age = 20
    model.settle()
    assert "action on game cannot read from counter at ai.test:1" in model.desired.results["change"].text


def test_a_failed_node_can_be_swapped_and_its_successor_starts_from_the_checkpoint(model):
    model.stuck["run/counter/0"] = Report("failed", fault=Fault("crash loop"))
    assert model.apply(SPREAD, swaps=["counter"]) is None
    assert model.set_running[-1] == "run/counter/1"


def test_a_busy_host_keeps_its_nodes_a_lost_one_does_not_and_its_stale_copy_is_fenced_off(model):
    far = model.observed.hosts["ai"]
    far.silence = 2 * SPREAD.host_timeout
    model.settle()
    assert model.desired.placements["counter"].host == "ai"
    far.connected = False
    model.settle()
    assert (model.desired.placements["counter"].host, model.states["run/counter/1"]) == ("game", "running")
    assert "run/counter/0" in far.processes
    assert "run/counter/0" not in model.heard_by("action")
    far.silence = 0
    model.settle()
    assert (far.processes, model.desired.lost) == ({}, ())


def test_a_node_with_no_fallback_is_not_listened_to_until_its_host_is_back(model):
    model.apply(SPREAD.with_node("counter", fallback=()))
    model.observed.hosts["ai"].silence = 100
    model.settle()
    assert model.heard_by("action") == {"run/world/0"}
    assert end(model.desired, model.observed).ending.notices == (
        Notice("host ai was lost, and with it counter"),
    )
    model.observed.hosts["ai"].silence = 0
    model.settle()
    assert model.heard_by("action") == {"run/world/0", "run/counter/0"}


def test_the_nodes_of_a_restarted_bootstrap_get_new_generations(model):
    model.observed.hosts["ai"] = HostView("second", connected=True)
    model.settle()
    assert model.states["run/counter/1"] == "running"
    assert "run/counter/0" not in model.states


@pytest.mark.parametrize(
    ("name", "report", "ends"),
    [
        ("counter", Report("failed", fault=Fault("crash loop")), False),
        ("counter", Report("failed", fault=Fault("full", "fatal")), True),
        ("counter", Report("finished"), True),
        ("world", Report("failed", fault=Fault("crash loop")), True),
    ],
)
def test_what_ends_a_society(model, name, report, ends):
    model.stuck[f"run/{name}/0"] = report
    model.settle()
    assert has_ended(model.desired, model.observed) == ends
