"""A disk that fails on cue."""

import io
import os
from contextlib import contextmanager

import apsw
import pytest

from auwai.formats import disk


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
def failing_sqlite(fault, writes=True):
    class File(apsw.VFSFile):
        def xWrite(self, data, offset):
            if writes:
                fault()
            super().xWrite(data, offset)

        def xSync(self, flags):
            fault()
            super().xSync(flags)

    class Disk(apsw.VFS):
        def xOpen(self, name, flags):
            return File(real, name, flags)

    real = apsw.vfs_names()[0]
    failing = Disk("failing", real, makedefault=True)
    try:
        yield
    finally:
        failing.unregister()
        apsw.set_default_vfs(real)


@contextmanager
def failing_files(fault):
    class File(io.FileIO):
        def write(self, data):
            try:
                fault()
            except BaseException:
                super().write(data[: len(data) // 2])
                raise
            return super().write(data)

    def open_failing(path, mode, buffering):
        if mode in ("rb", "a+b"):
            return open(path, mode, buffering)
        return io.BufferedWriter(File(path, mode)) if mode == "xb" else File(path, mode)

    def guarded(function):
        return lambda *arguments: fault() or function(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(disk, "open", open_failing, raising=False)
        patch.setattr(os, "fsync", guarded(os.fsync))
        patch.setattr(os, "replace", guarded(os.replace))
        yield
