"""Giving a new worktree its first index, when an agent reads there.

A large tree takes longer than an agent waits for its hook, so a process of its own does the work:
this module, run as a program.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from auwai.errors import LedgerError
from auwai.git import checkout
from auwai.repo import FOLDER, repo_at

_WAIT = 5.0


class NewWorktree(NamedTuple):
    root: Path
    like: Path  # the same place in a worktree that is indexed


def unindexed_around(cwd: Path) -> NewWorktree | None:
    """None unless `cwd` is in a linked worktree that lacks the index which another one has."""
    here = Path(os.path.realpath(cwd))
    top = checkout.around(here)
    if top is None or not (top / ".git").is_file():
        return None
    for folder in (each for each in (here, *here.parents) if each.is_relative_to(top)):
        if _is_indexed(folder):
            break
        if like := next(filter(_is_indexed, checkout.in_every_worktree(folder)), None):
            return NewWorktree(folder, like)
    return None


def _is_indexed(root: Path) -> bool:
    """Every producer leaves this file, and ours writes it last."""
    return os.path.exists(root / FOLDER / "chunks.jsonl")


def index(new: NewWorktree) -> bool:
    """Start on it, and say whether it is ready after a short wait."""
    import subprocess

    from auwai.git import dotfiles
    from auwai.store import Ledger
    from auwai.watch.daemon import detach

    dotfiles.prepare(repo_at(new.root))
    with Ledger(new.like, create=False, timeout=_WAIT, warn=None) as other:
        if not other.has_own_index():
            return False  # our chunks would not be that producer's, so wait for it
    process = detach(new.root, __name__, str(new.root), output=subprocess.DEVNULL)
    with suppress(subprocess.TimeoutExpired):
        if process.wait(_WAIT):
            raise LedgerError(f"{new.root} could not be indexed; `auwai index` there says why")
    return _is_indexed(new.root)


def _index_unless_another_does(root: Path) -> None:
    from filelock import FileLock, Timeout

    from auwai.store import Ledger

    with (
        suppress(Timeout),
        FileLock(repo_at(root).file("first-index.lock"), timeout=0),
        Ledger(root, agent=True, create=False, warn=None, processes=True) as ledger,
    ):
        ledger.refresh()
        ledger.catch_up()  # the reads that were spooled while its export was written


if __name__ == "__main__":
    _index_unless_another_does(Path(sys.argv[1]))
