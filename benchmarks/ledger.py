"""Syncs and everyday commands on seeded indexes."""

import os
import random
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import orjson

from auwai import store
from auwai.ledger import anchors, database, events
from auwai.ledger.event_types import READ, SYNCED, ReadEntry, Reads
from auwai.ledger.events import Actor
from auwai.ledger.journal import Journal
from benchmarks import synthetic
from benchmarks.timing import AUWAI, IMPORTS, Figure, Run, expect, measure, run, summarise

_PLAIN = (sys.executable, Path(__file__).with_name("plain.py"))
FLOOR = (sys.executable, Path(__file__).with_name("floor.py"))


class Case:
    """A repository with a seeded index, and variants of that index to swap in."""

    def __init__(self, folder: Path, size: int) -> None:
        self.size, self.root = size, folder / "repository"
        self.index = self.root / ".auwai" / "chunks.jsonl"
        self.variants = {name: folder / name for name in ("first", "file", "all", "shuffled")}
        synthetic.write_index(self.variants["first"], size)
        lines = self.variants["first"].read_bytes().splitlines(keepends=True)
        files = [
            (path, list(group))
            for path, group in groupby(lines, lambda line: line.split(b'"')[7].decode())
        ]
        self.paths = [path for path, _ in files]
        # A file of usual size, among those that get read.
        middle = next(n for n in range(len(files) // 4 * 2, len(files), 2) if len(files[n][1]) > 15)
        self.edited = [orjson.loads(line) for line in files[middle][1]]
        self.half = sum(len(group) for _, group in files[::2])
        files[middle][1][:] = map(_rehashed, files[middle][1])
        self.variants["file"].write_bytes(b"".join(line for _, group in files for line in group))
        self.variants["all"].write_bytes(b"".join(map(_rehashed, lines)))
        random.Random(1).shuffle(lines)
        self.variants["shuffled"].write_bytes(b"".join(lines))
        self.index.parent.mkdir(parents=True)
        self.put("first")

    def put(self, variant: str) -> None:
        self.index.unlink(missing_ok=True)
        os.link(self.variants[variant], self.index)
        time.sleep(0.05)  # as between a user's two commands: the stamp can then be trusted

    def auwai(self, *arguments: object, **expected: object) -> Run:
        done = run([AUWAI, *arguments, "--json"], self.root)
        for key, value in expected.items():
            expect(done.json()[key], value)
        return done

    def other(self, command: tuple[object, ...], expected: object) -> Run:
        done = run(command, self.root)
        expect(done.json(), expected)
        return done

    def plain(self) -> Run:
        return self.other(_PLAIN, {"chunks": self.size})

    def forget(self, pattern: str) -> None:
        for path in self.root.rglob(pattern):
            path.unlink()


def _rehashed(line: bytes) -> bytes:
    return line.replace(b'"hash":"', b'"hash":"x')


def figures(folder: Path, size: int, quick: bool) -> Iterator[Figure]:
    case = Case(folder, size)
    slow, fast = (1, 2) if quick else (3, 12)
    subject = f"{size:,} chunks"
    yield from _loads(case, subject, slow)
    yield from _changes(case, subject, slow, fast, plain=True)
    yield from _commands(case, subject, fast)

    findings = min(size // 10, 10_000) if quick else 10_000
    synthetic.write_findings(case.index.with_name("findings.jsonl"), case.index, size // findings)
    with store.Ledger(case.root) as ledger:
        expect(ledger.read(*case.paths[::2]).chunks, case.half)
    subject += f", half read, {findings:,} findings"
    yield from _changes(case, subject, 1, fast, plain=False)
    yield from _commands(case, subject, fast)
    yield from _whole_ledger(case, subject)


def _loads(case: Case, subject: str, runs: int) -> Iterator[Figure]:
    def ours(_: int) -> Run:
        case.forget("auwai.sqlite*")
        return case.auwai("sync", added=case.size, chunks=case.size)

    def plain(_: int) -> Run:
        case.forget("plain.sqlite*")
        return case.plain()

    yield measure(subject, "first load", "auwai", runs, ours)
    yield measure(subject, "first load", "plain", runs, plain)
    parse = (*FLOOR, "parse")
    yield measure(subject, "first load", "floor", runs, lambda _: case.other(parse, case.size))


def _changes(case: Case, subject: str, slow: int, fast: int, *, plain: bool) -> Iterator[Figure]:
    def swapping(variant: str, sync: Callable[[], Run]) -> Callable[[int], Run]:
        def once(number: int) -> Run:
            case.put("first" if number % 2 else variant)
            return sync()

        return once

    for work, variant, runs, changed in (
        ("one file changed", "file", fast, len(case.edited)),
        ("every line changed", "all", 2, case.size),
        ("every line reordered", "shuffled", 2, 0),
    ):

        def sync(changed: int = changed) -> Run:
            return case.auwai("sync", changed=changed, added=0, removed=0)

        # An even number of runs, so that the ledger ends with the first variant.
        yield measure(subject, work, "auwai", runs, swapping(variant, sync))
        if plain:
            runs = slow if variant == "file" else 1
            yield measure(subject, work, "plain", runs, swapping(variant, case.plain))
            case.put("first")
    if plain:
        floor, size = (*FLOOR, "hash"), case.index.stat().st_size
        yield measure(subject, "one file changed", "floor", fast, lambda _: case.other(floor, size))


def _commands(case: Case, subject: str, runs: int) -> Iterator[Figure]:
    chunk = case.edited[1]
    total = case.auwai("sync", chunks=case.size).json()["chunks"]

    def search(_: int) -> Run:
        done = case.auwai("search", chunk["symbol"])
        expect(chunk["id"] in done.output.read_text(), True)
        return done

    def status(_: int) -> Run:
        done = case.auwai("status")
        expect(done.json()["chunks"] + done.json()["uncounted_chunks"], total)
        return done

    commands: dict[str, Callable[[int], Run]] = {
        "import apsw, orjson, click": lambda _: run(IMPORTS, case.root),
        "sync, nothing changed": lambda _: case.auwai("sync", changed=0, chunks=total),
        "read": lambda n: case.auwai("read", case.edited[n]["id"], chunks=1),
        "record": lambda _: case.auwai("record", chunk["id"], "A note.", chunk_id=chunk["id"]),
        "search": search,
        "status": status,
    }
    # In turn, so that a slow minute on the machine weighs on the commands and the imports alike.
    rounds = [{work: once(number) for work, once in commands.items()} for number in range(runs)]
    for work in commands:
        tool = "floor" if work.startswith("import") else "auwai"
        yield summarise(subject, work, tool, [each[work] for each in rounds])


def _whole_ledger(case: Case, subject: str) -> Iterator[Figure]:
    """Commands whose work is the whole ledger, to see how they grow."""

    def listing(_: int) -> Run:
        done = case.auwai("chunks")
        expect(done.lines(), case.size)
        return done

    status = case.auwai("status").json()
    unread = status["chunks"] - status["read_chunks"]
    yield measure(subject, "chunks", "auwai", 1, listing)
    yield measure(subject, "plan", "auwai", 1, lambda _: case.auwai("plan", chunks=unread))
    yield measure(subject, "rebuild", "auwai", 1, lambda _: case.auwai("rebuild", chunks=case.size))
    yield measure(subject, "verify", "auwai", 1, lambda _: case.auwai("verify", ok=True))


def log_figures(folder: Path, lengths: list[int], quick: bool) -> Iterator[Figure]:
    """The same small index under a longer and longer log."""
    case = Case(folder, 1000 if quick else 10_000)
    case.auwai("sync", chunks=case.size)
    for length in lengths:
        _lengthen_log(case, length)
        subject = f"{length:,} events"
        yield from _commands(case, subject, 2 if quick else 12)

        def listing(_: int, length: int = length) -> Run:
            done = case.auwai("events")
            expect(done.lines() >= length, True)
            return done

        yield measure(subject, "events", "auwai", 1, listing)
        yield measure(subject, "verify", "auwai", 1, lambda _: case.auwai("verify", ok=True))
    shutil.rmtree(case.root)


def _lengthen_log(case: Case, length: int) -> None:
    """One read to four syncs, in one transaction: a million commands would take a day."""
    path = case.index.with_name("auwai.sqlite")
    with closing(database.connect(path)) as db, db.writing():
        journal = Journal(db, Actor("bench"), case.root)
        ids, rng = db.column("SELECT id FROM chunks"), random.Random(length)
        synced = SYNCED.decode(events.from_row(next(events.rows(db, "seq = 1"))))
        for number in range(events.head(db)[0], length):
            if number % 5:
                journal.append(SYNCED, synced)
            else:
                journal.append(READ, Reads([ReadEntry(anchors.of_chunk(db, rng.choice(ids)))]))
        journal.settle()
