"""Every registered agent passes the conformance check, on messages of each type it takes, from real play."""

from pathlib import Path

import pytest

import cams
from cams._society.interface import input_types, output_types
from cams._society.loading import load_agent, registered
from dca_nodes.games.api import Hosting, Mode
from dca_nodes.games.registry import find_game
from dca_nodes.match.loop import Match
from dca_nodes.match.societies import in_game, without_past
from dca_nodes.messages import (
    Died,
    Flagged,
    Happening,
    Heard,
    Hit,
    Intent,
    IntentReport,
    Killed,
    Moved,
    Picked,
    Proposal,
    Situation,
    Told,
)
from tests.cams.support import collect
from tests.gamebots_double import GameBotsDouble
from tests.situations import percept
from tests.ut2004_support import refereed

WAITS_FOR_A_PERSON = {"human"}
A_SOUND_BEHIND = Situation(percept(), heard=(Heard(0.0, "step", (-400.0, 0.0, 24.0)),))
"""For the protective reflexes, to which neither play gives cause."""
OF_A_TEAM = [Told("bob", 2, "red", "here", 1.0, (0.0, 0.0, 24.0)), Flagged(1.0, "red", "returned")]


def tap_everything(live):
    return live.tap({name: output_types(load_agent(it.agent)) for name, it in live.society.nodes.items()})


def count(messages, message_type):
    return sum(isinstance(each, message_type) for each in messages)


def a_walk():
    """On the real Quake II server, until each type that a node takes has come. Happenings need a fight."""
    society = cams.load_society("planner")
    taken = {each for node in society.nodes.values() for each in input_types(load_agent(node.agent))}
    wanted = [each for each in taken if not issubclass(each, Happening | Intent | Told)]

    def is_enough(seen):
        messages = [each.message for each in seen]
        return count(messages, Moved) >= 10 and all(count(messages, each) for each in wanted)

    with cams.Runner(society) as live:
        return [each.message for each in collect(tap_everything(live), is_enough)]


def a_fight():
    """A match on the GameBots double, until the bot has both killed and died."""
    with GameBotsDouble(real_time=False, opponents=2) as double, refereed(double, "full") as game:
        tap, messages = tap_everything(game.live), []
        for _ in range(60):
            game.play(5)
            messages += [each.message for each in tap.receive()]
            if all(count(messages, each) for each in (Died, Hit, Killed, Picked, IntentReport)):
                return messages
    pytest.fail("five minutes of play brought no kill or no death")


def a_game_of_flags():
    """On the real OpenArena server, until each type that its agents take has come."""
    game = find_game("openarena")
    wanted = [each for agent in game.agents for each in input_types(load_agent(agent))]
    society, messages = without_past(in_game(cams.load_society("planner"), game)), []
    with (
        game.host(game.map_for(Mode.CTF, None), Hosting(True, mode=Mode.CTF)) as session,
        Match(session) as match,
    ):
        tap = tap_everything(match.seat(society).live)

        def is_enough():
            messages.extend(each.message for each in tap.receive(0))
            return match.seconds > 60 or all(count(messages, each) for each in (*wanted, Situation))

        match.join()
        match.play(is_enough)
    return messages


def test_every_shipped_agent_conforms_on_each_type_that_it_takes_and_answers(subtests):
    policy = {"model": str(Path(__file__).parents[2] / "examples" / "hot_swap.py"), "function": "walk"}
    plays = [a_walk(), a_fight(), a_game_of_flags(), [A_SOUND_BEHIND, *OF_A_TEAM]]
    for name in registered("cams.agents"):
        with subtests.test(name), GameBotsDouble(real_time=False, opponents=0) as double:
            agent = load_agent(name)
            # That body dials as it starts, and a policy has no model of its own.
            config = {"ut2004-body": {"server": double.address}, "policy": policy}.get(name, {})
            taken, given, sent = tuple(input_types(agent)), [], []
            for play in plays:
                if messages := [each for each in play if isinstance(each, taken)]:
                    given += messages
                    sent += cams.check_agent(agent, messages, config=config)
            assert [each for each in taken if not count(given, each)] == []
            if Proposal in output_types(agent):
                assert bool(count(sent, Proposal)) == (name not in WAITS_FOR_A_PERSON)
            else:
                # A body answers its game, focus speaks only to attention, and talk to other societies.
                assert sent or agent.opens_ticks or name in ("focus", "talk")
