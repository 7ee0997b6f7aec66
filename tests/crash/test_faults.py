"""Writes, fsyncs and renames that fail, one after another."""

import errno
import itertools
import math
import os
import random
import shutil
import subprocess
import sys
from contextlib import closing
from functools import partial

import apsw
import pytest

from auwai.errors import LedgerError
from auwai.ledger.db import database
from tests.crash import scenes
from tests.crash.faults import Fault, failing_files, failing_sqlite
from tests.support import AUWAI

each_operation = pytest.mark.parametrize("operation", scenes.SCENES)


def no_space():
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.fixture
def scene(tmp_path, operation, monkeypatch):
    monkeypatch.setenv("AUWAI_AUTHOR", "ann@example.com")  # which spares asking git
    return scenes.SCENES[operation](tmp_path, random.Random(1), 2)


def files(scene):
    """All that a failure left, but for what the next attempt makes again without looking."""
    found = scenes.Saved(scene.project.root).files
    return {
        path: content for path, content in found.items() if not path.endswith(("-shm", ".backup"))
    }


def fail_in_turn(scene, failing, faults, expected):
    """Whether each attempt committed, up to the first that ended before its fault."""
    outcomes, last = [], None
    for fault in faults:
        scene.saved.restore()
        acknowledged = False
        try:
            with failing(fault), scene.project.ledger() as ledger:
                scene.operate(ledger)
                acknowledged = True
        except expected:
            assert fault.calls >= fault.first
        if isinstance(scene, scenes.Record):
            assert scene.is_written() == acknowledged  # or a retry would double the finding
        # Most failures within one transaction leave the same bytes, which need only one check.
        left = acknowledged, files(scene)
        outcomes.append(outcomes[-1] if left == last else scene.check(acknowledged))
        if isinstance(scene, scenes.Append):
            assert outcomes[-1] == acknowledged
        if fault.calls < fault.first:
            break
        last = left
    return outcomes


@each_operation
def test_every_write_and_fsync_of_sqlite_fails_in_turn(scene, operation):
    step = 7 if operation in ("refresh", "rebuild") else 1  # they commit as a sync does
    faults = (Fault(first, apsw.IOError) for first in itertools.count(1, step))
    outcomes = fail_in_turn(scene, failing_sqlite, faults, LedgerError)
    assert set(outcomes[:-1]) == {False, True}


@each_operation
def test_the_disk_fills_up_and_stays_full(scene):
    faults = (Fault(first, apsw.FullError, lasting=True) for first in itertools.count(1, 41))
    assert False in fail_in_turn(scene, failing_sqlite, faults, LedgerError)


@each_operation
def test_the_disk_takes_every_write_and_is_full_only_at_the_fsync(scene):
    """As a network disk does. The commit that failed then stands whole in the write-ahead log."""
    faults = (Fault(first, apsw.FullError, lasting=True) for first in itertools.count(1))
    outcomes = fail_in_turn(scene, partial(failing_sqlite, writes=False), faults, LedgerError)
    assert set(outcomes) == {False, True}


def test_a_failed_commit_is_erased_and_those_before_it_stay(tmp_path):
    path, copy = tmp_path / "first.sqlite", tmp_path / "copy.sqlite"
    fault = Fault(math.inf, apsw.FullError)
    with failing_sqlite(fault, writes=False), closing(database.connect(path, create=True)) as db:
        with db.writing():
            db.set_meta(kept=1)
        fault.first = fault.calls + 1
        with pytest.raises(apsw.FullError), db.writing():
            db.set_meta(failed=1)
        for ending in ("", "-wal"):  # as a kill would leave them
            shutil.copy(f"{path}{ending}", f"{copy}{ending}")
        with db.writing():
            db.set_meta(later=1)
        assert [db.meta(key) for key in ("kept", "failed", "later")] == [1, None, 1]
    with closing(database.connect(copy)) as db:
        assert [db.meta(key) for key in ("kept", "failed")] == [1, None]


@each_operation
def test_every_write_fsync_and_rename_of_the_other_files_fails_in_turn(scene, operation):
    faults = (Fault(first, no_space) for first in itertools.count(1))
    outcomes = fail_in_turn(scene, failing_files, faults, OSError)
    # The others write to those files only after the commit.
    assert (False in outcomes) == (operation in ("record", "pull"))


@pytest.mark.parametrize("operation", ["record"])
def test_ctrl_c_before_the_commit_takes_the_line_back(scene):
    for first in (1, 2):  # its write, and its fsync
        scene.saved.restore()
        with pytest.raises(KeyboardInterrupt), failing_files(Fault(first, KeyboardInterrupt)):
            scene.run()
        assert not scene.is_written()
        assert not scene.check(False)


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
@pytest.mark.parametrize("operation", ["record"])
def test_the_command_reports_in_one_line_that_no_file_can_grow(scene):
    scene.saved.restore()
    # 64 blocks of 512 bytes hold SQLite's shared memory file, but no transaction of ours.
    limited = [
        "sh",
        "-c",
        'ulimit -f 64; exec "$@"',
        "sh",
        *AUWAI,
        "record",
        "m0.py:1",
        scenes.TEXT,
    ]
    done = subprocess.run(limited, cwd=scene.project.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.startswith("error: ")
    assert not scene.is_written()
    assert not scene.check(False)
