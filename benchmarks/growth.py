"""Every command at one size and at ten times that, with a read and a finding on every function."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.timing import AUWAI, Run, expect, run

_LINES = 8  # of a function, with the blank ones after it
_IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com")


@dataclass(frozen=True)
class Shape:
    name: str
    suffix: str = ".py"
    in_a_file: int | None = None  # functions; None for all of them


@dataclass(frozen=True)
class Version:
    """How each function is written."""

    name: str = "step"
    sign: str = "+"
    space: str = " "
    kept: bool = True

    def text(self, number: int) -> str:
        body = "".join(
            f"    v{k}{self.space}= a * {number} + b{number % 97} - {k}\n" for k in range(4)
        )
        text = f"def {self.name}_{number}(a, b):\n{body}    return v1 {self.sign} v2\n\n\n"
        return text if self.kept or not number % 10 else ""


SHAPES = (Shape("one file"), Shape("many files", in_a_file=10), Shape("plain text", ".txt"))
_EDITS = {
    "edited": Version(sign="-"),
    "renamed": Version(name="stage", sign="-"),
    "reformatted": Version(space="  "),
    "removed": Version(kept=False),
}
_LOOKS = (
    *("status", "status --readers 2", "map", "chunks", "files", "search step", "show src"),
    *("events", "events --target src", "activity", "export", "verify", "rebuild"),
    *(f"report --format {name}" for name in ("markdown", "html", "sarif", "lcov")),
)
_AFTER_AN_EDIT = (
    *("refresh", "status", "findings", "diff src", "plan --diffs", "next", "report --format html"),
    *("report --format markdown", "changes --base HEAD --patch", "plan --base HEAD"),
    *("findings --base HEAD", "report --base HEAD --format markdown", "read --base HEAD src"),
    *("status --base HEAD", "read --base HEAD --undo src"),
)

Step = tuple[str, Run]


class _Repository:
    def __init__(self, root: Path, shape: Shape, size: int) -> None:
        self.root, self.shape, self.size = root, shape, size
        each = shape.in_a_file or size
        self.files = {
            f"src/part{first // (each * 20)}/file{first}{shape.suffix}": range(first, first + each)
            for first in range(0, size, each)
        }
        self.lines = [
            (path, _LINES * n + 2) for path, held in self.files.items() for n in range(len(held))
        ]

    def write(self, version: Version) -> None:
        for path, numbers in self.files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text("".join(map(version.text, numbers)))

    def git(self, *arguments: object) -> None:
        command = ["git", *_IDENTITY, *map(str, arguments)]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def auwai(self, command: str, *more: object, clone: str = "", **expected: object) -> Step:
        """Runs in a `clone` of that name if one is given."""
        folder = self.root.with_name(clone or self.root.name)
        if not folder.exists():
            self.git("clone", "--quiet", self.root.with_name("remote"), folder)
            run([AUWAI, "index"], folder)
        as_json = () if command.startswith("report") else ("--json",)
        done = run([AUWAI, *command.split(), *more, *as_json], folder)
        expect({key: done.json()[key] for key in expected}, expected)
        return command, done


def _marking(repo: _Repository) -> Iterator[Step]:
    repo.write(Version())
    repo.git("init", "--quiet")
    repo.git("add", ".")
    repo.git("commit", "--quiet", "-m", "Start")
    yield repo.auwai("index")
    yield repo.auwai("plan")
    yield "read LINES...", repo.auwai("read", *(f"{p}:{n}-{n + 1}" for p, n in repo.lines))[1]
    yield repo.auwai("read src", partial=0)
    yield repo.auwai("read --undo src")
    repo.auwai("read src", partial=0)
    with (repo.root / ".auwai/findings.jsonl").open("a") as file:
        for path, line in repo.lines:
            print(json.dumps({"path": path, "line": line, "text": f"At {line}."}), file=file)
    yield repo.auwai("sync", findings=repo.size)
    yield "record", repo.auwai("record", "{}:{}".format(*repo.lines[0]), "One more.")[1]
    yield from map(repo.auwai, _LOOKS)


def _sharing(repo: _Repository) -> Iterator[Step]:
    remote, sarif = repo.root.with_name("remote"), repo.root.with_name("findings.sarif")
    repo.git("clone", "--quiet", "--bare", ".", remote)
    repo.git("remote", "add", "origin", remote)
    repo.auwai("report --format sarif", "-o", sarif)
    yield repo.auwai("push --findings")
    yield repo.auwai("pull", clone="pulls")
    yield repo.auwai("merge", repo.root, clone="merges")
    yield repo.auwai("import", sarif, clone="imports")
    yield "import, again", repo.auwai("import", sarif, clone="imports")[1]
    for clone in ("pulls", "merges", "imports"):
        repo.auwai("status", clone=clone, findings=repo.size + 1)


def _editing(repo: _Repository) -> Iterator[Step]:
    repo.git("mv", "src", "lib")
    yield "moved: refresh", repo.auwai("refresh", stale_findings=0)[1]
    yield "moved: changes", repo.auwai("changes --base HEAD")[1]
    repo.git("mv", "lib", "src")
    for name, version in _EDITS.items():
        repo.write(version)
        accepting = {"reformatted": ["read --layout"], "removed": ["read --removed"]}.get(name, [])
        for command in (*_AFTER_AN_EDIT, *accepting):
            yield f"{name}: {command}", repo.auwai(command)[1]
        if name == "edited":
            repo.auwai("status", stale_findings=repo.size + 1, read_chunks=0)


_STORY: tuple[Callable[[_Repository], Iterator[Step]], ...] = (_marking, _sharing, _editing)


def compare(folder: Path, shape: Shape, sizes: tuple[int, int]) -> Iterator[dict[str, Any]]:
    small, large = (_Repository(folder / str(n) / "repository", shape, n) for n in sizes)
    for part in _STORY:
        # In turn, so that a slow minute weighs on both sizes.
        for (work, one), (_, other) in zip(part(small), part(large), strict=True):
            seconds = [round(each.cpu_seconds, 3) for each in (one, other)]
            times = round(other.cpu_seconds / one.cpu_seconds, 1)
            print(f"{shape.name}: {work}: {seconds} s, {times} times", file=sys.stderr)
            yield {"shape": shape.name, "work": work, "cpu_seconds": seconds, "times": times}


def measure(folder: Path, quick: bool) -> list[dict[str, Any]]:
    """The steepest first."""
    if quick:
        return list(compare(folder, SHAPES[1], (10, 20)))
    found = (row for s in SHAPES for row in compare(folder / s.name, s, (400, 4000)))
    return sorted(found, key=lambda row: -row["times"])
