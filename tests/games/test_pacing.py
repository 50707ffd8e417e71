from hypothesis import given, strategies as st

from dca_nodes.games.pacing import UNSTEADY_FRAMES, Pacer


def play(arrivals, max_age=0.5):
    """`arrivals[n]` are the ticks whose answers come during frame n, which opens tick n + 1."""
    acted, missed, expected, stops = [], [], [], []
    pacer = Pacer(max_age, lambda tick, _: acted[-1].append(tick), missed.append)
    for frame, ticks in enumerate(arrivals):
        acted.append([])
        stops += [frame] * pacer.is_overdue
        pacer.begin(frame / 10)
        expected.append(pacer.expected)
        pacer.opened(frame + 1)
        for tick in ticks:
            pacer.offer(tick, tick)
    return acted, missed, expected, stops


def test_a_near_mind_is_never_waited_for():
    assert play([[1], [], [3], [4]]) == ([[1], [], [3], [4]], [], [()] * 4, [2])


def test_a_far_mind_has_its_distance_measured_and_is_stopped_only_beyond_it():
    acted, missed, expected, stops = play([[], [], [1], [2], [], [], [], []])
    assert (acted[2:4], missed) == ([[1], [2]], [])
    assert expected[3] == (0.1, 0.2)
    assert stops == [1, 2, 7]


def test_an_answer_that_is_too_old_or_overtaken_is_missed():
    assert play([[], [], [], [1, 3], [2]], max_age=0.2)[:2] == ([[], [], [], [3], []], [1, 2])


def test_one_hiccup_costs_one_action_and_leaves_no_delay():
    acted, missed, expected, _ = play([[1], [], [2, 3], [4], [5]])
    assert (acted, missed, set(expected)) == ([[1], [], [2], [4], [5]], [3], {()})


def test_on_an_unsteady_link_answers_wait_their_turn():
    pairs = UNSTEADY_FRAMES // 2
    acted, missed, *_ = play([ticks for n in range(pairs) for ticks in ([], [2 * n + 1, 2 * n + 2])])
    assert missed == [2]
    assert acted[3:] == [[tick] for tick in range(3, 2 * pairs)]


def test_the_frames_of_a_level_that_is_over_are_neither_acted_on_nor_missed():
    news = []
    pacer = Pacer(0.5, lambda *_: news.append("acted"), news.append)
    pacer.begin(0.0)
    pacer.opened(1)
    pacer.leave()
    pacer.offer(1, "late")
    assert news == [] and not pacer.is_overdue


@given(st.lists(st.integers(0, 8), max_size=60))
def test_whatever_the_delays_one_young_answer_a_frame_is_used_in_order_and_the_rest_are_missed(delays):
    arrivals = [[n + 1 for n, delay in enumerate(delays) if n + delay == frame] for frame in range(70)]
    acted, missed, *_ = play(arrivals)
    used = [tick for ticks in acted for tick in ticks]
    assert all(len(ticks) <= 1 for ticks in acted) and used == sorted(used)
    assert all(frame + 1 - tick <= 5 for frame, ticks in enumerate(acted) for tick in ticks)
    assert sorted(used + missed) == list(range(1, len(delays) + 1))
