"""The talk node and short-term memory, on made-up percepts. tests/match/test_talk.py has real play."""

import msgspec
import pytest
from msgspec.structs import replace

import cams
from dca_nodes.messages import (
    Action,
    Flag,
    Flagged,
    Heard,
    Intent,
    Killed,
    Kind,
    Mate,
    Sighting,
    Situation,
    Told,
)
from dca_nodes.nodes.memory.short_term import ShortTerm
from tests.situations import percept, thing

FOE = thing(Kind.PLAYER, 900, id=7, team="blue")
BASE, FAR, FARTHER = (2000.0, 0.0, 24.0), (1500.0, 0.0, 24.0), (1000.0, 0.0, 24.0)


def frame(time, *flags, start=100.0, team="red", name="ann", id=1, **keys):
    """Of a player who entered the level when the server's clock read `start`."""
    return replace(percept(time, team=team, name=name, id=id, **keys), clock=start + time, flags=flags)


def word(clock, **fields):
    return replace(Told("bob", 2, "red", "here", clock, FAR, enemies=(FOE,)), **fields)


def sense(memory, now, *news):
    for it in news:
        (memory.hearsay.note if isinstance(it, Told) else memory.note)(it)
    return memory.situation(now, 2.0, 10.0)


def test_a_told_sighting_has_its_source_and_its_age_on_the_listeners_clock():
    memory = ShortTerm()
    seen = sense(memory, frame(5.0), word(104.5, intent=Intent("explore")))
    assert (seen.told, seen.remembered) == ((Sighting(FOE, 4.5, "bob"),), ())
    assert seen.mates == (Mate("bob", 2, FAR, 4.5, 100, Intent("explore")),)
    memory = msgspec.convert(msgspec.to_builtins(memory), ShortTerm, str_keys=True)
    assert sense(memory, frame(14.0)).told == seen.told
    later = sense(memory, frame(15.0))
    assert later.told == later.mates == ()


@pytest.mark.parametrize(
    "fields", [{"team": "blue"}, {"level": "there"}, {"id": 1}, {"clock": 900.0}, {"clock": float("nan")}]
)
def test_words_of_another_team_level_or_server_and_ones_own_are_ignored(fields):
    seen = sense(ShortTerm(), frame(5.0), replace(word(105.0), **fields))
    assert seen.told == seen.mates == ()


def test_a_late_word_does_not_undo_what_the_player_saw_or_did():
    memory = ShortTerm()
    assert not sense(memory, frame(1.0, things=[FOE]), word(101.0)).told
    assert not sense(memory, frame(2.0), word(100.5)).told
    assert sense(memory, frame(3.0), word(102.0)).told
    assert not sense(memory, frame(4.0), Killed(4.0, victim=FOE.id), word(103.5)).told
    assert sense(memory, frame(5.0), word(104.5)).told
    assert not sense(memory, frame(0.0, episode=2)).told


def test_a_flag_keeps_its_freshest_known_place_until_it_is_found_gone_or_goes_home():
    def known(now, *news):
        (it,) = sense(memory, now, *news).flags
        assert it.flag.state == now.flags[0].state
        return it.flag.position, it.time, it.source

    memory, home = ShortTerm(), Flag("blue", BASE)
    carried, dropped = replace(home, state="carried", carrier=2), replace(home, state="dropped")
    told = word(102.0, flags=(replace(carried, position=FAR),))
    assert known(frame(1.0, home)) == (BASE, 1.0, "")
    assert known(frame(1.5, carried)) == (BASE, 1.0, "")
    assert known(frame(2.5, carried), told) == (FAR, 2.0, "bob")
    carrier = replace(FOE, id=2, position=FARTHER)
    assert known(replace(frame(3.0, carried), friends=(carrier,))) == (FARTHER, 3.0, "")
    assert known(frame(4.0, dropped), told) == (FARTHER, 3.0, "")
    assert known(frame(5.0, dropped, position=FARTHER))[0] is None
    assert known(frame(6.0, dropped), told)[0] is None
    assert known(frame(7.0, carried), Flagged(7.0, "blue", "returned"), told) == (BASE, 7.0, "")


@pytest.mark.parametrize("delay", [0.0, 0.5])
def test_a_player_tells_five_times_a_second_after_its_delay_and_only_what_it_saw_itself(delay):
    def society():
        nodes = {
            "talk": cams.Node("talk", {"delay": delay}),
            "memory": cams.Node("memory", {"file": ":memory:"}),
        }
        return cams.Society.of(nodes, ["talk -> memory"])

    def step(live, now):
        live.inject("talk", now, Action(intent=Intent("explore")))
        live.inject("memory", now)

    with cams.Runner(society()) as ann, cams.Runner(society()) as bob:
        heard_by_ann, heard_by_bob = ann.tap({"talk": [Told]}), bob.tap({"memory": [Situation]})
        for number in range(40):
            step(ann, frame(number / 20, things=[FOE]))
            step(bob, frame(30 + number / 20, start=70.0, name="bob", id=2))
            cams.exchange([ann, bob])
        situations = [it.message for it in heard_by_bob.receive()]
        words = [it.message for it in heard_by_ann.receive()]
    ages = {round(it.now.time - sighting.time, 3) for it in situations for sighting in it.told}
    assert ages == {round(delay + late, 3) for late in (0.05, 0.1, 0.15, 0.2)}
    assert situations[-1].mates[0].intent == Intent("explore")
    assert len(words) == (8 if delay else 10) and not any(it.enemies for it in words)


def test_a_sound_from_where_a_team_mate_has_just_said_it_is_raises_no_alarm():
    memory, near, far = ShortTerm(), Heard(5.2, "step", (1550.0, 0.0, 24.0)), Heard(5.2, "step", FARTHER)
    sense(memory, frame(5.0), word(105.0))
    assert sense(memory, frame(5.2), near, far).heard == (far,)
    assert sense(memory, frame(6.0), late := replace(near, time=6.0)).heard == (far, late)
