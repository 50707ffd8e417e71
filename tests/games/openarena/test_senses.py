"""What a player is told and can do, on the real server, in small maps whose snapshots hold everything."""

import math
from contextlib import ExitStack

import pytest

import cams
from dca_nodes.angles import pitch_to, yaw_to
from dca_nodes.games.api import Hosting, Mode
from dca_nodes.games.openarena.catalogue import ARSENAL
from dca_nodes.games.openarena.percept.flags import FlagTracker
from dca_nodes.games.openarena.percept.roster import Roster
from dca_nodes.games.openarena.protocol import ConfigIndex
from dca_nodes.games.registry import find_game
from dca_nodes.match.aim import with_aim
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import in_game, senses_of, without_past
from dca_nodes.messages import (
    STAND,
    Action,
    Died,
    Fired,
    Flagged,
    Happening,
    Heard,
    Hit,
    Hurt,
    Intent,
    IntentReport,
    Killed,
    Kind,
    Look,
    Move,
    Percept,
    Picked,
    Spawned,
)
from tests.openarena_map_support import Plan

GAME = find_game("openarena")
RED_BASE, BLUE_BASE = (-600, 300, 24), (900, 300, 24)
SLOT = {weapon.name: slot for slot, weapon in enumerate(ARSENAL)}


def field():
    """Red starts at the origin and blue 400 to the east, face to face."""
    plan = Plan((0, -400, 32)).block(-1000, -600, -16, 1200, 600, 0)
    plan.add("trigger_hurt", (-4000, -4000, -900, 4000, 4000, -800), dmg=1000)
    for team, x, angle, base in ("red", 0, 0, RED_BASE), ("blue", 400, 180, BLUE_BASE):
        plan.add(f"team_CTF_{team}flag", origin=base)
        for role in "player", "spawn":
            plan.add(f"team_CTF_{team}{role}", origin=(x, 0, 32), angle=angle)
    return plan


class Player(Observer):
    """It does `action` in every frame, unless it has a mind of its own."""

    types = (Percept, Action, IntentReport, *Happening.__args__)

    def __init__(self):
        self.messages, self.now, self.seat, self.action = [], None, None, Action()

    def see(self, batch, seconds):
        self.messages += [seen.message for seen in batch]
        self.now = next((it for it in reversed(self.messages) if isinstance(it, Percept)), None)

    def of(self, kind):
        return [it for it in self.messages if isinstance(it, kind)]

    def look_at(self, point):
        return Look(yaw_to(self.now.me.eye, point), pitch_to(self.now.me.eye, point))

    def reported(self):
        return [(it.intent.kind, it.outcome) for it in self.of(IntentReport)]


class Game:
    def __init__(self, stack, played, rules):
        self.session = stack.enter_context(GAME.host(played, Hosting(True, 4, mode=Mode.CTF)))
        for name, value in rules.items():
            self.session.server.command(f"set {name} {value}")
        self.match, self.puppets = stack.enter_context(Match(self.session)), []

    def add(self, name, team, mind=None, aim="machine"):
        society = without_past(in_game(cams.load_society(mind), GAME)) if mind else senses_of(GAME)
        society = with_aim(society, aim).configure("body", name=name, team=team)
        player = Player()
        player.seat = self.match.seat(society, player, **({} if mind else {"awaited": Percept}))
        self.puppets += [] if mind else [player]
        return player

    def play(self, seconds, until=lambda: False):
        self.match.join()
        for _ in range(round(seconds * GAME.rate)):
            for player in self.puppets:
                player.seat.act(player.action)
                player.seat.live.step(0)
            self.match.step()
            if until():
                return True
        return False

    def walk(self, player, point):
        def has_arrived():
            player.action = Action(Move(yaw_to(player.now.me.position, point)))
            return math.dist(player.now.me.position[:2], point[:2]) < 20

        assert self.play(10, has_arrived)
        player.action = Action()
        self.play(0.5)


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda plan, **rules: Game(stack, GAME.read_map(str(plan.pk3(tmp_path))), rules)


def face_to_face(start, plan, **options):
    game = start(plan)
    red, blue = game.add("ann", "red", **options), game.add("bob", "blue")
    game.play(1)
    red.action, blue.action = Action(STAND, Look(0)), Action(STAND, Look(180))
    game.play(1)
    return game, red, blue


def test_a_player_has_a_name_and_a_side_and_is_not_seen_behind_a_wall_or_a_back(start):
    game, red, blue = face_to_face(start, field().block(200, 40, 0, 216, 400, 200))
    assert (red.now.me.name, red.now.me.team, red.now.clock) == ("ann", "red", blue.now.clock)
    assert [(it.id, it.label, it.team) for it in red.now.enemies] == [(blue.now.me.id, "bob", "blue")]

    red.action = Action(STAND, Look(180))
    game.play(0.2)
    assert red.now.enemies == []

    red.action = Action(STAND, Look(20))
    game.walk(blue, (400, 250))
    assert [it.label for it in red.seat.now.scene(set()).objects if it.kind is Kind.PLAYER] == ["bob"]
    assert red.now.enemies == []
    assert "step" in {it.sound for it in red.of(Heard)}


def test_an_invisible_player_shows_only_when_it_fires(start):
    game, red, blue = face_to_face(start, field().add("item_invis", origin=(400, 100, 24)))
    assert game.play(62, lambda: any(it.name == "invisibility" for it in red.now.things))
    game.walk(blue, (400, 100))
    assert [it.name for it in blue.of(Picked)] == ["invisibility"] and red.now.enemies == []
    blue.action = Action(STAND, Look(90), trigger=True)
    assert game.play(1, lambda: red.now.enemies)


@pytest.mark.parametrize(
    ("item", "weapon"),
    [("weapon_railgun", "railgun"), ("weapon_rocketlauncher", "rocket launcher"), ("", "machine gun")],
)
def test_shots_hits_and_a_kill_are_told_with_their_weapon_and_damage(start, item, weapon):
    game, red, blue = face_to_face(start, field().add(item, origin=(0, -100, 24)) if item else field())
    game.walk(red, (0, -100))
    slot, health = SLOT[weapon], blue.now.me.health
    red.action = Action(STAND, red.look_at(blue.now.me.position), weapon=slot)
    game.play(1)
    assert [it.name for it in red.of(Picked)] == ([weapon] if item else []) and red.now.me.weapon == slot

    def is_dead():
        red.action = Action(STAND, red.look_at(blue.now.me.position), trigger=True)
        return red.of(Killed)

    assert game.play(8, is_dead)
    (kill,), hits = red.of(Killed), red.of(Hit)
    assert (kill.slot, kill.victim) == (slot, blue.now.me.id) and len(blue.of(Died)) == 1
    assert {it.fired_at for it in hits} <= {it.time for it in red.of(Fired)}
    assert {(it.slot, it.victim) for it in hits} == {(slot, blue.now.me.id)}
    assert health - 10 <= sum(it.damage for it in hits) <= health + 100
    assert sum(it.amount for it in blue.of(Hurt)) == pytest.approx(health, abs=10)
    assert not any(it.kind is Kind.PROJECTILE for now in red.of(Percept) for it in now.things)

    blue.action, red.action = Action(trigger=True), Action()
    assert game.play(3, lambda: len(blue.of(Spawned)) == 2)
    assert game.play(1, lambda: blue.of(Fired)), "a held trigger must fire in the next life"


def test_a_shot_from_beyond_earshot_is_felt_from_its_side(start):
    game, red, blue = face_to_face(start, field().add("weapon_railgun", origin=(400, 0, 24)))
    game.walk(red, (-950, 0))
    game.walk(blue, (1000, 0))
    red.messages.clear()
    blue.action = Action(STAND, blue.look_at(red.now.me.position), weapon=SLOT["railgun"])
    game.play(1)
    blue.action = Action(STAND, blue.look_at(red.now.me.position), trigger=True)
    assert game.play(1, lambda: red.of(Hurt))
    (sound,) = red.of(Heard)
    assert abs(yaw_to(red.now.me.position, sound.position)) < 15
    assert math.dist(sound.position, blue.now.me.position) > 500


def test_a_bot_holds_its_fire_while_a_friend_is_in_the_line(start):
    plan = field().add("team_CTF_redplayer", origin=(0, -200, 32))
    game = start(plan, g_friendlyFire=1)
    red, mate, blue = game.add("ann", "red"), game.add("cat", "red"), game.add("bob", "blue")
    game.play(3)
    for player, place in (red, (-100, -100)), (mate, (200, -100)), (blue, (400, -100)):
        game.walk(player, place)
    red.action = Action(STAND, red.look_at(blue.now.me.position))
    game.play(0.2)
    red.action = Action(STAND, red.look_at(blue.now.me.position), trigger=True)
    game.play(1)
    assert [it.label for it in red.now.friends] == ["cat"] and [it.label for it in red.now.enemies] == ["bob"]
    assert red.of(Fired) == []
    game.walk(mate, (200, -350))
    assert red.of(Hit) and mate.of(Hurt) == []


def test_a_flag_is_taken_dropped_returned_and_captured_and_its_place_is_known_only_in_view(start):
    game, red, blue = face_to_face(start, field())
    ann, bob = red.now.me.id, blue.now.me.id
    assert [(it.team, it.state) for it in blue.now.flags] == [("blue", "home"), ("red", "home")]
    assert math.dist(blue.now.flags[0].base, BLUE_BASE) < 16

    game.walk(red, BLUE_BASE)
    assert (red.now.flags[1].state, red.now.flags[1].carrier) == ("carried", ann)
    assert (blue.now.flags[0].carrier, blue.now.flags[0].position) == (ann, None)
    blue.action = Action(STAND, blue.look_at(red.now.me.position))
    game.play(0.2)
    assert math.dist(blue.now.flags[0].position, red.now.me.position) < 8

    game.walk(red, (700, 0))

    def is_dropped():
        blue.action = Action(STAND, blue.look_at(red.now.me.position), trigger=True)
        return blue.now.flags[0].state == "dropped"

    assert game.play(8, is_dropped)
    blue.action, red.action = Action(), Action(trigger=True)
    game.play(3)
    red.action = Action()
    game.walk(blue, blue.now.flags[0].position)
    game.walk(red, BLUE_BASE)
    game.walk(red, RED_BASE)
    deeds = [("taken", ann), ("dropped", ann), ("returned", bob), ("taken", ann), ("captured", ann)]
    for player in red, blue:
        assert [(it.what, it.player) for it in player.of(Flagged)] == deeds
        assert {it.team for it in player.of(Flagged)} == {"blue"}
    assert game.session.scoreboard().sides == (1, 0)


def test_the_floor_probes_tell_of_the_void(start):
    game, red, _ = face_to_face(start, field())
    assert not any(red.now.hazards)
    game.walk(red, (0, 520))
    red.action = Action(STAND, Look(90))
    game.play(0.2)
    assert red.now.hazards[1] and not red.now.hazards[-1]


@pytest.mark.parametrize("mind", ["planner", "full"])
def test_a_mind_captures_the_flag_with_no_orders(start, mind):
    game = start(field())
    game.add("ann", "red", mind, aim="human")
    assert game.play(30, lambda: game.session.scoreboard().sides == (1, 0))


def test_the_planner_defends_escorts_and_attacks_when_told_to(start):
    game = start(field().add("team_CTF_redplayer", origin=(0, -200, 32)).block(-300, 100, 0, -284, 600, 200))
    red, mate = game.add("ann", "red", "planner"), game.add("cat", "red")

    def tell(kind):
        red.seat.live.inject("planner", Intent(kind, lifetime=60), sender="user")

    game.play(0.1)
    tell("escort")
    game.play(0.1)
    assert red.reported() == [("escort", "failed")]

    tell("defend")
    game.play(5)
    assert math.dist(red.now.me.position, RED_BASE) < 700 and red.now.flags[1].state == "home"

    game.walk(mate, BLUE_BASE)
    tell("escort")
    game.walk(mate, (-500, -100))
    game.play(3)
    assert math.dist(red.now.me.position, mate.now.me.position) < 700
    game.walk(mate, RED_BASE)
    assert red.reported()[-1] == ("escort", "met")

    tell("attack")
    assert game.play(20, lambda: red.reported()[-1] == ("attack", "met"))
    assert game.session.scoreboard().sides == (2, 0)


def test_the_planner_told_to_return_the_flag_finds_the_thief_and_brings_it_back(start):
    game = start(field().block(-300, 100, 0, -284, 600, 200))
    thief = game.add("bob", "blue")
    game.play(0.1)
    game.walk(thief, (-400, 0))
    game.walk(thief, RED_BASE)
    game.walk(thief, (-500, 500))
    red = game.add("ann", "red", "planner")
    game.play(0.1)
    red.seat.live.inject("planner", Intent("return", lifetime=60), sender="user")
    assert game.play(40, red.reported) and red.reported() == [("return", "met")]
    assert ("returned", red.now.me.id) in [(it.what, it.player) for it in red.of(Flagged)]


def test_a_name_cannot_forge_news_of_a_flag():
    roster = Roster({ConfigIndex.PLAYERS + 3: "n\\^1bob\\t\\2"})
    lines = "ann^7 renamed to bob captured the RED flag!\n", "^1bob^7 got the RED flag!\n"
    assert list(FlagTracker().update(1.0, lines, {}, roster)) == [Flagged(1.0, "red", "taken", 3)]
