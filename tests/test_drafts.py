"""What a kill in the middle of a write leaves, and who clears it."""

import errno
import inspect
import os
import signal
import subprocess
import sys

import pytest

from cams import _drafts
from cams._files import write_atomically
from cams._wire import keys
from dca_nodes import drafts

KILLED = """
import os, signal, sys
from pathlib import Path
from cams._wire import keys
{module}
{prepare}
setattr({moment}, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
{write}
"""
WRITE = "files.write_atomically(Path(sys.argv[1]), b'new')"
WRITING, RENAMING = "os, 'fsync'", "Path, 'replace'"
AS_ON_NFS = "os.O_TMPFILE = os.O_DIRECTORY"


def kill(moment, path, *, module="import cams._files as files", prepare="", write=WRITE):
    code = KILLED.format(module=module, prepare=prepare, moment=moment, write=write)
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize("module", ["import cams._files as files", "from dca_nodes import files"])
def test_a_kill_while_writing_leaves_the_old_file_and_nothing_else(tmp_path, module):
    (path := tmp_path / "file").write_bytes(b"old")
    kill(WRITING, path, module=module)
    assert (names(tmp_path), path.read_bytes()) == ({"file"}, b"old")


@pytest.mark.parametrize(("moment", "prepare"), [(RENAMING, ""), (WRITING, AS_ON_NFS)])
def test_a_draft_that_had_a_name_goes_with_the_next_write_to_its_folder(tmp_path, moment, prepare):
    kill(moment, tmp_path / "file", prepare=prepare)
    assert len(names(tmp_path)) == 1
    write_atomically(tmp_path / "other", b"")
    assert names(tmp_path) == {"other"}


def test_a_kill_while_the_secret_key_is_made_leaves_no_copy(cams_home):
    kill("Path, 'hardlink_to'", "", write="keys.secret_key()")
    keys.secret_key()
    assert names(cams_home / "keys") == {"secret"}


def test_the_releases_drafts_of_the_file_go_and_a_users_files_and_a_live_draft_stay(tmp_path):
    mine = {".file.swp", ".file.20260131", ".file.1a2b3c4d.bak", ".other.1a2b3c4d", "file.1a2b3c4d"}
    for name in (*mine, ".file.1a2b3c4d"):
        (tmp_path / name).write_text("something")
    with _drafts.drafted(tmp_path / "file", b"slow") as live:
        write_atomically(tmp_path / "file", b"quick")
        assert names(tmp_path) == {*mine, "file", live.name}


def test_a_full_disk_is_reported_with_the_files_name_and_leaves_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left on device: '.*/file'$"):
        write_atomically(tmp_path / "file", b"new")
    assert not names(tmp_path)


def test_the_libraries_twin_is_the_same_code():
    ours, theirs = (inspect.getsource(it).replace(it.__doc__, "") for it in (_drafts, drafts))
    assert ours == theirs
