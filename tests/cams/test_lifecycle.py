"""Walks the tables of a node's life, and holds the code that drives them to their words."""

import ast
from pathlib import Path

import pytest

from cams._bootstrap import slot
from cams._lifecycle import NODE, SLOT, Lifecycle
from cams._node import process

TABLES = pytest.mark.parametrize("table", [NODE, SLOT], ids=["node", "slot"])


def after(table, *events):
    life = Lifecycle(table)
    for event in events:
        life.apply(event)
    return life


def ways(table, *begun):
    """For each state that can be reached after the events `begun`, the events that lead there."""
    found = {after(table, *begun).state: begun}
    for state in (queue := list(found)):
        for event in table[state]:
            if (reached := after(table, *found[state], event).state) not in found:
                found[reached] = (*found[state], event)
                queue.append(reached)
    return found


def events_of(table):
    return {event for transitions in table.values() for event in transitions}


@TABLES
def test_every_state_is_reached_every_listed_transition_is_taken_and_any_other_raises(table):
    assert ways(table).keys() == table.keys()
    for state, way in ways(table).items():
        for event in events_of(table):
            life = after(table, *way)
            if event in table[state]:
                life.apply(event)
            else:
                with pytest.raises(RuntimeError, match=f"a node that is {state} cannot {event}"):
                    life.apply(event)
                assert not life.offer(event)
            assert life.state == table[state].get(event, state)


@pytest.mark.parametrize(("table", "ends"), [(NODE, {"stopping", "finished"}), (SLOT, {"gone"})])
def test_every_life_can_end_and_only_an_end_has_no_way_out(table, ends):
    assert {state for state in table if not table[state]} == ends
    assert all(ends & ways(table, *way).keys() for way in ways(table).values())


@pytest.mark.parametrize(("table", "module"), [(NODE, process), (SLOT, slot)])
def test_the_code_causes_every_event_of_its_table_and_no_other(table, module):
    tree = ast.parse(Path(module.__file__).read_text())

    def words(node):
        if isinstance(node, ast.Name):
            assigned = (it for it in ast.walk(tree) if isinstance(it, ast.Assign))
            (node,) = (it.value for it in assigned if ast.unparse(it.targets[0]) == node.id)
        return words(node.body) | words(node.orelse) if isinstance(node, ast.IfExp) else {node.value}

    caused = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("apply", "offer"):
            caused |= words(node.args[0])
    assert caused == events_of(table)


def test_a_successor_is_verified_once_however_often_its_plan_is_repeated():
    life = after(NODE, "start", "receive", "restore", "hold", "verify", "pass", "verify")
    assert life.state == "verified"


def test_no_plan_sets_a_node_acting_before_it_has_restored_or_while_it_is_frozen():
    frozen = after(NODE, "start", "receive", "restore", "act", "freeze")
    for life in (after(NODE, "start"), after(NODE, "start", "receive"), frozen):
        assert not any(map(life.offer, ["act", "verify", "pause", "hold"]))


def test_a_slot_that_was_told_to_stop_never_spawns_again():
    for way in ways(SLOT).values():
        if after(SLOT, *way).allows("stop"):
            assert ways(SLOT, *way, "stop").keys() <= {"saving", "stopping", "gone"}
