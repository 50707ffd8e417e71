from cams._bootstrap.governor import Contender, to_suspend
from cams._bootstrap.restarts import RestartPolicy, allowed_silence
from cams._runs import LOG_LIMIT, LogReader, Run


def live_and_die(policy, at, lasting):
    policy.running(at)
    return policy.delay_after_crash(now=at + lasting, last_heard_at=at + lasting)


def test_restarts_back_off_and_then_stop():
    policy = RestartPolicy()
    assert [live_and_die(policy, at, 0.1) for at in range(7)] == [0, 0.1, 0.2, 0.4, 0.8, 1.6, None]


def test_a_stable_run_clears_the_count_but_a_long_hang_does_not():
    policy = RestartPolicy()
    live_and_die(policy, 0, 0.1)
    policy.running(1)
    assert policy.delay_after_crash(now=30, last_heard_at=1) == 0.1
    assert live_and_die(policy, 40, 5) == 0


def test_a_starting_node_has_time_for_its_imports():
    assert allowed_silence(2, 0.5, starting=False) == 2.5
    assert allowed_silence(2, 0.5, starting=True) == 60


def test_only_a_greedy_node_is_suspended_and_only_for_a_higher_one_that_is_short_of_a_processor():
    hog, light = Contender(0, greedy=True, runnable=True), Contender(0, greedy=False, runnable=True)
    urgent = Contender(5, greedy=False, runnable=True)
    assert to_suspend({1: hog, 2: hog, 3: light, 4: urgent}, processors=2) == {1, 2}
    assert to_suspend({1: hog, 4: urgent}, processors=2) == set()
    assert to_suspend({1: hog, 2: hog, 3: light, 4: urgent._replace(runnable=False)}, processors=2) == set()


def test_the_log_stays_bounded_and_a_follower_misses_no_line(tmp_path):
    run = Run("name", "id", str(tmp_path), "")
    reader, lines = LogReader(run, "talker"), []
    for number in range(12):
        run.write_log("talker", f"{number}\n{'x' * (LOG_LIMIT // 4)}")
        run.write_log("other", "not asked for")
        lines += reader.new_lines()
    assert [line.split()[-1] for line in lines[::2]] == [str(number) for number in range(12)]
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 2.5 * LOG_LIMIT
