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
from benchmarks.changes import commit, git
from benchmarks.growth import Version
from benchmarks.ratios import Row, auwai, ratio
from benchmarks.timing import Run, added, expect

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


def signed(folder: Path, quick: bool) -> Iterator[Row]:
    """Every log has a review of every unit, so each signature is verified."""
    logs, runs, clones = 2 if quick else 200, 1 if quick else 5, {}
    for name in ("signed", "unsigned"):
        repository = _Repository(folder / name, 20)
        repository.add_logs(logs, signed=name == "signed")
        clones[name] = repository.clone()
    rivals = {name: each.pull_and_check for name, each in clones.items()}
    yield ratio(f"a first pull and check of {logs} logs", runs, rivals, 2)
    rivals = {name: each.pull_and_check_again for name, each in clones.items()}
    yield ratio(f"a second pull and check of {logs} logs", runs, rivals, 2)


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
        self.remote = folder / "remote.git"
        git(folder, "init", "-q", "--bare", str(self.remote))
        git(self.root, "remote", "add", "origin", str(self.remote))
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

    def add_logs(self, count: int, *, signed: bool = False) -> None:
        """Each is another person's review of the change, from a clone of their own."""
        signers = []
        for number in range(count):
            shutil.rmtree(self.root / ".git/auwai")  # or each ledger would take in all the logs
            (self.root / ".auwai/auwai.sqlite").unlink()
            self._review(name := f"reviewer{number}")
            if signed:
                signers.append(f"{name}@example.com {self._new_key(name)}")
            with self._ledger(name) as ledger:
                expect(ledger.push().signed, signed)
        if signed:
            git(self.root, "checkout", "-q", "main")
            (self.root / ".auwai/allowed_signers").write_text("".join(signers))
            commit(self.root)
            git(self.root, "checkout", "-q", "topic")
        self.logs = count

    def _new_key(self, name: str) -> str:
        key = self.root.with_name(name)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        git(self.root, "config", "gpg.format", "ssh")
        git(self.root, "config", "user.signingkey", str(key))
        return key.with_suffix(".pub").read_text()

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
        root = self.root.with_name("clone")
        git(self.root, "push", "-q", "origin", "main", "topic")
        auwai(self.root, "push --findings", waiting=0)
        git(self.root, "clone", "-q", "--branch", "topic", self.remote.as_uri(), str(root))
        shutil.copytree(root, root.with_name("fresh"))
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
        return self._check()

    def pull_and_check(self) -> Run:
        shutil.rmtree(self._root)
        shutil.copytree(self._root.with_name("fresh"), self._root)
        return self.pull_and_check_again()

    def pull_and_check_again(self) -> Run:
        return added(auwai(self._root, "pull", problems=[]), self._check())

    def _check(self) -> Run:
        command = "check --base origin/main --head HEAD"
        done = auwai(self._root, command, passed=True, units=_CHANGED, reviewed_units=_CHANGED)
        expect(len(done.json()["remarks"]), self._remarks)
        return done

    def index(self, files: int) -> Run:
        copy_record(self._saved, self._root)
        return auwai(self._root, "index", chunks=files * _FUNCTIONS)
