"""The body, percept, effector and surveyor against the double: does the neutral world come out right?"""

import math
import os
import signal

import pytest

import cams
from dca_nodes.angles import flat_distance
from dca_nodes.games.ut2004 import units
from dca_nodes.games.ut2004.effector import Effector
from dca_nodes.games.ut2004.messages import Observation, Orders
from dca_nodes.games.ut2004.protocol.commands import command
from dca_nodes.games.ut2004.protocol.happenings import Place, Welcome
from dca_nodes.games.ut2004.protocol.records import GameInfo, Link, NavPoint
from dca_nodes.games.ut2004.surveyor import graph_of
from dca_nodes.messages import (
    Action,
    Died,
    Fired,
    Happening,
    Heard,
    Hit,
    Hurt,
    Killed,
    Kind,
    Look,
    Move,
    Moved,
    Percept,
    Picked,
    Spawned,
    Terrain,
)
from dca_nodes.navigation import Navigator, Travel
from dca_nodes.navigation.router import Router
from tests.gamebots_double import GameBotsDouble, arena, weapon_study
from tests.quake2_support import of_type
from tests.situations import percept
from tests.ut2004_support import refereed

EVENTS = Happening.__args__


class Hand(cams.Agent):
    """Does as the test says."""

    decide = staticmethod(lambda now: Action())

    @cams.on(Percept)
    def act(self, now: Percept) -> Action | None:
        return self.decide(now)


def by_hand():
    nodes = {name: f"ut2004-{name}" for name in ("body", "percept", "effector", "surveyor")} | {"hand": Hand}
    links = ["body -> percept -> hand -> effector -> body", "percept -> effector", "body -> surveyor"]
    return cams.Society.of(nodes, links)


@pytest.fixture
def game():
    """A referee whose `act(action or function, seconds)` plays, and returns the messages."""
    with (
        GameBotsDouble(real_time=False, opponents=0) as double,
        refereed(double, by_hand(), Percept, Terrain, *EVENTS) as game,
    ):

        def act(action, seconds):
            game.live.agent("hand").decide = action if callable(action) else lambda now: action
            return game.play(seconds)

        game.act, game.world = act, double.world
        act(Action(), 0.5)
        (game.pawn,) = double.bots
        game.pawn.location = (600, 300, 44)
        act(Action(look=Look(0)), 0.5)
        yield game


def last_percept(messages):
    return of_type(Percept, messages)[-1]


def add_dummy(game, location, **options):
    dummy = game.world.add("dummy", **options)
    game.world.spawn(dummy, location)
    return dummy


def give(game, weapon, slot):
    game.world.stock.append((weapon, f"XWeapons.{weapon}Pickup", 20, game.pawn.location))
    assert last_percept(game.act(Action(look=Look(0), weapon=slot), 0.7)).me.weapon == slot


def test_a_friend_is_seen_apart_is_not_fired_through_and_is_no_kill(game):
    game.world.has_teams, game.pawn.team = True, 0
    friend, foe = add_dummy(game, (900, 300, 44), team=0), add_dummy(game, (1300, 300, 44), team=1)
    now = last_percept(game.act(Action(look=Look(0), trigger=True), 1.0))
    assert (now.me.name, now.me.team) == (game.pawn.name, "red")
    assert now.clock == pytest.approx(game.world.time, abs=0.11)
    assert [(it.name, it.label, it.team) for it in now.friends] == [("player", "dummy", "red")]
    assert [it.team for it in now.enemies] == ["blue"]
    assert not game.pawn.shooting and friend.health == foe.health == 100
    game.act(Action(look=Look(0)), 0.1)
    for victim in (friend, foe):
        game.world.kill(victim, game.pawn)
    assert [it.victim for it in of_type(Killed, game.play(0.3))] == [now.enemies[0].id]


def test_left_is_left_and_up_is_up(game):
    now = last_percept(game.act(Action(Move(yaw=90), Look(30, -20)), 0.6))
    assert (now.me.yaw, now.me.pitch) == pytest.approx((30, -20), abs=2)
    assert now.me.velocity == pytest.approx((0, 281.6, 0), abs=1)
    assert game.pawn.location[:2] == pytest.approx(
        (600, 300 - 0.5 * 440), abs=25
    )  # Unreal's +y is to the right
    assert (now.me.position[2], now.me.on_ground, now.period) == (pytest.approx(24), True, 0.1)
    jump = of_type(Percept, game.act(Action(Move(speed=0, rise=1)), 0.6))
    assert max(it.me.position[2] for it in jump) == pytest.approx(24 + 39, abs=2)
    assert not jump[-1].me.on_ground
    crouched = last_percept(game.act(Action(Move(speed=0, rise=-1)), 0.8)).me
    assert (crouched.crouched, crouched.on_ground, crouched.position[2]) == (True, True, pytest.approx(24))


def test_rays_measure_walls_crates_and_drops(game):
    ahead, *_, left, right, _, _, behind = last_percept(game.play(0.1)).ranges
    assert (ahead, left, right, behind) == pytest.approx((900 * 0.64, 1100 * 0.64, 900 * 0.64, 1024), abs=1)
    game.pawn.location = (650, 1000, 44)
    now = last_percept(game.play(0.1))
    assert (now.ranges[0], now.range_above) == pytest.approx((150 * 0.64, 1024), abs=1)
    game.pawn.location = (-900, 840, arena.GALLERY_HEIGHT + 44)
    drops = last_percept(game.play(0.1)).drops
    assert [drop > 100 for drop in drops] == [False, False, True, False, True, False, False]  # on the left


def test_only_what_is_on_screen_is_seen_but_shots_are_heard(game):
    ahead, beside = add_dummy(game, (1100, 200, 44)), add_dummy(game, (620, -300, 44))
    beside.shooting = True
    messages = game.play(0.6)
    (seen,) = (thing for thing in last_percept(messages).things if thing.kind is Kind.PLAYER)
    assert seen.position == pytest.approx(units.to_position(ahead.location))
    heard = of_type(Heard, messages)[0]
    assert (heard.sound, flat_distance(heard.position, units.to_position(beside.location)) < 91) == (
        "shot",
        True,
    )


def test_a_slow_shot_is_credited_to_the_weapon_that_fired_it(game):
    game.pawn.location = arena.POINTS["InventorySpot0"]
    assert [it.name for it in of_type(Picked, game.play(0.1))] == ["rocket launcher"]
    game.pawn.location, game.world.best["far"] = (-1400, 300, 44), "RocketLauncher"
    add_dummy(game, (1300, 300, 44), manual_spawn=True).health = 20
    game.act(Action(look=Look(0), weapon=7), 0.6)
    shots = of_type(Fired, game.act(Action(look=Look(0), trigger=True), 1.0))
    messages = game.act(Action(look=Look(0), weapon=1), 2.0)
    (hit,), (kill,) = of_type(Hit, messages), of_type(Killed, messages)
    assert [shot.slot for shot in shots] == [7, 7, 7]
    assert (hit.slot, hit.fired_at, hit.damage) == (kill.slot, kill.fired_at, 20) == (7, shots[0].time, 20)
    assert (last_percept(messages).me.weapon, last_percept(messages).me.score) == (1, 1)


@pytest.mark.parametrize("is_seen", [True, False])
def test_a_killing_blow_that_comes_with_no_hit_is_credited(game, is_seen):
    game.pawn.location, game.world.best["far"] = (-1400, 300, 44), "RocketLauncher"
    give(game, "RocketLauncher", 7)
    victim = add_dummy(game, (1300, 300, 44), built_in=True, rooted=True)
    victim.health, victim.ready_at = 20, math.inf
    (shot,) = of_type(Fired, game.act(Action(look=Look(0), trigger=True), 0.3))
    # Seen, its death names the weapon, though another has fired since.
    messages = game.act(Action(look=Look(90 if is_seen else 180), weapon=1), 0.5)
    messages += game.act(Action(look=Look(90 if is_seen else 180), trigger=is_seen), 2.0)
    (hit,), (kill,) = of_type(Hit, messages), of_type(Killed, messages)
    assert (hit.slot, hit.fired_at, hit.damage) == (kill.slot, kill.fired_at, None) == (7, shot.time, None)
    assert bool(of_type(Fired, messages)) == is_seen


def test_a_fall_to_death_is_a_kill_but_no_weapons(game):
    victim = add_dummy(game, (1200, 300, 44), built_in=True, rooted=True)
    game.world.best["middle"] = "AssaultRifle"
    assert of_type(Hit, game.act(Action(look=Look(0), trigger=True), 0.2))
    game.world.kill(victim, game.pawn, "Engine.Fell")
    (kill,) = of_type(Hit | Killed, game.act(Action(), 0.1))
    assert (type(kill), kill.slot) == (Killed, None)


def test_a_shots_flight_is_timed_to_where_its_victim_died_and_not_respawned(game):
    game.pawn.location, game.world.best["far"] = (-1400, 300, 44), "RocketLauncher"
    give(game, "RocketLauncher", 7)
    victim = add_dummy(game, (1300, 300, 44))
    victim.health = 20
    first, *_ = of_type(Fired, game.act(Action(look=Look(0), trigger=True), 1.9))
    with game.double.lock:
        while victim.alive:  # with no batch
            game.world.tick()
        game.world.spawn(victim, (-1200, 300, 44))
    assert of_type(Killed, game.play(0.1))[0].fired_at == first.time


def test_our_own_gun_and_pickups_are_not_heard_but_an_enemys_like_them_are(game):
    game.pawn.location = (-1400, 0, 44)
    foe = add_dummy(game, (1400, 0, 44), rooted=True)
    game.world.issued |= {"FlakCannon": 9}
    game.world.spawn(game.pawn, game.pawn.location)
    game.act(Action(look=Look(0), weapon=6), 0.7)
    own = game.act(Action(Move(yaw=0), Look(0), trigger=True), 3)
    assert of_type(Picked, own)
    assert of_type(Fired, own)
    assert {it.sound for it in of_type(Heard, own)} == {"explosion"}

    game.world.spawn(foe, arena.GRID["PathNode14"])
    game.world.draw(foe, "FlakCannon")
    foe.health, foe.shooting = 50, True
    assert foe.weapons["FlakCannon"] == game.pawn.weapons["FlakCannon"]
    assert {it.sound for it in of_type(Heard, game.act(Action(), 0.6))} >= {"pickup", "shot"}


def test_a_long_fall_is_not_taken_for_standing(game):
    game.pawn.location = (3000, 0, 44)
    falling = of_type(Percept, game.play(3))
    assert [it.me.on_ground for it in falling] == [it.me.position[2] < -3000 * 0.64 + 25 for it in falling]
    assert (falling[0].me.on_ground, falling[-1].me.on_ground) == (False, True)


def test_the_period_is_what_the_server_keeps_and_not_what_it_says(game):
    game.double.frame_seconds = 0.1
    *_, before, now = of_type(Percept, game.play(3))
    assert now.period == round(now.time - before.time, 3) == 0.2


def test_a_respawn_that_comes_before_its_batch_is_no_shot_and_keeps_time_in_order(game):
    give(game, "Minigun", 5)
    game.pawn.ammo["AssaultRifle"] = 200
    game.act(Action(weapon=1), 1.5)
    begin = len(game.heard)
    with game.double.lock:
        game.world.kill(game.pawn)
        game.world.spawn(game.pawn)
    game.receive_until(lambda: of_type(Percept, game.heard[begin:]))
    game.play(0.3)
    assert [type(it) for it in of_type(Happening, game.heard[begin:])] == [Died, Spawned]
    times = [it.time for it in of_type(Percept, game.heard)]
    assert times == sorted(set(times))


@pytest.mark.parametrize("mutator", ["BotPrizeMutator", "MutBigHead"])
def test_the_judges_marker_is_no_weapon_to_a_mind(mutator):
    with GameBotsDouble(real_time=False, opponents=0) as double:
        world, is_contest = double.world, mutator == "BotPrizeMutator"
        world.mutators.append(mutator)
        world.issued |= {"LinkGun": 70}
        world.stock = [
            (kind, f"XWeapons.{kind}", 20, (0, 0, 44)) for kind in ("LinkGunPickup", "LinkAmmoPickup")
        ]
        with refereed(double, by_hand(), Percept, *EVENTS) as game:
            game.live.agent("hand").decide = lambda now: Action(weapon=4, trigger=True)
            messages = game.play(1.5)
            double.bots[0].location = (0, 0, 44)
            messages += game.play(0.2)
    percepts = of_type(Percept, messages)
    assert {it.slot for it in of_type(Fired, messages)} == {1 if is_contest else 4}
    assert not world.verdicts
    assert any(it.me.shots[4] > 0 or it.me.weapon == 4 for it in percepts) != is_contest
    assert any(it.things for it in percepts) == bool(of_type(Picked, messages)) != is_contest


def test_an_enemys_rocket_is_seen_coming_and_our_own_is_not(game):
    game.world.issued |= {"RocketLauncher": 9}
    foe = add_dummy(game, (1400, -100, 44))
    game.world.draw(foe, "RocketLauncher")
    foe.shooting, foe.focus = True, game.pawn.location
    rockets = [
        it for now in of_type(Percept, game.play(0.8)) for it in now.things if it.kind is Kind.PROJECTILE
    ]
    assert rockets[0].velocity[:2] == pytest.approx((-773, -386), abs=2)  # 1350 of Unreal's, towards us
    foe.shooting, game.pawn.location = False, arena.POINTS["InventorySpot0"]
    game.play(1)
    game.pawn.location = (600, 300, 44)
    game.act(Action(look=Look(26.5), weapon=7), 0.6)
    now = last_percept(game.act(Action(look=Look(26.5), trigger=True), 0.4))
    assert game.world.projectiles
    assert not any(thing.kind is Kind.PROJECTILE for thing in now.things)


def test_death_is_perceived_though_no_batch_tells_of_it(game):
    foe = add_dummy(game, (1200, 300, 44))
    game.pawn.armor = 10
    game.play(0.1)
    game.world.best["middle"], foe.shooting, foe.focus = "AssaultRifle", True, game.pawn.location
    messages = game.play(4.5)
    assert [hurt.amount for hurt in of_type(Hurt, messages)][:5] == [20] * 5
    assert [type(it) for it in of_type(Died | Spawned, messages)] == [Died, Spawned]
    percepts = of_type(Percept, messages)
    assert sum(not it.me.alive for it in percepts) <= 1  # none, if the next life's batch came with it
    assert [it.time for it in percepts] == sorted({it.time for it in percepts})
    assert not of_type(Picked | Fired, messages)


@pytest.mark.parametrize("batches_come", [True, False])
def test_the_dead_man_stop_halts_running_and_firing(game, batches_come, monkeypatch):
    if batches_come:  # leave it to the next batch, not to the clock
        monkeypatch.setattr("dca_nodes.games.ut2004.body.ORDERS_LAST_PERIODS", math.inf)
    game.act(Action(Move(yaw=180), trigger=True), 0.3)
    assert game.pawn.shooting
    assert game.pawn.waypoints
    game.live.agent("hand").decide = lambda now: None

    def has_halted():
        if batches_come:
            game.double.advance(0.05)
        return not game.pawn.shooting

    game.receive_until(has_halted)
    game.receive_until(lambda: not game.pawn.waypoints)
    assert list(game.double.orders)[-2:] == ["STOP", "STOPSHOOT"]


@pytest.mark.parametrize(("batches_late", "is_used"), [(2, True), (4, False)])
def test_late_orders_are_used_up_to_the_stated_age(batches_late, is_used):
    society = cams.Society.of({"body": "ut2004-body"}, [])
    with (
        GameBotsDouble(real_time=False, opponents=0) as double,
        refereed(double, society, action_age=0.3) as game,
    ):
        tap, ticks = game.live.tap({"body": [Observation, Moved]}), []
        while len(ticks) < 6:
            double.advance()
            ticks += [seen.tick for seen in tap.receive(0.2)]
        game.live.inject("body", Orders((command("JUMP"),)), tick=ticks[-1 - batches_late])
        moves = of_type(Moved, [seen.message for seen in tap.receive()])
        assert moves == [Moved(ticks[-1 - batches_late], 0.2)] * is_used
        assert game.live.counts("body").missed == (not is_used)
        game.receive_until(lambda: not is_used or "JUMP" in double.orders)


@pytest.mark.parametrize(
    ("landing", "twice"), [(None, False), ((100, 0, 60), False), ((100, 0, 100), True), ((250, 0, 24), True)]
)
def test_the_landing_and_not_the_route_calls_for_a_double_jump(landing, twice):
    effector = Effector.create()
    effector.start()
    effector.observe(percept())
    orders = effector.perform(Action(Move(rise=1, landing=landing), route=((900, 0, 500),)))
    assert command("JUMP", DoubleJump=twice, Delay=0.35) in orders.commands


@pytest.mark.parametrize("goal", ["InventorySpot0", "JumpSpot0"])
def test_the_servers_graph_leads_up_the_lift_and_onto_the_crate(game, goal):
    navigator, point = Navigator(of_type(Terrain, game.heard)[0].graph), units.to_position(arena.POINTS[goal])

    game.pawn.location = arena.GRID["PathNode5"]  # under a jump that no player can make

    def follow(now):
        navigator.observe(now)
        step = navigator.toward(point)
        return Action(step.move, Look(step.yaw))

    assert math.dist(last_percept(game.act(follow, 9)).me.position, point) < 24
    assert navigator.failures == 0


@pytest.mark.parametrize(
    ("link", "marks", "height", "travel"),
    [
        (Link("b", 1), {}, 0, [Travel.WALK]),
        (Link("b", 1, 72, 30), {}, 0, [Travel.CROUCH]),
        (Link("b", 9), {}, 40, [Travel.JUMP]),
        (Link("b", 9), {}, -300, [Travel.DROP]),
        (Link("b", 256, needed_jump=(1, 1, 500)), {}, 100, [Travel.JUMP]),
        (Link("b", 256, needed_jump=(1, 1, 680)), {}, 100, [Travel.JUMP]),
        (Link("b", 256, needed_jump=(1, 1, 681)), {}, 100, []),
        (Link("b", 32, needed_jump=(1, 1, 1500)), {"jump_pad": True}, 900, [Travel.DROP]),
        (Link("b", 32), {"lift_center": True, "lift_jump_exit": True}, 600, []),
        (Link("b", 1), {"lift_jump_exit": True}, 0, [Travel.WALK]),
        (Link("b", 4), {}, 0, [Travel.SWIM]),
        (Link("b", 64), {}, 300, [Travel.CLIMB]),
        (Link("b", 32), {"teleporter": True}, 0, [Travel.TELEPORT]),
        (Link("b", 32), {"lift_center": True}, 300, [Travel.RIDE, Travel.WALK]),
        (Link("b", 3), {}, 0, []),
        (Link("b", 129), {}, 0, []),
        (Link("b", 1, 20), {}, 0, []),
        (Link("b", 256, only_translocator=True), {}, 0, []),
        (Link("nowhere"), {}, 0, []),
    ],
)
def test_each_kind_of_edge(link, marks, height, travel):
    places = (
        Place(NavPoint("a", (0, 0, 0), **marks), [link]),
        Place(NavPoint("b", (200, 0, height), **marks), []),
    )
    router = Router(graph_of(Welcome(GameInfo(), places=places)))
    assert [leg.travel for leg in router.legs(router.reach(0), 1) or []] == travel


def test_a_new_match_is_a_new_episode_with_its_own_terrain(game):
    before = last_percept(game.heard)
    game.double.orders.clear()
    game.double.end_match("DM-Double-Again")
    game.join()
    now = last_percept(game.play(0.5))
    assert now.level == of_type(Terrain, game.heard)[-1].level == "ut2004-dm-double-again"
    assert (now.episode != before.episode, now.time < 1) == (True, True)


@pytest.mark.parametrize("society", ["reflex", "planner", "falcon"])
def test_each_mind_plays_a_match(society):
    with GameBotsDouble(real_time=False) as double:
        double.world.best = dict.fromkeys(double.world.best, "AssaultRifle")  # reflex changes no weapons
        double.world.issued |= {"AssaultRifle": 200}
        with refereed(double, society, *EVENTS) as game:
            (bot,), messages = double.bots, []
            while not (bot.score and of_type(Picked, messages)):
                assert double.world.time < 300
                messages += game.play(5)
    assert (len(of_type(Killed, messages)), len(of_type(Died, messages))) == (bot.score, bot.deaths)


def test_a_mind_is_swapped_and_a_percept_killed_in_mid_match():
    with (
        GameBotsDouble(real_time=False) as double,
        refereed(double, "reflex", Action, start=cams.launch) as game,
    ):
        (bot,) = double.bots
        game.receive_until(lambda: double.advance() or of_type(Action, game.heard))
        assert {action.layer for action in of_type(Action, game.play(1))} != {"random"}
        game.live.client.swap("reflex", "random")
        assert of_type(Action, game.play(1))[-1].layer == "random"
        os.kill(
            next(node.pid for node in game.live.client.ps().nodes if node.name == "percept"), signal.SIGKILL
        )
        game.heard.clear()
        game.receive_until(lambda: double.advance() or len(of_type(Action, game.heard)) > 5)
        assert double.bots == [bot]


def test_falcon_finds_the_best_weapon_for_each_range_and_again_after_a_change():
    with (
        weapon_study.armed_double(seed=1) as double,
        refereed(double, weapon_study.sparring_falcon(1)) as game,
    ):
        for effects in (weapon_study.BEFORE, weapon_study.AFTER):
            assert weapon_study.ranges_right(game, effects) == 0
            assert weapon_study.rounds_to_learn(game, effects) is not None
