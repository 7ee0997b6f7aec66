"""Commands on our own index, each just after an edit to one file, beside their floors."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import apsw

from benchmarks.ledger import FLOOR
from benchmarks.timing import AUWAI, IMPORTS, Figure, Run, expect, in_turn, run, summarise


def add_function(file: Path, name: str) -> None:
    with file.open("a") as source:
        source.write(
            f"\nint {name}(void) {{ return 1; }}\n"
            if file.suffix == ".c"
            else f"\n\ndef {name}():\n    return 1\n"
        )


def figures(root: Path, subject: str, edited: str, runs: int) -> Iterator[Figure]:
    """`root` is a git repository, and is indexed."""
    file, payload = root / edited, root.parent / "payload.json"

    def auwai(*arguments: str, **expected: object) -> Run:
        done = run([AUWAI, *arguments, "--json"], root, input=payload)
        expect({key: done.json()[key] for key in expected}, expected)
        return done

    def hook(name: str) -> Run:
        *before, last = file.read_text().splitlines()
        shown = {"filePath": edited, "content": last, "startLine": len(before) + 1}
        response = {"type": "text", "file": shown}
        payload.write_text(json.dumps({"tool_name": "Read", "tool_response": response}))
        return auwai("hook", "--session", name, chunks=1, spooled=False)

    def gate(_: str) -> Run:
        nonlocal chunks
        chunks += len(commands)
        return auwai("status", "--fail-under", "0", chunks=chunks)

    def copy(_: str) -> Run:
        done = run([*FLOOR, "copy"], root)
        expect(done.json(), (root / ".auwai/chunks.jsonl").stat().st_size)
        (root / ".auwai/copy").unlink()
        return done

    def refresh(name: str) -> Run:
        done = auwai("refresh", parsed_files=1, added=1)
        with (root / ".auwai/chunks.jsonl").open("rb") as export:
            expect(any(name.encode() in line for line in export), True)
        return done

    commands: dict[str, Callable[[str], Run]] = {
        "read": lambda name: auwai("read", f"{edited}::{name}", "--session", name, chunks=1),
        "show": lambda name: auwai("show", f"{edited}::{name}", symbol=name),
        "record": lambda name: auwai("record", f"{edited}::{name}", "A note.", symbol=name),
        "hook": hook,
        "refresh": refresh,
        "status --fail-under": gate,
    }
    floors: dict[str, Callable[[str], Run]] = {
        "import apsw, orjson, click": lambda _: run(IMPORTS, root),
        "git status": lambda _: run(["git", "status", "--porcelain"], root),
        "a synced copy of chunks.jsonl": copy,
    }
    payload.touch()
    chunks = auwai("status", "--fail-under", "0").json()["chunks"]
    done: dict[str, list[Run]] = {work: [] for work in commands | floors}
    # In turn, so that a slow minute on the machine weighs on the commands and the floors alike.
    for _ in range(runs):
        for work, once in (commands | floors).items():
            name = f"added_{time.time_ns()}"
            if work in commands:
                add_function(file, name)
            done[work].append(once(name))
    for work, each in done.items():
        tool = "auwai" if work in commands else "floor"
        yield summarise(subject, f"{work}, after an edit" if tool == "auwai" else work, tool, each)


def call_figures(root: Path, subject: str, targets: Sequence[str], runs: int) -> Iterator[Figure]:
    """Of definitions that are called: with no file's facts cached, and then again."""

    def asking(command: str, target: str, *, first: bool) -> Callable[[int], Run]:
        def once(_: int) -> Run:
            if first:
                with closing(apsw.Connection(str(root / ".auwai/auwai.sqlite"))) as db:
                    db.execute("DELETE FROM cache")
            done = run([AUWAI, command, target], root)
            expect(done.lines() > 0, True)
            return done

        return once

    rivals = {
        (f"{command} {target}, {'first' if first else 'again'}", "auwai"): asking(
            command, target, first=first
        )
        for target in targets
        for command in ("callers", "show")
        for first in (True, False)
    }
    yield from in_turn(subject, runs, rivals | {("imports", "floor"): lambda _: run(IMPORTS, root)})


def change_figures(
    root: Path, subject: str, pattern: str, sizes: Sequence[int], runs: int
) -> Iterator[Figure]:
    """`changes` and the tree's gate, each just after a function was added to so many files."""
    for tidy in ("checkout --quiet .", "clean --quiet --force -d --exclude .auwai"):
        subprocess.run(["git", *tidy.split()], cwd=root, check=True)
    paths = sorted(root.glob(pattern))
    for size in sizes:
        saved = {path: path.read_bytes() for path in paths[:: len(paths) // size][:size]}
        done: dict[str, list[Run]] = {"changes --base HEAD": [], "status --fail-under 0": []}
        for _ in range(runs):
            for command, earlier in done.items():
                for path, content in saved.items():
                    path.write_bytes(content)
                    add_function(path, f"added_{time.time_ns()}")
                earlier.append(run([AUWAI, *command.split(), "--json"], root))
                if command.startswith("changes"):
                    units = map(json.loads, earlier[-1].output.read_bytes().splitlines())
                    expect({root / unit["path"] for unit in units}, set(saved))
        for command, each in done.items():
            yield summarise(subject, f"{command}, after editing {size:,} files", "auwai", each)
        for path, content in saved.items():
            path.write_bytes(content)
