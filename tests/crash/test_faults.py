"""Writes and fsyncs that fail, one after another."""

import errno
import itertools
import os
import random
import subprocess
import sys
from contextlib import contextmanager

import apsw
import pytest

from auwai.errors import LedgerError
from tests.crash import scenes
from tests.support import AUWAI

TEXT = "recorded while the disk fails"

pytestmark = pytest.mark.parametrize("operation", scenes.OPERATIONS)


class Fault:
    """Raises at call number `first`; if `lasting`, at every later one too."""

    def __init__(self, first, error, lasting=False):
        self.first, self.error, self.lasting = first, error, lasting
        self.calls = 0

    def __call__(self):
        self.calls += 1
        if self.calls == self.first or (self.lasting and self.calls > self.first):
            raise self.error()


@contextmanager
def failing_sqlite(fault):
    class File(apsw.VFSFile):
        def xWrite(self, data, offset):
            fault()
            super().xWrite(data, offset)

        def xSync(self, flags):
            fault()
            super().xSync(flags)

    class Disk(apsw.VFS):
        def xOpen(self, name, flags):
            return File(real, name, flags)

    real = apsw.vfs_names()[0]
    disk = Disk("failing", real, makedefault=True)
    try:
        yield
    finally:
        disk.unregister()
        apsw.set_default_vfs(real)


@contextmanager
def failing_files(fault):
    def guarded(function):
        return lambda *arguments: fault() or function(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", guarded(os.fsync))
        patch.setattr(os, "replace", guarded(os.replace))
        yield


@pytest.fixture
def scene(tmp_path, operation):
    """Gives a fresh copy of one project, and a check of what an attempt left of it."""
    rng = random.Random(1)
    template = scenes.set_up(tmp_path / "template", operation, rng, 2)
    scenes.give_work(template, operation, rng, 2)

    def fresh():
        return scenes.copy_of(template, tmp_path / "copy")

    spared = fresh()
    before = scenes.state(spared)
    spared.call(operation, *scenes.arguments(operation, TEXT))
    after = scenes.state(spared)
    assert before != after
    return fresh, lambda project, ok: scenes.check(project, operation, TEXT, before, after, ok)


def fail_in_turn(scene, operation, failing, faults, expected):
    """Whether each attempt committed, up to the first that ended before its fault."""
    fresh, check = scene
    outcomes = []
    for fault in faults:
        project, acknowledged = fresh(), False
        try:
            with failing(fault), project.ledger() as ledger:
                getattr(ledger, operation)(*scenes.arguments(operation, TEXT))
                acknowledged = True
        except expected:
            assert fault.calls >= fault.first
        outcomes.append(check(project, acknowledged))
        if fault.calls < fault.first:
            break
    return outcomes


def test_every_write_and_fsync_of_sqlite_fails_in_turn(scene, operation):
    faults = (Fault(first, apsw.IOError) for first in itertools.count(1))
    outcomes = fail_in_turn(scene, operation, failing_sqlite, faults, LedgerError)
    assert set(outcomes[:-1]) == {False, True}


def test_the_disk_fills_up_and_stays_full(scene, operation):
    faults = (Fault(first, apsw.FullError, lasting=True) for first in itertools.count(1, 13))
    assert False in fail_in_turn(scene, operation, failing_sqlite, faults, LedgerError)


def test_every_fsync_and_rename_of_the_other_files_fails_in_turn(scene, operation):
    def full():
        return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    faults = (Fault(first, full) for first in itertools.count(1))
    outcomes = fail_in_turn(scene, operation, failing_files, faults, OSError)
    # The others only read those files, or export to them after the commit.
    assert (False in outcomes) == (operation == "record")


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
def test_the_command_reports_in_one_line_that_no_file_can_grow(scene, operation):
    fresh, check = scene
    project = fresh()
    command = [*AUWAI, operation, *scenes.arguments(operation, TEXT)]
    # 64 blocks of 512 bytes hold SQLite's shared memory file, but no transaction of ours.
    limited = ["sh", "-c", 'ulimit -f 64; exec "$@"', "sh", *command]
    done = subprocess.run(limited, cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.startswith("error: ")
    assert not check(project, False)
