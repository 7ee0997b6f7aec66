"""The logs in git's folder, and push and pull."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from auwai import store
from auwai.ledger.db import database
from auwai.ledger.index import queries
from auwai.ledger.journal import Journal
from auwai.ledger.log.event_types import READ, ReadEntry, Reads
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors
from benchmarks import synthetic
from benchmarks.timing import AUWAI, Figure, Run, expect, in_turn, measure, run, summarise


def _git(folder: Path, *arguments: object) -> str:
    who = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    command = ["git", *who, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def _auwai(root: Path, *arguments: object, **expected: object) -> Run:
    done = run([AUWAI, *arguments, "--json"], root)
    expect({key: done.json()[key] for key in expected}, expected)
    return done


def _indexed(root: Path, chunks: int) -> Path:
    synthetic.write_index(root / ".auwai/chunks.jsonl", chunks)
    store.sync_index(root)
    return root


def _repository(root: Path, chunks: int) -> Path:
    root.mkdir()
    _git(root, "init")
    _git(root, "commit", "--allow-empty", "-m", "Start")
    return _indexed(root, chunks)


def _worktree(main: Path, name: str, chunks: int) -> Path:
    _git(main, "worktree", "add", "--detach", main.with_name(name))
    return _indexed(main.with_name(name), chunks)


def _ids(root: Path) -> list[str]:
    with store.Ledger(root) as ledger:
        return [chunk.id for chunk in ledger.chunks() if chunk.scope != "vendor"]


def _in_turn(subject: str, runs: int, works: dict[str, Callable[[int], Run]]) -> Iterator[Figure]:
    return in_turn(subject, runs, {(work, "auwai"): once for work, once in works.items()})


def _idle(folder: Path, logs: int, runs: int) -> Iterator[Figure]:
    alone, shared = (_repository(folder / name, 1000) for name in ("alone", "shared"))
    for id in _ids(shared)[:logs]:
        # A ledger that is made again starts a log of its own.
        (shared / ".auwai/auwai.sqlite").unlink()
        with store.Ledger(shared, warn=None) as ledger:
            ledger.read(id)
    expect(len(list((shared / ".git/auwai/marks").iterdir())), logs)
    yield from _in_turn(
        "logs that have not changed",
        runs,
        {
            "status, with no log": lambda _: _auwai(alone, "status", read_chunks=0),
            f"status, with {logs} logs": lambda _: _auwai(shared, "status", read_chunks=logs),
        },
    )


def _add_reads(root: Path, events: int) -> None:
    """In one transaction, as a million commands would take a day. The first chunks stay unread."""
    ids = _ids(root)[100:]
    with closing(database.connect(root / ".auwai/auwai.sqlite")) as db, db.writing():
        journal = Journal(db, Actor("bench"), root)
        marks = anchors.of_chunks(db, queries.chunks_by_id(db, ids))
        entries = [Reads([ReadEntry(anchor)]) for anchor in marks]
        for number in range(events):
            journal.append(READ, entries[number % len(entries)])
        journal.settle()
    store.sync_index(root)


def _one_event(folder: Path, lengths: list[int], runs: int) -> Iterator[Figure]:
    def taking_in(length: int) -> Callable[[int], Run]:
        writer = _repository(folder / f"writer{length}", 10_000)
        _add_reads(writer, length)
        reader, ids = _worktree(writer, f"reader{length}", 10_000), _ids(writer)

        def once(number: int) -> Run:
            _auwai(writer, "read", ids[number], chunks=1)
            return _auwai(reader, "sync", received=1)

        return once

    works = {f"sync of one new event, after {n:,}": taking_in(n) for n in lengths}
    yield from _in_turn("a worktree's log", runs, works)


def _transfer(folder: Path, reads: int, runs: int) -> Iterator[Figure]:
    writer, remote = _repository(folder / "writer", reads), folder / "remote.git"
    _git(folder, "init", "--bare", remote)
    _git(remote, "config", "receive.unpackLimit", "1")  # so that each push stays a pack to weigh
    _auwai(writer, "read", ".", chunks=reads)
    with store.Ledger(writer) as ledger:  # marks wait until their files are committed
        for path in {writer / chunk.path for chunk in ledger.chunks()}:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    _git(writer, "add", ".")
    _git(writer, "commit", "-m", "The files")
    backup = shutil.copy(run([AUWAI, "events", "--json"], writer).output, folder / "backup.jsonl")
    subject, pushed = f"{reads:,} reads", []
    for work in ("first push", "push of one more read"):
        before = set(remote.glob("objects/pack/*.pack"))
        done = _auwai(writer, "push", remote, problems=[], waiting=0)
        (pack,) = set(remote.glob("objects/pack/*.pack")) - before
        pushed.append(pack.stat().st_size)
        yield summarise(subject, f"{work}, {pushed[-1]:,} bytes", "auwai", [done])
        _auwai(writer, "read", _ids(writer)[0], chunks=1)
    expect(pushed[1] < 2000, True)

    def fresh(*command: object) -> Callable[[int], Run]:
        def once(_: int) -> Run:
            shutil.rmtree(clone := folder / "clone", ignore_errors=True)
            done = _auwai(_repository(clone, reads), *command)
            _auwai(clone, "status", percent=100)
            return done

        return once

    yield measure(subject, "pull into a fresh clone", "auwai", runs, fresh("pull", remote))
    yield measure(subject, "merge into a fresh clone", "auwai", runs, fresh("merge", backup))


def figures(folder: Path, quick: bool) -> Iterator[Figure]:
    yield from _idle(folder, 3 if quick else 200, 1 if quick else 20)
    yield from _one_event(folder, [100] if quick else [1000, 1_000_000], 1 if quick else 12)
    yield from _transfer(folder, 2000 if quick else 100_000, 1 if quick else 3)
