import random

import pytest
from msgspec.structs import replace

import cams
from dca_nodes.learning.falcon import save
from dca_nodes.messages import (
    NOT_HELD,
    Fired,
    Hit,
    Killed,
    Kind,
    Percept,
    Player,
    Situation,
    Terrain,
    Thing,
    Weapon,
)
from dca_nodes.messages.graph import Graph
from dca_nodes.nodes.falcon import WeaponSelector, network_in
from tests import situations
from tests.cams.test_hosts import FarHost


def selector(**settings):
    agent = WeaponSelector.create(WeaponSelector.Config(**settings))
    agent.start()
    return agent


def facing(time, distance=250, loaded=(0, 3, 6), empty=(8,)):
    shots = tuple(10 if slot in loaded else 0 if slot in empty else NOT_HELD for slot in range(10))
    enemies = (Thing(2, Kind.PLAYER, "player", (distance, 0, 0)),) if distance else ()
    return Situation(Percept("arena", 1, time, Player((0, 0, 0), shots=shots), things=enemies))


def lessons(agent):
    return {(rule.conditions["distance"][0], rule.actions[0]): rule.reward for rule in agent.network.rules()}


def one_bout(*blows, **settings):
    """The value of weapon 3 after one bout, when values are simply the last reward."""
    agent = selector(tuning={"rate": 1}, **settings)
    agent.decide(facing(0))
    agent.fired(Fired(0.1, 3))
    for blow in blows:
        agent.landed(blow)
    agent.decide(facing(10))
    return lessons(agent)[0.3, "use weapon 3"]


def test_rewards_are_the_papers_or_else_the_damage():
    hits = Hit(0.1, 3, 0.1, damage=8), Hit(0.2, 3, 0.2, damage=12)
    assert one_bout() == 0
    assert one_bout(*hits) == 0.5
    assert one_bout(*hits, Killed(0.3, 3, 0.2)) == 1
    assert one_bout(*hits, reward="damage") == pytest.approx(0.2)
    assert one_bout(Hit(0.1, 3, 0.1), reward="damage") == 0.5


def test_a_slow_projectile_is_credited_to_its_weapon_and_the_distance_it_was_fired_at():
    agent = selector(tuning={"rate": 1})
    agent.decide(facing(0, distance=700))
    agent.fired(Fired(0.1, 6))
    agent.decide(facing(1.5, distance=100))
    agent.fired(Fired(1.6, 3))
    agent.landed(Killed(2.0, 6, 0.1))
    agent.decide(facing(10))
    assert lessons(agent) == {(0.7, "use weapon 6"): 1, (0.1, "use weapon 3"): 0}


def test_a_shot_at_nobody_teaches_nothing():
    agent = selector()
    agent.decide(facing(0, distance=None))
    agent.fired(Fired(0.1, 3))
    agent.decide(facing(10))
    assert not lessons(agent)


@pytest.mark.parametrize("choice", ["network", "random"])
def test_only_weapons_that_are_held_and_loaded_are_chosen(choice):
    agent = selector(choice=choice)
    assert {agent.decide(facing(5 * turn)).weapon for turn in range(60)} == {0, 3, 6}
    assert agent.decide(facing(295.1, loaded=[9])).weapon == 9
    assert agent.decide(facing(295.2, loaded=[])) is None


def test_the_script_follows_its_order_for_the_distance():
    agent = selector(choice="script", script=((8, 3, 6), (6, 3)))
    assert [agent.decide(facing(0, 100)).weapon, agent.decide(facing(5, 900)).weapon] == [3, 6]


def practise(agent, best, start):
    """Bouts in which the best weapon for the distance hits far more often. Returns the share well chosen."""
    chance, right = random.Random(start), []
    for turn in range(start, start + 300):
        distance = chance.choice(list(best))
        slot = agent.decide(facing(5 * turn, distance)).weapon
        agent.fired(Fired(5 * turn, slot))
        if chance.random() < (0.9 if slot == best[distance] else 0.2):
            agent.landed(Hit(5 * turn, slot, 5 * turn))
        right.append(slot == best[distance])
    return sum(right[-100:]) / 100


def test_it_finds_the_weapon_for_each_range_again_after_a_change_and_a_frozen_copy_does_not(tmp_path):
    agent = selector()
    assert practise(agent, {100: 3, 700: 6}, 0) > 0.8
    save(agent.network, tmp_path / "weapon.safetensors")
    frozen = selector(network=str(tmp_path / "weapon.safetensors"), frozen=True)
    assert practise(agent, {100: 6, 700: 0}, 300) > 0.8
    assert practise(frozen, {100: 3, 700: 6}, 0) == 1
    assert practise(frozen, {100: 6, 700: 0}, 300) == 0


def run_kept(lesson=None, **config):
    """Start a node that keeps its state, teach it, stop it, and return the rules that it stored."""
    node = cams.Node("falcon-weapon", config=config, keep=True)
    with cams.Runner(cams.Society.of({"weapon": node}, name="kept")) as live:
        if lesson:
            live.agent("weapon").network.teach(*lesson)
    return [str(rule) for rule in network_in(cams.saved_state("kept", "weapon")).rules()]


def test_learning_is_kept_between_runs_and_each_rule_is_inserted_once():
    rule = "IF distance is 0 to 0.2 THEN use weapon 2 WITH reward 0.900"
    learned = "IF distance is 0.5 THEN use weapon 8 WITH reward 0.600"
    assert run_kept(([0.5], 8, 0.6)) == [learned]
    assert run_kept(rules=[rule]) == [learned, rule]
    assert run_kept(rules=[rule]) == [learned, rule]


def test_learning_moves_with_the_node_to_another_host(tmp_path):
    learned = run_kept(([0.5], 8, 0.6))
    with FarHost(tmp_path / "far").serving() as far:
        hosts = {"game": cams.Host("127.0.0.1", local=True), "ai": cams.Host(far.address)}
        society = cams.Society.of({"weapon": cams.Node("falcon-weapon", keep=True)}, name="kept")
        with cams.launch(replace(society, hosts=hosts)) as live:
            live.client.move("weapon", "ai")
            assert live.client.ps().nodes[0].host == "ai"
            assert [str(rule) for rule in network_in(live.client.state("weapon")).rules()] == learned


def test_a_newly_named_network_replaces_the_kept_one_and_then_grows(tmp_path):
    given = selector(rules=("IF distance is 0.1 THEN use weapon 1",))
    save(given.network, path := tmp_path / "given.safetensors")
    run_kept(([0.5], 8, 0.6))
    assert [rule.split()[7] for rule in run_kept(([0.9], 4, 0.6), network=str(path))] == ["1", "4"]
    path.unlink()
    assert len(run_kept(network=str(path))) == 2
    with pytest.raises(cams.Fatal, match="no network at"):
        selector(network=str(path)).decide(facing(0))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"rules": ["IF distanse is 1 THEN use weapon 1"]}, "did you mean 'distance'"),
        ({"tuning": {"epsilom": 1}}, "epsilom"),
        ({"tuning": {"rate": 7}}, "rate"),
        ({"script": [[10]]}, "script"),
    ],
)
def test_bad_settings_are_refused_before_anything_starts(config, message):
    with pytest.raises(cams.SocietyError, match=message):
        cams.load_society("falcon").configure("weapon", **config)


def test_a_network_for_other_inputs_is_refused(request):
    with pytest.raises(cams.Fatal, match="same inputs and actions"):
        selector(network=str(request.config.rootpath / "tests/samples/falcon-v1.safetensors"))


@pytest.mark.parametrize(("distance", "slots"), [(300, {1, 2}), (900, {2}), (3000, {0, 1, 2})])
def test_where_a_game_states_their_reach_only_the_weapons_that_suit_are_tried(distance, slots):
    arsenal = Weapon("pistol", 1, reach=2000), Weapon("flame", 6, reach=400), Weapon("rifle", 6, reach=2000)
    lying = [
        situations.thing(Kind.WEAPON, 50, id=slot, name=it.name, slot=slot) for slot, it in enumerate(arsenal)
    ]
    agent = selector(choice="random", hold=0)
    agent.survey(Terrain("here", Graph.from_links([], []), weapons=arsenal))
    things = [*lying, situations.thing(Kind.PLAYER, distance)]
    seen = (Situation(situations.percept(frame / 10, things=things, shots=(9, 9, 9))) for frame in range(40))
    assert {agent.decide(it).weapon for it in seen} == slots
