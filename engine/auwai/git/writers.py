"""Who wrote the commits of a change, and which files each of them touched."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from auwai.git import command, history
from auwai.git.change import RAW, Changed, Span, parse_raw

# In any line of the message: a squash indents the trailers of the commits that it joins.
_CO_AUTHOR = re.compile(r"^\s*co-authored-by\s*:.*?([^\s<>]+@[^\s<>]+)", re.I | re.M)


class Commit(NamedTuple):
    id: str
    parents: list[str]
    author: str
    date: str  # the author's
    writers: set[str]  # the addresses of its author, its co-authors and its committer
    message: str


def commits_of(root: Path, span: Span, most: int = -1) -> list[Commit]:
    fields = "--format=%x00%H%x00%P%x00%ae%x00%at%x00%ce%x00%B%x00"
    ends = [span.head, *([f"^{span.start}"] if span.start else [])]
    listed = command.run(root, "rev-list", f"--max-count={most}", fields, *ends, "--")
    parts = listed.decode(errors="replace").split("\0")[1:]
    return [
        Commit(id, above.split(), author, date, {author, by, *_CO_AUTHOR.findall(body)}, body)
        for id, above, author, date, by, body, _ in zip(*[iter(parts)] * 7, strict=True)
    ]


def edits_of(root: Path, commits: Sequence[Commit]) -> list[tuple[Commit, Changed]]:
    """Of those that are no merges."""
    by_id = {each.id: each for each in commits if len(each.parents) < 2}
    ids = "".join(f"{id}\n" for id in by_id).encode()
    return [(by_id[id], changed) for id, changed in history.files_of(root, ids)]


def by_file(
    root: Path, commits: Sequence[Commit], edits: Sequence[tuple[Commit, Changed]]
) -> dict[str, set[str]]:
    found = defaultdict[str, set[str]](set)
    for commit, changed in edits:
        found[changed.name] |= commit.writers
    for merge in (each for each in commits if len(each.parents) > 1):
        for name in _touched_by(root, merge):
            found[name] |= merge.writers
    return found


def _touched_by(root: Path, merge: Commit) -> Iterator[str]:
    """The files in which it did anything but keep one side's edit as it was."""

    def names(*revisions: str) -> set[str]:
        # Unrelated parents have no merge base, and then the diff fails.
        printed = command.attempt(root, "diff", *RAW, *revisions, "--").stdout
        return {each.name for _, each in parse_raw(printed)}

    unlike = {parent: names(parent, merge.id) for parent in merge.parents}
    yield from set.intersection(*unlike.values())
    for other, parent in permutations(merge.parents, 2):
        yield from unlike[parent] & names(f"{other}...{parent}") if unlike[parent] else ()
