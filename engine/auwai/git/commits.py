"""Commits, and the files in them."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from hashlib import new as new_hash
from pathlib import Path

from auwai.git import checkout, command

PLAIN, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"  # modes


@dataclass
class Commit:
    root: Path
    id: str

    @cached_property
    def files(self) -> dict[str, str]:
        """The id of each file's blob, by name. Symlinks and submodules are left out."""
        listed = os.fsdecode(command.run(self.root, "ls-tree", "-r", "-z", self.id))
        entries = re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)", listed)
        return {name: id for mode, id, name in entries if mode not in (SYMLINK, SUBMODULE)}

    def read(self, name: str, most: int) -> bytes:
        return command.run(self.root, "cat-file", "blob", self.files[name])[:most]

    def holds(self, name: str, content: bytes) -> bool:
        """Whether the file has exactly this content. It needs no run of git."""
        return blob_id(content, self.id) == self.files[name]


def blob_id(content: bytes, like: str) -> str:
    """`like` is any id of the repository: its length tells the hash."""
    hashed = new_hash("sha1" if len(like) == 40 else "sha256", b"blob %d\0" % len(content))
    hashed.update(content)
    return hashed.hexdigest()


def sizes(root: Path, ids: Collection[str]) -> dict[str, int]:
    """Of the blobs that git has."""
    asked = _lines(at_hand(root, ids))
    answer = command.run(root, "cat-file", "--batch-check", input=asked) if asked else b""
    return {id: int(size) for id, size in re.findall(r"(\w+) blob (\d+)", answer.decode())}


def blobs(root: Path, names: Collection[str]) -> dict[str, bytes]:
    """The content of those that git has, in one run. A name is an id, or COMMIT:PATH."""
    names = at_hand(root, names)
    answer = command.run(root, "cat-file", "--batch", input=_lines(names)) if names else b""
    found, at = {}, 0
    for name in names:
        start = answer.index(b"\n", at) + 1
        header, at = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)\n", answer[at:start]), start
        if header:
            at += int(header[2]) + 1
            if header[1] == b"blob":
                found[name] = answer[start : at - 1]
    return found


def file_at(root: Path, commit: str, path: str) -> bytes:
    """Empty if the commit lacks it. `path` is from the top; or from `root`, after `./`."""
    return blobs(root, [f"{commit}:{path}"]).get(f"{commit}:{path}", b"")


def at_hand(root: Path, names: Collection[str]) -> list[str]:
    """The names to ask git for. A partial clone would run a fetch for each that it lacks, so its
    blobs are fetched together here, and the names in commits that it lacks are left out."""
    names = [name for name in names if "\n" not in name and name.strip("0")]
    top = checkout.around(root)
    if not (names and top and any(checkout.common_folder(top).glob("objects/pack/*.promisor"))):
        return names

    def listed(lines: Iterable[str], *options: str) -> list[str]:
        quietly = ("--objects", "--no-walk", "--no-object-names", "--missing=print")
        arguments = ("rev-list", *quietly, "--ignore-missing", *options, "--stdin")
        return command.run(root, *arguments, input=_lines(lines)).decode().split()

    parts = {name: name.partition(":") for name in names}
    ids = {id for id, _, _ in parts.values() if re.fullmatch("[0-9a-f]{40,64}", id)}
    absent = ids.difference(listed(ids, "--filter=tree:0"))
    parts = {name: part for name, part in parts.items() if not (part[1] and part[0] in absent)}
    lacking = absent.intersection(parts)
    if paths := {path for _, _, path in parts.values() if path}:
        trees = {f"{commit}^{{tree}}" for commit, _, path in parts.values() if path}
        specs = (f":({'' if path.startswith('./') else 'top,'}literal){path}" for path in paths)
        lacking.update(id[1:] for id in listed([*trees, "--", *specs]) if id[0] == "?")
    if lacking:  # to pack them, git fetches them at once, from whichever remote has promised them
        command.run(
            root, "pack-objects", "--quiet", "--window=0", "--stdout", input=_lines(lacking)
        )
    return list(parts)


def _lines(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


def by_hash(root: Path, written: str) -> Commit | None:
    """Only a hash will do: a branch's name has moved on since it was written down."""
    id = re.fullmatch(r"[0-9a-fA-F]{4,64}", written) and resolve(root, written)
    return Commit(root, id) if id and id.startswith(written.lower()) else None


def resolve(root: Path, revision: str) -> str | None:
    if not checkout.around(root):
        return None
    return (
        command.answer(root, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}") or None
    )


def only_on_other_branches(root: Path) -> set[str]:
    """The commits that a branch has, here or on a remote, and that HEAD has not."""
    if not checkout.around(root):
        return set()
    listed = command.run(root, "rev-list", "--branches", "--remotes", "--not", "HEAD", "--")
    return set(listed.decode().split())


def ever_changed(root: Path, paths: set[str]) -> set[str]:
    """Those of the files that have had another text, or whose history is not all here."""
    top = checkout.around(root)
    if not (top and paths and checkout.head(root)):
        return set()
    if checkout.is_shallow(top):
        return paths
    # The small "a" leaves out the change that added a file.
    options = ("--relative", "--name-only", "-z", "--no-renames", "--diff-filter=a")
    committed = command.run(root, "log", "-m", "--format=", *options, "HEAD", "--")
    edited = command.run(root, "diff", *options, "HEAD", "--")
    return paths.intersection(os.fsdecode(committed + edited).split("\0"))
