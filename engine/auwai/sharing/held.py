"""The published logs that a clone holds, as commits.

Each log has a ref. Each commit holds the lines of one push, in a file named for their offset in the
log; a commit of marks has a head too. HELD has the logs as far as the folder does; FETCHED, as the
remote last had them.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from auwai.errors import InputError
from auwai.formats import disk
from auwai.git import refs
from auwai.git.refs import Tip
from auwai.ledger.db import lock_holders
from auwai.ledger.db.database import QUIET_SECONDS
from auwai.ledger.log.events import STREAMS
from auwai.repo import Repo
from auwai.sharing import folder
from auwai.sharing.folder import Folder, Log

HELD, FETCHED = "refs/auwai-held/", "refs/auwai-fetched/"


class Length(NamedTuple):
    """How much of a log a commit leads to. Its subject says so."""

    events: int = 0
    size: int = 0

    def __str__(self) -> str:
        return f"{self.events} events, {self.size} bytes"


def length(subject: str) -> Length:
    match = re.fullmatch(r"(\d{1,15}) events, (\d{1,15}) bytes", subject)
    return Length(int(match[1]), int(match[2])) if match else Length()


def part_name(offset: int) -> str:
    return f"{offset:012}.jsonl"


class Clone(NamedTuple):
    repo: Repo
    place: Folder

    def tips(self, prefix: str = HELD) -> dict[str, Tip]:
        """By the log's name. Those of another root are left out."""
        found = refs.tips(self.repo.root, prefix + self.place.space)
        return {name: tip for name, tip in found.items() if name.partition("/")[0] in STREAMS}

    def hold(self, commits: dict[str, str | None]) -> None:
        prefix = HELD + self.place.space
        refs.point(self.repo.root, {prefix + name: to for name, to in commits.items()})

    def log(self, name: str) -> Log:
        return self.place.log(*name.split("/", 1))

    def content(self, name: str, tip: Tip) -> bytes:
        """As far as it was published: an earlier release pushed the start of a private log."""
        with disk.open_regular(self.log(name).path) as file:
            return file.read(length(tip.subject).size)

    def store(self, path: str | Path, content: bytes) -> None:
        Path(path).parent.mkdir(exist_ok=True)
        disk.replace(Path(path), content)

    @property
    def theirs(self) -> str:
        """What a log's name follows on the remote."""
        return self.repo.config.ref_prefix + self.place.space


@contextmanager
def locked(repo: Repo, warn: Callable[[str], None]) -> Iterator[Clone]:
    """Worktrees share the refs, so they take turns."""
    if not (place := folder.locate(repo)):
        why = "this is not a git repository" if repo.config.logs else "[sharing] logs is false"
        raise InputError(f"there are no logs to share, as {why}; `auwai merge` works without them")
    place.path.mkdir(parents=True, exist_ok=True)
    disk.require_regular(path := place.path / "transfer.lock")
    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=QUIET_SECONDS)
    except Timeout:
        warn(f"waiting for {lock_holders.of_file(path)}, which is pushing or pulling")
        held = lock.acquire()
    with held:
        clone = Clone(repo, place)
        sizes = {log.name: os.path.getsize(log.path) for log in place.logs()}
        tips = clone.tips().items()  # a file may have been deleted, or cut
        clone.hold(
            {name: None for name, tip in tips if sizes.get(name, -1) < length(tip.subject).size}
        )
        yield clone
