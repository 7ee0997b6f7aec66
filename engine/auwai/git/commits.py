"""Commits, and the files in them."""

import os
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from hashlib import new as new_hash
from pathlib import Path
from typing import NamedTuple

from auwai.formats.files import ABSENT_SUBMODULE, SYMLINK
from auwai.git import checkout, command
from auwai.git.snapshot import Names, is_within

_MOST_VERSIONS = 100
_WITHOUT_CONTENT = {"120000": SYMLINK, "160000": ABSENT_SUBMODULE}


class _TreeEntry(NamedTuple):
    mode: str
    blob: str


class Commit:
    """A snapshot of a commit."""

    def __init__(self, root: Path, id: str) -> None:
        self.root, self.id = root, id

    def names(self, only: Collection[str] | None = None) -> Names:
        wanted = {""} if only is None else set(only)
        return {
            name: _WITHOUT_CONTENT.get(entry.mode)
            for name, entry in self._entries.items()
            if is_within(name, wanted)
        }

    def read(self, name: str, most: int) -> bytes:
        return command.run(self.root, "cat-file", "blob", self._entries[name].blob)[:most]

    def holds(self, name: str, content: bytes) -> bool:
        """Whether the file has exactly this content. It needs no run of git."""
        blob = self._entries[name].blob
        hashed = new_hash("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % len(content))
        hashed.update(content)
        return hashed.hexdigest() == blob

    @cached_property
    def _entries(self) -> dict[str, _TreeEntry]:
        entries = {}
        for line in os.fsdecode(command.run(self.root, "ls-tree", "-r", "-z", self.id)).split("\0"):
            if line:
                about, _, name = line.partition("\t")
                mode, _, blob = about.split()
                entries[name] = _TreeEntry(mode, blob)
        return entries


def by_hash(root: Path, written: str) -> Commit | None:
    """Only a hash will do: a branch's name has moved on since it was written down."""
    id = re.fullmatch(r"[0-9a-fA-F]{4,64}", written) and resolve(root, written)
    return Commit(root, id) if id and id.startswith(written.lower()) else None


def resolve(root: Path, revision: str) -> str | None:
    if not checkout.around(root):
        return None
    found = command.ask(root, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    return found.decode().strip() if found else None


def versions(root: Path, path: str, commits: Collection[str], since: str) -> Iterator[bytes]:
    """What a file held in these commits, and on this branch from the time `since` on."""
    if not checkout.around(root):
        return
    names = [f"{commit}:./{path}" for commit in (*commits, "HEAD")]
    options = (f"--max-count={_MOST_VERSIONS}", f"--since={since}", "--raw", "--no-abbrev")
    log = command.attempt(
        root,
        "--literal-pathspecs",
        "log",
        *options,
        "--no-renames",
        "--format=",
        "HEAD",
        "--",
        path,
    )
    for blobs in re.findall(r"^:\d+ \d+ (\w+) (\w+) ", log.stdout.decode(errors="replace"), re.M):
        names += blobs
    for name in dict.fromkeys(names):
        # Any may be missing: the file is new, the clone is shallow, or the commit is not pushed.
        if not (done := command.attempt(root, "cat-file", "blob", name)).returncode:
            yield done.stdout
