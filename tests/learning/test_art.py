import numpy as np
import pytest
from hypothesis import given, strategies as st

from dca_nodes.errors import BadInput
from dca_nodes.learning.falcon import Channel, FusionART, complement_code


def two_channels(**options):
    return FusionART([Channel(2, alpha=0.01, rho=0.5), Channel(2, gamma=0, rho=0.9)], **options)


def pattern(*values):
    return np.concatenate([complement_code([value]) for value in values])


@pytest.mark.parametrize(
    ("seed", "rho", "beta"),
    [
        (0, (0.6, 0.5, 0.7), 1.0),
        (1, (0.8, 0.3, 0.5), 1.0),
        (2, (0.7, 0.6, 0.2), 0.5),
        (3, (0.4, 0.7, 0.8), 0.2),
    ],
)
def test_plain_search_gives_the_categories_and_weights_of_artlib(seed, rho, beta):
    import artlib

    sizes, gamma = (4, 2, 1), (0.5, 0.25, 0.25)
    random = np.random.default_rng(seed)
    patterns = np.hstack([complement_code(random.random((150, size))) for size in sizes])
    oracle = artlib.FusionART(
        [artlib.FuzzyART(rho=r, alpha=0.01, beta=beta) for r in rho], list(gamma), [2 * s for s in sizes]
    )
    oracle.partial_fit(patterns, match_tracking="MT~")
    ours = FusionART(
        [
            Channel(2 * s, alpha=0.01, beta=beta, gamma=g, rho=r)
            for s, g, r in zip(sizes, gamma, rho, strict=True)
        ],
        match_tracking=0,
        uncommitted_competes=False,
    )

    assert [ours.learn(row) for row in patterns] == oracle.labels_.tolist()
    assert 10 < len(ours) < 120
    np.testing.assert_allclose(ours.weights, [np.concatenate(node) for node in oracle.W], atol=1e-6)


def learn_as_in_the_paper(nodes, fields, channels, step):
    """Equations 1 to 4, one node at a time. The last node is the uncommitted one."""

    def overlap(node, k):
        return np.minimum(fields[k], node[k]).sum()

    choice = [
        sum(c.gamma * overlap(node, k) / (c.alpha + node[k].sum()) for k, c in enumerate(channels))
        for node in nodes
    ]
    rho = [channel.rho for channel in channels]
    for j in np.argsort(-np.array(choice), kind="stable"):
        match = [overlap(nodes[j], k) / field.sum() for k, field in enumerate(fields)]
        if j == len(nodes) - 1:
            nodes.insert(j, list(fields))
            return j
        if all(m >= r for m, r in zip(match, rho, strict=True)):
            nodes[j] = [
                (1 - c.beta) * w + c.beta * np.minimum(x, w)
                for c, x, w in zip(channels, fields, nodes[j], strict=True)
            ]
            return j
        if match[0] >= rho[0]:
            rho[0] = min(match[0] + step, 1)
    raise AssertionError("the uncommitted node always resonates")


@pytest.mark.parametrize("seed", range(3))
def test_match_tracking_and_the_uncommitted_node_follow_the_paper(seed):
    channels = [Channel(6, rho=0.3, beta=0.7), Channel(4, gamma=0.3, rho=0.6), Channel(2, gamma=0.1, rho=0.7)]
    ours, nodes = FusionART(channels), [[np.ones(channel.size) for channel in channels]]
    random = np.random.default_rng(seed)
    for _ in range(120):
        fields = [complement_code(random.random(channel.size // 2)) for channel in channels]
        assert ours.learn(np.concatenate(fields)) == learn_as_in_the_paper(nodes, fields, channels, 0.001)
    np.testing.assert_allclose(ours.weights, [np.concatenate(node) for node in nodes[:-1]], atol=1e-6)


def test_the_uncommitted_node_beats_a_poor_match_only_when_it_competes():
    for competes, expected in ((True, 1), (False, 0)):
        network = FusionART([Channel(2, rho=0.1)], uncommitted_competes=competes)
        network.learn(pattern(0.1))
        assert network.learn(pattern(0.8)) == expected


def test_a_match_that_equals_the_vigilance_resonates():
    network = FusionART([Channel(2, rho=0.7)])
    assert [network.learn(pattern(0.1)), network.learn(pattern(0.4))] == [0, 0]


def test_overwrite_corrects_a_value_instead_of_adding_a_twin():
    for overwrite, values in ((True, [0.9]), (False, [0.2, 0.9])):
        network = two_channels(overwrite=overwrite)
        network.learn(pattern(0.3, 0.2))
        network.learn(pattern(0.3, 0.9))
        assert network.weights[:, 2].tolist() == pytest.approx(values)


def test_the_best_node_is_found_anywhere_in_a_large_network():
    rows = complement_code(np.random.default_rng(0).random((5000, 6)))
    network = FusionART([Channel(12, rho=0)])
    for row in rows:
        network.add(row)
    for node in (0, 255, 256, 2047, 2048, 4999):
        assert network.predict(rows[node]) == node
    network.keep(np.arange(5000) % 2 == 1)
    assert network.predict(rows[4999]) == 2499


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=30))
def test_weights_never_rise_and_the_learner_covers_its_input(points):
    network = two_channels()
    for point in points:
        before = network.weights.copy()
        node = network.learn(pattern(*point))
        assert (network.weights[: len(before)] <= before).all()
        assert (network.weights[node] <= pattern(*point) + 1e-6).all()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([0.5, np.nan, 0, 1], "nan at index 1"),
        ([0.5, 0.5, 1.5, 1], "1.5 at index 2"),
        ([-0.5, 0.5, 0, 1], "between 0 and 1"),
        ([0.5, 0.5], "must be 4 numbers"),
        ([[0.5, 0.5, 0, 1]], "shape"),
        ("text", "must be 4 numbers"),
    ],
)
def test_a_bad_pattern_is_refused_and_changes_nothing(bad, message):
    network = two_channels()
    network.learn(pattern(0.4, 0))
    before = network.weights.copy()
    for call in (network.learn, network.predict, network.add):
        with pytest.raises(BadInput, match=message):
            call(bad)
    np.testing.assert_array_equal(network.weights, before)


@pytest.mark.parametrize("bad", [{"alpha": 0}, {"beta": 2}, {"rho": np.nan}, {"gamma": -1}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(BadInput, match=next(iter(bad))):
        Channel(2, **bad)
