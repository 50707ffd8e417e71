"""When a node saves."""

import math

from pytest import approx

from cams._node.checkpoint_schedule import FIRST_CHECKPOINT, CheckpointSchedule


def test_nothing_is_due_before_the_beginning_and_the_first_comes_early():
    schedule = CheckpointSchedule(5.0)
    schedule.note_checkpoint(1.0, 2.0)
    assert schedule.due_at == math.inf
    schedule.begin(10.0)
    assert schedule.due_at == 10.0 + FIRST_CHECKPOINT


def test_a_quick_checkpoint_is_put_off_once_so_that_it_ends_with_the_lull():
    schedule = CheckpointSchedule(5.0)
    schedule.begin(0.0)
    schedule.note_checkpoint(1.0, 1.002)
    assert schedule.due_at == approx(6.002)
    assert [schedule.put_off(7.0, 0.01), schedule.put_off(7.008, 0.01)] == [True, False]
    assert schedule.due_at == approx(7.008)


def test_a_slow_checkpoint_is_never_put_off_and_comes_more_rarely():
    schedule = CheckpointSchedule(5.0)
    schedule.begin(0.0)
    schedule.note_checkpoint(1.0, 2.0)
    assert schedule.due_at == approx(52.0)
    assert not schedule.put_off(52.0, 0.01)
