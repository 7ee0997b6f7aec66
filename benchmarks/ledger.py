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
from auwai.ledger.db import database
from auwai.ledger.index import queries
from auwai.ledger.journal import Journal
from auwai.ledger.log import events
from auwai.ledger.log.event_types import READ, SYNCED, ReadEntry, Reads
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors
from benchmarks import synthetic
from benchmarks.timing import AUWAI, IMPORTS, Figure, Run, expect, in_turn, measure, run, summarise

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

    def swap(self, variant: str) -> Run:
        """Sync the change to this variant; if it is in place, the change back."""
        self.put("first" if self.index.samefile(self.variants[variant]) else variant)
        changed = {"file": len(self.edited), "all": self.size, "shuffled": 0}[variant]
        return self.auwai("sync", changed=changed, added=0, removed=0)

    def put_to_use(self, findings: int) -> None:
        """Record this many findings, and read every other file."""
        path = self.index.with_name("findings.jsonl")
        synthetic.write_findings(path, self.index, self.size // findings)
        with store.Ledger(self.root) as ledger:
            expect(ledger.read(*self.paths[::2]).chunks, self.half)

    def forget(self, pattern: str) -> None:
        for path in self.root.rglob(pattern):
            path.unlink()


def _rehashed(line: bytes) -> bytes:
    return line.replace(b'"hash":"', b'"hash":"x')


def figures(folder: Path, size: int, quick: bool) -> Iterator[Figure]:
    case = Case(folder, size)
    slow, fast = (1, 2) if quick else (3, 12)
    subject = f"{size:,} chunks"
    yield from _loads(case, subject, 1 if quick else 9)
    yield from _one_file(case, subject, slow)
    (folder / "tenth").mkdir()
    tenth = Case(folder / "tenth", max(size // 10, 1000))
    tenth.auwai("sync", chunks=tenth.size)
    yield from _every_line(case, tenth, subject, quick)
    yield from _every_line_plainly(case, subject)
    yield from _commands(case, subject, fast)

    findings = min(size // 10, 10_000) if quick else 10_000
    case.put_to_use(findings)
    tenth.put_to_use(findings // 10)
    subject += f", half read, {findings:,} findings"
    yield measure(subject, "one file changed", "auwai", fast, lambda _: case.swap("file"))
    yield from _every_line(case, tenth, subject, quick)
    yield from _commands(case, subject, fast)
    yield from _whole_ledger(case, subject)


def _loads(case: Case, subject: str, runs: int) -> Iterator[Figure]:
    def ours(_: int) -> Run:
        case.forget("auwai.sqlite*")
        return case.auwai("sync", added=case.size, chunks=case.size)

    def plain(_: int) -> Run:
        case.forget("plain.sqlite*")
        return case.plain()

    def floor(_: int) -> Run:
        return case.other((*FLOOR, "parse"), case.size)

    rivals = {"auwai": ours, "plain": plain, "floor": floor}
    yield from in_turn(subject, runs, {("first load", tool): rivals[tool] for tool in rivals})


def _one_file(case: Case, subject: str, runs: int) -> Iterator[Figure]:
    """Four rounds of the quick ones stand on either side of each run of plain."""
    done: dict[str, list[Run]] = {"auwai": [], "plain": [], "floor": [], "imports": []}
    for number in range(8 * runs):
        done["auwai"].append(case.swap("file"))
        done["floor"].append(case.other((*FLOOR, "hash"), case.index.stat().st_size))
        done["imports"].append(run(IMPORTS, case.root))
        if number % 8 == 3:
            done["plain"].append(case.plain())  # whatever changed, it does the same
    for tool, each in done.items():
        yield summarise(subject, "one file changed", tool, each)


def _every_line(case: Case, tenth: Case, subject: str, quick: bool) -> Iterator[Figure]:
    """The runs are even in number, so that each ledger ends with the first variant."""
    yield measure(subject, "every line changed", "auwai", 2, lambda _: case.swap("all"))
    yield from in_turn(
        subject,
        2 if quick else 4,
        {
            ("every line reordered", "auwai"): lambda _: case.swap("shuffled"),
            ("every line reordered", "a tenth"): lambda _: tenth.swap("shuffled"),
        },
    )


def _every_line_plainly(case: Case, subject: str) -> Iterator[Figure]:
    for work, variant in (("every line changed", "all"), ("every line reordered", "shuffled")):
        case.put(variant)
        yield measure(subject, work, "plain", 1, lambda _: case.plain())
    case.put("first")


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
    tools = {work: "floor" if work.startswith("import") else "auwai" for work in commands}
    yield from in_turn(subject, runs, {(work, tools[work]): commands[work] for work in commands})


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
        marks = anchors.of_chunks(db, list(queries.chunks(db)))
        rng = random.Random(length)
        synced = SYNCED.decode(events.from_row(next(events.rows(db, "seq = 1"))))
        for number in range(events.head(db)[0], length):
            if number % 5:
                journal.append(SYNCED, synced)
            else:
                journal.append(READ, Reads([ReadEntry(rng.choice(marks))]))
        journal.settle()
