import errno
import os
import random
import zlib

import pytest

import cams
from cams._attention.checkpoints import Checkpoints
from cams._state import kept_path, restore_state, write_state
from tests.cams.agents import Counter
from tests.cams.support import ROOT, society

FIRST, SECOND, THIRD = (cams.SavedState("Counter", 1, bytes([number])) for number in (1, 2, 3))


def test_a_checkpoint_torn_or_damaged_anywhere_gives_the_one_before(tmp_path):
    path = tmp_path / "state.cams"
    write_state(path, FIRST)
    write_state(path, SECOND)
    whole = path.read_bytes()
    assert cams.read_state(path) == SECOND
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        assert cams.read_state(path) == FIRST
    write_state(path, THIRD)
    path.write_bytes(path.read_bytes()[:-1] + b"?")
    assert cams.read_state(path) == FIRST


def test_a_full_disk_costs_neither_the_stored_state_nor_the_newest(tmp_path, monkeypatch, caplog):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "counter" / "state.cams"
    write_state(path, FIRST)
    monkeypatch.setattr(os, "fsync", full)
    checkpoints = Checkpoints(tmp_path)
    checkpoints.put(society(), "counter", SECOND)
    checkpoints.close()
    assert (cams.read_state(path), checkpoints.get(society(), "counter", "Counter")) == (FIRST, SECOND)
    assert list(path.parent.iterdir()) == [path]
    assert "No space left" in caplog.text


def test_a_second_run_of_one_society_reads_what_is_kept_but_leaves_it_alone(tmp_path, caplog):
    kept = society().with_node("counter", keep=True)
    write_state(kept_path("society", "counter"), FIRST)
    checkpoints = Checkpoints(tmp_path, may_keep=False)
    assert checkpoints.get(kept, "counter", "Counter") == FIRST
    checkpoints.put(kept, "counter", SECOND)
    checkpoints.close()
    assert cams.saved_state("society", "counter") == FIRST
    assert "is not kept" in caplog.text


def test_state_is_steady_only_once_work_has_left_most_of_it_unchanged(tmp_path):
    one, other = (cams.SavedState("Counter", 1, random.Random(seed).randbytes(9000)) for seed in (1, 2))
    grown = cams.SavedState("Counter", 1, other.data + b"more")
    checkpoints = Checkpoints(tmp_path)
    for saved, has_worked, steady in [
        (one, False, None),
        (one, False, None),
        (one, True, one),
        (one, False, one),
        (other, True, None),
        (other, False, None),
        (grown, False, grown),
    ]:
        checkpoints.put(society(), "counter", saved, has_worked=has_worked)
        assert checkpoints.steady("counter") == steady
    checkpoints.close()


def test_another_agents_state_is_set_aside_not_overwritten(tmp_path):
    write_state(tmp_path / "state.cams", FIRST)
    for _ in range(3):
        write_state(tmp_path / "state.cams", cams.SavedState("Other", 1, b"\0"))
    assert cams.read_state(tmp_path / "state.Counter.cams") == FIRST


def test_the_stored_sample_opens_and_a_newer_or_foreign_file_is_refused(tmp_path):
    sample, path = ROOT / "tests/samples/state-v1.cams", tmp_path / "state.cams"
    assert cams.read_state(sample).state["knocks"] == [1, 2, 3]
    path.write_bytes(sample.read_bytes().replace(b"STATE\1", b"STATE\2"))
    with pytest.raises(cams.SocietyError, match="newer cams"):
        cams.read_state(path)
    path.write_text("hello")
    with pytest.raises(cams.SocietyError, match="damaged"):
        cams.read_state(path)


def test_state_from_newer_code_is_refused():
    with pytest.raises(cams.CamsError, match="version 2"):
        restore_state(Counter.create(), cams.SavedState("Counter", 2, b"\0"))


def test_a_checkpoint_that_cannot_be_opened_or_decoded_is_named(tmp_path):
    with pytest.raises(cams.SocietyError, match=r"cannot read .*Is a directory"):
        cams.read_state(tmp_path)
    (tmp_path / "state").write_bytes(b"CAMSSTATE\1" + zlib.crc32(b"\1").to_bytes(4) + b"\1")
    with pytest.raises(cams.SocietyError, match="is damaged"):
        cams.read_state(tmp_path / "state")
    with pytest.raises(cams.SocietyError, match="state of Counter is damaged"):
        _ = cams.SavedState("Counter", 1, b"\x81\x80\0").state
