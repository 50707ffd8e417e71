import numpy as np
import pytest

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import TDFalcon, TDSettings, Vocabulary

WORDS = Vocabulary(
    inputs=["health", "being damaged", "Distance"],
    actions=["engage", "escape", "hide"],
    flags=["being damaged"],
)


def test_a_node_reads_as_a_rule_that_widens_as_it_learns():
    network = TDFalcon(WORDS, TDSettings(rho=(0.2, 0.2, 0.5)))
    network.teach([0.4, 1, 0.1], 0, 0.718)
    assert str(network.rule(0)) == (
        "IF health is 0.4 and being damaged and Distance is 0.1 THEN engage WITH reward 0.718"
    )
    network.teach([0.4, 0, 0.3], 0, 0.718)
    assert str(network.rule(0)) == "IF health is 0.4 and Distance is 0.1 to 0.3 THEN engage WITH reward 0.718"


def test_one_hot_inputs_have_no_complements_and_read_as_flags():
    network = TDFalcon(Vocabulary(inputs=["sonar"], one_hot=["north", "south"], actions=["go"]))
    network.teach([0.25, 0, 1], 0, 1)
    network.insert(str(network.rule(0)))
    assert str(network.rule(1)) == "IF sonar is 0.25 and south THEN go WITH reward 1.000"
    assert network.art.weights.tolist() == [[0.25, 0, 1, 0.75, 1, 1, 0]] * 2
    with pytest.raises(BadInput, match="one-hot"):
        network.insert("IF not north THEN go")


def test_of_exclusive_flags_only_the_one_that_holds_is_said():
    modes = ["walking", "running", "hiding"]
    network = TDFalcon(Vocabulary(inputs=modes, flags=modes, exclusive=modes, actions=["go"]))
    network.teach([0, 1, 0], 0, 1)
    network.insert("IF running THEN go")
    assert {str(rule) for rule in network.rules()} == {"IF running THEN go WITH reward 1.000"}
    assert network.art.weights[0].tolist() == network.art.weights[1].tolist()


def test_printed_rules_rebuild_the_same_network():
    random = np.random.default_rng(0)
    learned, rebuilt = TDFalcon(WORDS, TDSettings(rho=(0.6, 0.2, 0.9))), TDFalcon(WORDS)
    for _ in range(100):
        state = [random.integers(11) / 10, random.integers(2), random.integers(11) / 10]
        learned.teach(state, random.integers(3), random.integers(5) / 4)
    rebuilt.insert("\n".join(map(str, learned.rules())))
    np.testing.assert_allclose(rebuilt.art.weights, learned.art.weights, atol=1e-6)


@pytest.mark.parametrize("access", ["direct", "enumerate"])
def test_inserted_rules_guide_choices_until_experience_says_otherwise(access):
    network = TDFalcon(WORDS, TDSettings(access=access, epsilon=0, rho=(1, 1, 1)))
    network.insert(
        "IF health is 0 to 0.3 THEN escape WITH reward 0.8\nIF health is 0.5 to 1 THEN engage WITH reward 0.8"
    )
    assert [network.select([0.1, 1, 0.5]), network.select([0.9, 1, 0.5])] == [1, 0]
    network.teach([0.1, 1, 0.5], 2, 0.95)
    assert network.select([0.1, 1, 0.5]) == 2


def test_rules_read_the_same_however_they_were_typed():
    network = TDFalcon(WORDS)
    network.insert(
        "\ufeff# mine\r\n\r\n  if HEALTH  is 0,4 AND NOT being damaged then Hide with reward of .5.  # ok\r\n"
    )
    network.insert("IF distance is 1 THEN anything but hide")
    assert list(map(str, network.rules())) == [
        "IF health is 0.4 and not being damaged THEN hide WITH reward 0.500",
        "IF Distance is 1 THEN anything but hide WITH reward 1.000",
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("IF helth is 1 THEN hide", "did you mean 'health'"),
        ("IF health is 1 THEN sing", "use one of: engage, escape, hide"),
        ("IF health is 40 THEN hide", "between 0 and 1"),
        ("IF health is nan THEN hide", "between 0 and 1"),
        ("IF health is 0.8 to 0.2 THEN hide", "no value of 'health'"),
        ("IF health THEN hide", "needs a value"),
        ("IF anything THEN hide", "without a condition"),
        ("hide when hurt", "write a rule like"),
        ("IF " + "health is 1 and " * 1000, "characters long"),
    ],
)
def test_a_bad_rule_is_named_by_line_and_none_is_added(rule, message):
    network = TDFalcon(WORDS)
    with pytest.raises(BadInput, match=f"line 2: .*{message}"):
        network.insert(f"IF being damaged THEN escape\n{rule}")
    assert len(network) == 0


@pytest.mark.parametrize("inputs", [[], "health", ["a", "A"], ["hit and run"], ["two\nlines"], ["slot #1"]])
def test_names_that_rules_could_not_tell_apart_are_refused(inputs):
    with pytest.raises(BadInput):
        Vocabulary(inputs=inputs, actions=["go"])
