"""What a learner makes of the actions that ran, and the revised design, against staged percepts."""

import random
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import cams
from dca_nodes.learning.falcon import TDFalcon, Vocabulary
from dca_nodes.learning.falcon.td import TDSettings
from dca_nodes.messages import Action, Died, Fired, Hit, Hurt, IntentReport, Killed, Kind, Situation
from dca_nodes.nodes.falcon import BehaviourSelector, TacticSelector, WeaponSelector, network_in, paper
from dca_nodes.skills.tactics import TACTICS
from dca_nodes.training.duels import pooled
from tests.nodes.falcon.test_behaviour import Stage, enemy
from tests.situations import percept, thing

SAMPLES = Path(__file__).parents[2] / "samples"
RIVAL = thing(Kind.PLAYER, 250, name="player")


def won_by(node):
    return Action(winners=dict.fromkeys(("move", "look", "trigger", "weapon"), node))


def started(kind, **settings):
    agent = kind.create(kind.Config(**settings))
    agent.start()
    return agent


@pytest.mark.parametrize("design", ["paper", "revised"])
def test_behaviours_are_learned_only_while_they_are_carried_out(design):
    stage = Stage(design=design)

    def rules_after_kills_with(winner):
        for _ in range(100):
            stage.show(enemy())
            stage.agent.note_action(won_by(winner))
            if stage.frame % 10 == 0:
                stage.agent.rewarded(Killed(stage.time))
        return len(stage.agent.network)

    assert rules_after_kills_with("planner") == 0
    assert "never obeyed" in stage.agent.status and "planner won" in stage.agent.status
    assert rules_after_kills_with(stage.agent.name) > 0
    assert "obeyed" not in stage.agent.status


def test_with_no_link_from_action_it_learns_and_says_that_it_cannot_tell():
    stage = Stage()
    stage.play(30, enemy())
    assert len(stage.agent.network) and "no link from action" in stage.agent.status


def fight_with(agent, winner, damage, frames=150, yaw=0.0):
    for frame in range(frames):
        time = frame / 10
        agent.decide(Situation(percept(time, things=[RIVAL], weapon=3, yaw=yaw, shots=(-1, -1, -1, 9))))
        agent.note_action(won_by(winner))
        if damage:
            agent.fired(Fired(time, 3))
            agent.landed(Hit(time, 3, time, damage=damage))
    return [round(rule.reward, 2) for rule in agent.network.rules()]


@pytest.mark.parametrize("reward", ["hits", "rate"])
def test_a_weapon_that_another_node_chose_teaches_nothing(reward):
    agent = started(WeaponSelector, reward=reward)
    assert fight_with(agent, "planner", damage=2) == []
    assert "never obeyed" in agent.status


def test_by_rate_a_weapon_is_worth_its_damage_while_the_opponent_is_faced():
    def worth(**how):
        return fight_with(started(WeaponSelector, reward="rate", tuning={"rate": 1}), "agent", **how)

    assert (worth(damage=2), worth(damage=4), worth(damage=0)) == ([0.3], [0.6], [0.0])
    assert worth(damage=0, yaw=45.0) == []


def test_tactics_learn_which_intent_pays_although_its_reward_comes_a_step_late():
    agent, rng = started(TacticSelector, tuning={"epsilon_decay": 0.0002}), random.Random(0)
    standing, due, chosen = None, set(), []
    for frame in range(12_000):
        time = frame / 2
        if intent := agent.decide(Situation(percept(time, things=[RIVAL]))):
            standing = replace(intent, sender=agent.name)
            chosen.append(intent.has_goal_of(TACTICS["stock up"]))
            due |= {frame + 5} if chosen[-1] else set()
        agent.note_action(Action(winners={"move": "planner"}, intent=standing if standing.weight else None))
        if frame in due:
            agent.note(Hit(time, 0, time, damage=40))
        agent.note(Hurt(time, rng.randrange(10), (0, 0, 0)))
    assert sum(chosen[-200:]) > 180


def test_tactics_wait_for_a_player_and_rest_an_intent_that_failed():
    agent = started(TacticSelector, frozen=True, rules=("IF healthy THEN fetch armour",))
    assert agent.decide(Situation(percept(0.0, things=[thing(Kind.MONSTER, 200)]))) is None
    intent = agent.decide(Situation(percept(0.1, things=[RIVAL])))
    assert intent.has_goal_of(TACTICS["fetch armour"]) and intent.why.startswith("IF healthy THEN")

    agent.hear_report(IntentReport(replace(intent, sender="another"), "failed", time=0.1))
    assert agent.decide(Situation(percept(0.2, things=[RIVAL]))) is None
    agent.hear_report(IntentReport(replace(intent, sender=agent.name), "failed", time=0.2))
    assert agent.decide(Situation(percept(0.3, things=[RIVAL]))).item is not Kind.ARMOUR
    assert agent.decide(Situation(percept(5.0, things=[RIVAL]))).item is Kind.ARMOUR


@pytest.mark.parametrize(("node", "kind"), [("behaviour", BehaviourSelector), ("weapon", WeaponSelector)])
def test_what_the_release_kept_takes_the_place_of_the_shipped_network_and_goes_on_learning(node, kind):
    saved = cams.read_state(SAMPLES / f"state-{node}-v1.cams")
    agent = started(kind, **cams.load_society("falcon").node(node).config)
    assert len(agent.network) > len(network_in(saved))
    agent.restore(saved.state, saved.version)
    assert agent.network.rules() == network_in(saved).rules()

    if kind is WeaponSelector:
        fight_with(agent, agent.name, damage=2)
    else:
        agent.decide(Situation(percept(0.0, things=[RIVAL])))
        agent.died(Died(0.1, (0, 0, 0)))
    assert agent.network.updates.sum() > network_in(saved).updates.sum()


def test_rules_in_the_papers_words_bring_the_papers_design_and_an_empty_start():
    config = cams.load_society("falcon").node("behaviour").config
    agent = started(BehaviourSelector, **config, rules=("IF now escaping THEN engage",))
    assert agent.network.vocabulary == paper.VOCABULARY and len(agent.network) == 1
    assert len(started(BehaviourSelector, **config | {"pretrained": ""}).network) == 0


def test_a_kept_network_that_the_rules_do_not_fit_is_set_aside_and_comes_back():
    def after(state, **settings):
        agent = started(BehaviourSelector, **cams.load_society("falcon").node("behaviour").config | settings)
        agent.restore(msgspec.to_builtins(state), 1)
        return agent

    first = after(None)
    first.network.teach([0] * 6, 0, 0.123)
    ruled = after(first.save(), rules=("IF now escaping THEN engage",))
    assert len(ruled.network) == 1
    assert after(ruled.save()).network.rules() == first.network.rules()
    scripted = after(first.save(), choice="script")
    assert scripted.decide(Situation(percept(things=[RIVAL]))).layer == "engage"


def test_leaving_it_to_the_planner_is_obeyed_only_if_the_planner_has_the_body():
    agent = started(TacticSelector, frozen=True, rules=("IF healthy THEN leave it to the planner",))
    assert agent.decide(Situation(percept(things=[RIVAL]))).weight == 0
    assert [agent.is_obeyed(won_by(node)) for node in ("planner", "bpnn")] == [True, False]


def test_pooling_weighs_each_network_by_what_it_added():
    def grown(origin, *lessons):
        network = TDFalcon(Vocabulary(["x"], ["a", "b"]), TDSettings(rho=(1, 1, 1)))
        if origin:
            network.adopt(origin)
        for action, value in lessons:
            network.teach([1], action, value)
            network.end_trial()
        return network

    origin = grown(None, (0, 0.5), (0, 0.5))
    network = pooled([grown(origin, *[(0, 0.9)] * 3), grown(origin, (0, 0.1), (1, 0.3))], origin)
    assert network.values([1]) == pytest.approx([0.7, 0.3])
    assert (network.lessons([1], 0), network.lessons([1], 1), network.lessons([0], 1)) == (6, 1, 0)
    assert network.trials == 7
