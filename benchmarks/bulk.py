"""Work on much of a tree at once, by releases that take turns."""

import os
import shutil
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from benchmarks.timing import Figure, Run, expect, in_turn, run

_RECORD = (".auwai", ".git/auwai")


def figures(
    root: Path, subject: str, folder: str, runs: int, programs: Mapping[str, object]
) -> Iterator[Figure]:
    """`programs` are by name. The first has indexed `root`; each run starts from such an index."""

    def unread(tool: str, path: str) -> int:
        # As a gate, so that it looks at every file.
        status = run([programs[tool], "status", path, "--fail-under", "0", "--json"], root).json()
        return int(status["chunks"] - status["read_chunks"])

    def plan(tool: str, _: int) -> Run:
        copy_record(root.parent / tool, root)
        wanted = unread(tool, ".")
        done = run([programs[tool], "plan", "--json"], root)
        expect(done.json()["chunks"], wanted)
        return done

    def read(tool: str, _: int) -> Run:
        copy_record(root.parent / tool, root)
        expect(unread(tool, folder) > 0, True)
        done = run([programs[tool], "read", folder, "--json"], root, with_workers=True)
        expect(unread(tool, folder), 0)
        return done

    for number, (tool, program) in enumerate(programs.items()):
        if number:
            _drop_record(root)
            run([program, "index"], root)
        copy_record(root, root.parent / tool)
    works = {"plan": plan, f"read {folder}": read}
    yield from in_turn(
        subject, runs, {(w, tool): partial(works[w], tool) for w in works for tool in programs}
    )
    copy_record(root.parent / next(iter(programs)), root)


def _drop_record(root: Path) -> None:
    for part in _RECORD:
        shutil.rmtree(root / part, ignore_errors=True)


def copy_record(source: Path, target: Path) -> None:
    _drop_record(target)
    for part in _RECORD:
        if (source / part).exists():
            shutil.copytree(source / part, target / part)
    os.sync()  # or the next run would wait for this copy to reach the disk
