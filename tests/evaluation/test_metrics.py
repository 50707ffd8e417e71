import itertools
import math
from random import Random

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.similarity import planted
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.metrics import (
    Motion,
    PlayerGraph,
    best_clustering,
    edit_distances,
    measure_motion,
    time_score,
    within_range,
)
from dca_nodes.games.traces import Frame, Touch
from dca_nodes.messages import Action, Player


def graph(story):
    """From text such as "a0 b2.5": each feature's letter, and the time of its touch."""
    return PlayerGraph.of([Touch(float(word[1:]), word[0]) for word in story.split()])


def on_a_line(*places):
    return abs(np.subtract.outer(places, places))


def test_time_score_trades_health_for_time_and_its_range_includes_the_ends():
    assert [time_score(20, health) for health in (100, 50, 200, 0)] == [20, 40, 10, 2000]
    assert [within_range(score, [30, 10, 20]) for score in (9.9, 10, 25, 30, 30.1)] == [0, 1, 1, 1, 0]


def test_an_edge_sums_the_times_that_it_was_crossed():
    assert graph("a0 b2 a5 b5.5") == ({"a", "b"}, {("a", "b"): 2.5, ("b", "a"): 3})


@pytest.mark.parametrize(
    ("one", "other", "distance"),
    [
        ("a0 b2 c5", "a1 b3 c6", 0),
        ("a0 b2 c5", "a0 b4 c6", 2 + 1),
        ("a0 c5", "a0 b2 c5", 1 + (1 + 5) + (1 + 2) + (1 + 3)),
        ("a0 b2", "b0 a2", (1 + 2) + (1 + 2)),
        ("", "a0 b2", 1 + 1 + (1 + 2)),
        ("", "", 0),
    ],
)
def test_edit_distances_worked_out_on_paper(one, other, distance):
    assert edit_distances([graph(one), graph(other)]).tolist() == [[0, distance], [distance, 0]]


@pytest.mark.parametrize("seed", range(8))
def test_edit_distance_is_that_of_a_general_search_in_networkx(seed):
    import networkx

    chance, graphs, theirs = Random(seed), [], []
    for _ in range(2):
        route = [name for name, _ in itertools.groupby(chance.choices("abcd", k=6))]
        times = itertools.accumulate(chance.randint(1, 50) / 10 for _ in route)
        graphs.append(ours := PlayerGraph.of([*map(Touch, times, route)]))
        theirs.append(networkx.DiGraph())
        theirs[-1].add_nodes_from((node, {"id": node}) for node in sorted(ours.nodes))
        theirs[-1].add_weighted_edges_from((*edge, seconds) for edge, seconds in ours.edges.items())
    expected = networkx.graph_edit_distance(
        *theirs,
        node_subst_cost=lambda one, other: 0 if one == other else 1e6,
        edge_subst_cost=lambda one, other: abs(one["weight"] - other["weight"]),
        edge_del_cost=lambda edge: 1 + edge["weight"],
        edge_ins_cost=lambda edge: 1 + edge["weight"],
    )
    assert edit_distances(graphs)[0, 1] == pytest.approx(expected)


def test_a_clustering_worked_out_on_paper():
    found = best_clustering(on_a_line(0, 10, 2, 12))
    assert found.labels == (0, 1, 0, 1)
    assert found.spread == pytest.approx((2 / 11 + 2 / 9) / 2)
    assert found.companions(0) == [2]


def test_an_outlier_is_left_alone_and_twins_are_never_parted():
    assert best_clustering(on_a_line(0, 1, 2, 3, 50)).companions(4) == []
    assert best_clustering(on_a_line(7, 7, 7, 7, 9)).labels == (0, 0, 0, 0, 1)
    assert best_clustering(on_a_line(7, 7, 7, 7)).labels == (0, 0, 0, 0)
    assert best_clustering(on_a_line(*[7] * 13, 9, 9)).labels == (0,) * 13 + (1, 1)
    assert best_clustering(on_a_line(0, 1, 2)) is None


def plain_k_means(distances, centres):
    players = range(len(distances))
    while True:
        labels = tuple(min(centres, key=lambda centre: distances[player][centre]) for player in players)
        clusters = [[player for player in players if labels[player] == centre] for centre in centres]
        medoids = [min(it, key=lambda one: sum(distances[one][other] for other in it)) for it in clusters]
        if (moved := tuple(sorted(medoids))) == centres:
            return labels
        centres = moved


@pytest.mark.parametrize("seed", range(4))
def test_the_best_clustering_is_that_of_brute_force_scored_by_scikit_learn(seed):
    from sklearn.metrics import silhouette_score

    points = np.random.default_rng(seed).random((7, 2))
    distances = cdist(points, points)
    ends = {plain_k_means(distances, it) for k in range(2, 6) for it in itertools.combinations(range(7), k)}
    spreads = {labels: 1 - silhouette_score(distances, labels, metric="precomputed") for labels in ends}
    best = min(spreads, key=spreads.get)
    found = best_clustering(distances)
    assert found.exhaustive
    assert found.spread == pytest.approx(spreads[best])
    assert len(set(zip(found.labels, best, strict=True))) == len(set(best)) == len(set(found.labels))


@pytest.mark.parametrize("seed", range(6))
def test_planted_groups_among_21_players_are_recovered(seed):
    graphs, groups = planted(Random(seed))
    found = best_clustering(edit_distances(graphs))
    assert (found.labels, found.exhaustive) == (groups, False)


def test_the_drawn_search_follows_its_seed():
    points = np.random.default_rng(0).random((16, 5))
    assert best_clustering(cdist(points, points), seed=3) == best_clustering(cdist(points, points), seed=3)


@pytest.mark.parametrize(
    "distances", [[1, 2], [[0, 1], [2, 0]], [[0, -1], [-1, 0]], [[math.nan]], np.zeros((101, 101))]
)
def test_what_is_no_matrix_of_distances_is_refused(distances):
    with pytest.raises(BadInput):
        best_clustering(distances)


def frames_of(*states):
    return [Frame(at / 10, Player((0, 0, 0), **state), action=Action()) for at, state in enumerate(states)]


def test_motion_worked_out_on_paper():
    frames = frames_of(
        {"yaw": 175},
        {"yaw": -175, "velocity": (-300, 0, 0)},
        {"yaw": -175, "velocity": (0, 300, 190), "on_ground": False},
        {"yaw": 175, "velocity": (-200, 0, 110), "on_ground": False},
        {"yaw": 175},
    )
    motion = measure_motion([frames])
    assert (*motion.figures, motion.seconds) == pytest.approx((200, 50, 1 / 4, 150, 1 / 3, 0.4))
    halves = [measure_motion([part]) for part in (frames[:2], frames[1:])]
    assert Motion.pooled(halves).figures == pytest.approx(motion.figures)
    assert motion.gap(motion) == 0
    assert motion.gap(Motion(600, 50, 1 / 4, 0, 1 / 3, 1)) == pytest.approx((1 / 2 + 1) / 5)


def test_death_blasts_and_jump_pads_are_not_manner():
    assert measure_motion([frames_of({}, {"health": 0}, {"yaw": 90})]) is None
    for thrown in {"velocity": (0, 0, 300), "health": 60}, {"velocity": (0, 0, 720)}:
        assert measure_motion([frames_of({}, thrown | {"on_ground": False})]).jumps == 0
