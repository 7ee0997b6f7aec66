"""Commands beside the work that they should cost little more than, as ratios within one run."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from auwai import store
from benchmarks import synthetic
from benchmarks.bulk import copy_record
from benchmarks.changes import commit, git
from benchmarks.growth import Version
from benchmarks.timing import AUWAI, Run, added, expect, in_turn, run

Row = dict[str, Any]

_FUNCTIONS = 40  # in a file, which then has 320 lines
EDITED = (5, 18, 31)  # of those
_TWIN = "@handler.register\ndef on_event(event):\n    return emit(event)\n\n\n"


def auwai(root: Path, command: str, **expected: object) -> Run:
    done = run([AUWAI, *command.split(), "--json"], root)
    expect({key: done.json()[key] for key in expected}, expected)
    return done


def restore(saved: Path, root: Path) -> None:
    copy_record(saved, root)
    auwai(root, "sync", changed=0)  # or the timed command would be the one to notice the copy


def ratio(subject: str, runs: int, rivals: Mapping[str, Callable[[], Run]], target: float) -> Row:
    """The first one's median time, over the second's. The `target` is the most it should be."""
    turns = {(work, "auwai"): lambda _, once=once: once() for work, once in rivals.items()}
    first, second = in_turn(subject, runs, turns)
    return {
        "subject": subject,
        "seconds": {each.work: round(each.median, 3) for each in (first, second)},
        "times": round(first.median / second.median, 2),
        "target": target,
    }


def readers(folder: Path, quick: bool) -> Iterator[Row]:
    root, size = folder / "repository", 500 if quick else 100_000
    synthetic.write_index(root / ".auwai/chunks.jsonl", size)
    for author in ("ann@example.com", "bob@example.com"):
        with patch.dict(os.environ, AUWAI_AUTHOR=author), store.Ledger(root) as ledger:
            ledger.read(".")
            counted = ledger.status().chunks
    expect(counted > size // 2, True)
    auwai(root, "status --readers 3", read_chunks=0)
    rivals = {
        command: partial(auwai, root, command, read_chunks=counted)
        for command in ("status --readers 2", "status")
    }
    yield ratio(f"{size:,} chunks, read by two authors", 1 if quick else 9, rivals, 5)


def branch(folder: Path, quick: bool) -> Iterator[Row]:
    root, saved, files = folder / "repository", folder / "saved", 4 if quick else 600
    write_modules(root, files, edited=())
    commit(root)
    git(root, "branch", "base")
    auwai(root, "index", chunks=files * _FUNCTIONS)
    copy_record(root, saved)
    write_modules(root, files, EDITED)
    git(root, "commit", "-qm", "next", "src")

    def changes() -> Run:
        done = auwai(root, "changes --base base")
        kinds = [json.loads(line)["kind"] for line in done.output.read_bytes().splitlines()]
        expect(kinds, ["modified"] * files * len(EDITED))
        return done

    def from_the_base(once: Callable[[], Run]) -> Run:
        restore(saved, root)
        return once()

    refresh = partial(auwai, root, "refresh", parsed_files=files)
    subject, runs = f"{files:,} edited files", 1 if quick else 7
    first = {
        "the first changes --base": partial(from_the_base, changes),
        "refresh": partial(from_the_base, refresh),
    }
    yield ratio(subject, runs, first, 1.5)

    gate = partial(auwai, root, "status --fail-under 0", chunks=files * _FUNCTIONS)
    changes()
    gate()
    yield ratio(subject, runs, {"changes --base again": changes, "status --fail-under 0": gate}, 5)


def write_modules(root: Path, files: int, edited: tuple[int, ...]) -> None:
    for file in range(files):
        path = root / f"src/package_{file // 20}/module_{file}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        versions = (Version(sign="-" if n in edited else "+") for n in range(_FUNCTIONS))
        path.write_text("".join(v.text(n) for n, v in enumerate(versions, file * _FUNCTIONS)))


def twins(folder: Path, quick: bool) -> Iterator[Row]:
    sizes = (40, 4) if quick else (4000, 400)
    for size in sizes:
        root = folder / str(size)
        root.mkdir()
        (root / "first.py").write_text(Version().text(0))
        commit(root)
        (root / "handlers.py").write_text(_TWIN * size)
        commit(root)
        auwai(root, "index", chunks=size + 1)
        copy_record(root, folder / f"saved-{size}")

    def review(size: int) -> Run:
        root = folder / str(size)
        restore(folder / f"saved-{size}", root)
        read = auwai(root, "read --base HEAD~ .", units=size)
        status = auwai(root, "status --base HEAD~", reviewed_units=size, percent=100)
        return added(read, status)

    rivals = {f"{size:,} identical new functions": partial(review, size) for size in sizes}
    yield ratio("read --base, then status --base", 1 if quick else 5, rivals, 10)
