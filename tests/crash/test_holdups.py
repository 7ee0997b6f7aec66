"""What could make a command wait, or the write-ahead log grow."""

import os
import sys
import threading
from contextlib import closing, suppress

import apsw
import pytest
from filelock import FileLock

from auwai import store
from auwai.errors import AuwaiError, BusyError
from auwai.git import command
from auwai.ledger.db import database, streaming
from auwai.sharing import held
from tests.sharing.support import bare_remote, function
from tests.support import chunk, wait_for

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc/locks and named pipes")
US = f"pid {os.getpid()} (`"


@pytest.fixture
def ann(project):
    project.write("src/a.py", function("a"))
    project.commit()
    project.call("index")
    project.call("read", ".")
    return project


def connected(project):
    return closing(apsw.Connection(str(project.database)))


@on_linux
def test_a_command_that_waits_says_for_whom(ann, monkeypatch):
    def let_go(message):
        said.append(message)
        holder.execute("ROLLBACK")

    monkeypatch.setattr(database, "QUIET_SECONDS", 0.01)
    said = []
    with connected(ann) as holder:
        holder.execute("BEGIN IMMEDIATE")
        with pytest.raises(BusyError) as busy, ann.ledger(timeout=0) as ledger:
            ledger.read(".")
        with ann.ledger(warn=let_go, timeout=30) as ledger:
            ledger.record("src/a.py:1", "text")
    assert US in str(busy.value)
    assert [message.startswith(f"waiting for {US}") for message in said] == [True]


@on_linux
def test_a_pull_that_waits_says_for_whom(ann, monkeypatch):
    def let_go(message):
        said.append(message)
        lock.release()

    monkeypatch.setattr(held, "QUIET_SECONDS", 0.01)
    bare_remote(ann)
    # Taken by another thread, as filelock refuses to wait for one's own.
    said, lock = [], FileLock(ann.root / ".git/auwai/transfer.lock", thread_local=False)
    (taker := threading.Thread(target=lock.acquire)).start()
    taker.join()
    with ann.ledger(warn=let_go) as ledger:
        ledger.pull()
    assert [message.startswith(f"waiting for {US}") for message in said] == [True]


@on_linux
def test_a_long_reader_is_named_while_it_holds_the_log_back(ann, monkeypatch):
    def warnings():
        said = []
        with ann.ledger(warn=said.append) as ledger:
            ledger.status()
        return said

    monkeypatch.setattr(database, "_LONG_WAL_BYTES", 200_000)
    with connected(ann) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM events").fetchall()
        assert warnings() == []
        for _ in range(3):
            ann.call("record", "src/a.py:1", "text")
        assert [message.startswith(f"a query of {US}") for message in warnings()] == [True]
        reader.execute("COMMIT")
        assert warnings() == []


@pytest.mark.parametrize("listing", ["chunks", "events"])
def test_a_paused_listing_lets_the_log_be_emptied_and_still_shows_one_state(
    project, monkeypatch, listing
):
    def is_emptied():
        with connected(project) as db, suppress(apsw.BusyError):
            db.pragma("user_version")
            return db.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_TRUNCATE) == (0, 0)

    monkeypatch.setattr(streaming, "_ROWS_AT_ONCE", 2)
    project.put_chunks(*(chunk(f"c{n}", f"m{n}.py") for n in range(7)))
    with project.ledger() as ledger:
        for number in range(6):
            ledger.read(f"c{number}")
        expected = list(getattr(ledger, listing)())
        paused = getattr(ledger, listing)()
        first = next(paused)
        ledger.read("c6")
        wait_for(is_emptied)
        assert [first, *paused] == expected != list(getattr(ledger, listing)())


@on_linux
@pytest.mark.parametrize("name", [".gitignore", "src/.gitignore", ".git/info/exclude"])
def test_a_named_pipe_that_git_waits_on_is_named(ann, monkeypatch, name):
    monkeypatch.setattr(command, "_SLOW_SECONDS", 0.02)
    (ann.root / name).unlink(missing_ok=True)
    os.mkfifo(ann.root / name)
    with ann.ledger(warn=None) as ledger:
        assert ledger.refresh().chunks == 1
        assert f"{name} is a named pipe" in ledger.doubts()[0]
        (ann.root / name).unlink()
        ledger.refresh()
        assert ledger.doubts() == []


@on_linux
def test_a_named_pipe_in_place_of_any_file_of_ours_hangs_nothing(ann, tmp_path, monkeypatch):
    def use():
        for method, *arguments in (["record", "src/a.py:1", "text"], ["show", "src"], ["refresh"]):
            with suppress(AuwaiError, OSError), ann.ledger(warn=None) as ledger:
                getattr(ledger, method)(*arguments)
        with suppress(AuwaiError, OSError):
            store.verify(ann.root)
        ended.append(True)

    monkeypatch.setattr(command, "_SLOW_SECONDS", 0.1)
    ended = []
    use()
    paths = [*ann.folder.iterdir(), *ann.root.glob(".git/auwai/**/*"), ann.root / "src/a.py"]
    paths += (ann.folder / f"auwai.sqlite{ending}" for ending in database.SIDE_FILES)
    for path in (path for path in paths if not path.is_dir()):
        with suppress(FileNotFoundError):
            path.rename(tmp_path / "aside")
        os.mkfifo(path)
        ended.clear()
        (user := threading.Thread(target=use, daemon=True)).start()
        user.join(60)
        assert ended, path
        path.unlink()
        with suppress(FileNotFoundError):
            (tmp_path / "aside").rename(path)
    assert len(ann.read_ids()) == 1
