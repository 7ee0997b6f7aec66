"""`check` of a reviewed ten-file change in a fresh clone: beside `index`, and as history grows."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from auwai import store
from benchmarks.bulk import copy_record
from benchmarks.changes import git
from benchmarks.growth import Version
from benchmarks.ratios import Row, auwai, ratio
from benchmarks.timing import Run, expect

_CHANGED = 10  # the first files; the change edits the first function of each
_FUNCTIONS = 10  # in a file
_LINES = 8  # from one function to the next


def measure(folder: Path, quick: bool) -> Iterator[Row]:
    files, runs = (20, 1) if quick else (5000, 5)
    clone = _Repository(folder / "large", files).clone()
    rivals = {"check": clone.check, "index": partial(clone.index, files)}
    yield ratio(f"{_CHANGED} of {files:,} files changed", runs, rivals, round(1 / 3, 2))

    # In a smaller repository, so that its size hides no growth.
    files = 20 if quick else 500
    growths: dict[str, tuple[Callable[[_Repository, int], None], int]] = {
        "commits on each side": (_Repository.add_commits, 2 if quick else 200),
        "logs": (_Repository.add_logs, 1 if quick else 20),
        "findings": (_Repository.add_findings, 2 if quick else 200),
    }
    for number, (noun, (grow, few)) in enumerate(growths.items()):
        rivals = {}
        for size in (10 * few, few):
            repository = _Repository(folder / f"{number}-{size}", files)
            grow(repository, size)
            rivals[f"{size:,} {noun}"] = repository.clone().check
        yield ratio(f"check, with ten times the {noun}", runs, rivals, 10)


def _path(file: int) -> str:
    return f"src/package_{file // 20}/module_{file}.py"


def _text(file: int, first: str = "+", last: str = "+") -> str:
    """With these signs in its first and last functions."""
    signs = [first, *"+" * (_FUNCTIONS - 2), last]
    return "".join(Version(sign=s).text(n) for n, s in enumerate(signs, file * _FUNCTIONS))


class _Repository:
    """The reviewer's, with `topic` checked out and reviewed against `main`."""

    def __init__(self, folder: Path, files: int) -> None:
        self.root, self.files, self.logs, self.remarks = folder / "reviewer", files, 1, 0
        self.root.mkdir(parents=True)
        git(self.root, "init", "-q")
        self._import("main", None, [{file: _text(file) for file in range(files)}])
        self._import("topic", "main", [{file: _text(file, "-") for file in range(_CHANGED)}])
        git(self.root, "checkout", "-q", "topic")
        self._review("reviewer")

    def _import(self, branch: str, start: str | None, commits: Iterable[Mapping[int, str]]) -> None:
        stream = [f"reset refs/heads/{branch}\n", f"from refs/heads/{start}^0\n" if start else ""]
        for second, texts in enumerate(commits, 1_700_000_000):
            stream.append(f"commit refs/heads/{branch}\n")
            stream.append(f"committer Author <author@example.com> {second} +0000\ndata 5\nnext\n")
            for file, text in texts.items():
                stream.append(f"M 100644 inline {_path(file)}\ndata {len(text)}\n{text}\n")
        command = ["git", "fast-import", "--quiet", "--force"]
        subprocess.run(command, cwd=self.root, input="".join(stream).encode(), check=True)

    @contextmanager
    def _ledger(self, name: str) -> Iterator[store.Ledger]:
        with (
            patch.dict(os.environ, AUWAI_AUTHOR=f"{name}@example.com"),
            store.Ledger(self.root, agent=False, warn=None) as ledger,
        ):
            yield ledger

    def _review(self, name: str) -> None:
        with self._ledger(name) as ledger:
            expect(ledger.read(".", base="main").units, _CHANGED)

    def add_commits(self, count: int) -> None:
        """The base moves on, a tenth of the time in a file of the change. The change is then made
        again on top of it, in as many commits, and ends as it was reviewed."""
        others = self.files - _CHANGED
        files = (_CHANGED + n % others if n % 10 else n // 10 % _CHANGED for n in range(count))
        edits = [(file, f"+ {n} +") for n, file in enumerate(files)]
        self._import("main", "main", ({file: _text(file, last=sign)} for file, sign in edits))
        last = dict.fromkeys(range(_CHANGED), "+") | dict(edits)
        drafts = [(n % _CHANGED, f"- {n} -") for n in range(count - 1)]
        steps = [{file: _text(file, sign, last[file])} for file, sign in drafts]
        steps.append({file: _text(file, "-", last[file]) for file in range(_CHANGED)})
        self._import("topic", "main", steps)
        git(self.root, "reset", "-q", "--hard")
        expect(git(self.root, "rev-list", "--count", "topic").strip(), str(1 + 2 * count))

    def add_logs(self, count: int) -> None:
        """Each is another person's review of the change."""
        logs, aside = self.root / ".git/auwai/marks", self.root.with_name("logs")
        shutil.copytree(logs, aside)
        for number in range(1, count):
            shutil.rmtree(logs.parent)  # or each new ledger would take in all the earlier logs
            (self.root / ".auwai/auwai.sqlite").unlink()
            self._review(f"reviewer{number}")
            shutil.copytree(logs, aside, dirs_exist_ok=True)
        shutil.copytree(aside, logs, dirs_exist_ok=True)
        self.logs = count

    def add_findings(self, count: int) -> None:
        """A tenth are remarks on the change, a tenth lie beside it, and the rest are elsewhere."""
        with self._ledger("reviewer") as ledger:
            ledger.index()
            for n in range(count):
                is_near = n % 10 < 2
                file = n // 10 % _CHANGED if is_near else _CHANGED + n % (self.files - _CHANGED)
                target = f"{_path(file)}:{n % 10 * _LINES + 2}"
                ledger.record(target, f"Finding {n}.", severity="high" if n % 10 else "low")
        self.remarks = len(range(0, count, 10))

    def clone(self) -> "_Clone":
        remote, root = self.root.with_name("remote.git"), self.root.with_name("clone")
        git(self.root, "clone", "-q", "--bare", ".", str(remote))
        git(self.root, "remote", "add", "origin", str(remote))
        auwai(self.root, "push --findings")
        git(self.root, "clone", "-q", "--branch", "topic", remote.as_uri(), str(root))
        auwai(root, "pull")
        expect(len(list((root / ".git/auwai/marks").rglob("*.jsonl"))), self.logs)
        return _Clone(root, self.remarks)


class _Clone:
    """Each run starts as `pull` left it: with no index, and nothing in the ledger's cache."""

    def __init__(self, root: Path, remarks: int) -> None:
        self._root, self._saved, self._remarks = root, root.with_name("saved"), remarks
        copy_record(root, self._saved)

    def check(self) -> Run:
        copy_record(self._saved, self._root)
        command = "check --base origin/main --head HEAD"
        done = auwai(self._root, command, passed=True, units=_CHANGED, reviewed_units=_CHANGED)
        expect(len(done.json()["remarks"]), self._remarks)
        return done

    def index(self, files: int) -> Run:
        copy_record(self._saved, self._root)
        return auwai(self._root, "index", chunks=files * _FUNCTIONS)
