"""Following files through a branch's history."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from auwai.formats.source import digest
from auwai.git import checkout, command, commits
from auwai.git.change import RAW, Changed, parse_raw

_MOST_RENAMES = 20
_MOST_VERSIONS = 100
_VERSIONS_AT_ONCE = 10
_STEPS_BACK = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256)
# A path that the branch never had would otherwise cost a walk through all of a long history.
_MOST_COMMITS = 5000
_RECENT_COMMITS = 500


def _not_too_old(root: Path, commit: str, most: int = _MOST_COMMITS) -> list[str]:
    older = command.answer(root, "rev-list", "--first-parent", f"--skip={most}", "-1", commit, "--")
    return [f"^{each}" for each in older.split()]


def ancestors(root: Path, commit: str) -> list[str]:
    """It, and some ever further back. Any clone has one of them, however the rest is rewritten."""
    most = f"--max-count={_STEPS_BACK[-1] + 1}"
    line = command.answer(root, "rev-list", "--first-parent", most, commit, "--").split()
    return list(dict.fromkeys(line[min(n, len(line) - 1)][:16] for n in _STEPS_BACK))


def is_ancestor(root: Path, id: str, of: str) -> bool:
    """False for a commit that this clone lacks, as it must be the same in every clone."""
    if not re.fullmatch("[0-9a-f]{16,64}", id) or of.startswith(id):
        return of.startswith(id) and bool(id)
    asked = ("merge-base", "--is-ancestor", id, of)
    return not command.attempt(root, *asked, more_environment={"GIT_NO_LAZY_FETCH": "1"}).returncode


def edits(root: Path, commit: str, since: str | None, paths: Collection[str]) -> set[Changed]:
    """What each commit after `since` did to these files; for a merge, from each parent."""
    names = [path for path in paths if "\n" not in path]
    asked = "\n".join([commit, *([f"^{since}"] if since else []), "--", *names, ""])
    listing = ("--literal-pathspecs", "rev-list", "--full-history", "--stdin")
    ids = command.run(root, *listing, input=os.fsencode(asked))
    return {each for _, each in files_of(root, ids, "-m") if each.name in paths}


def files_of(root: Path, ids: bytes, *options: str) -> Iterator[tuple[str, Changed]]:
    """The files that these commits changed. `ids` has one on each line."""
    asked = ("diff-tree", "--stdin", "-r", "--root", *options, *RAW)
    return parse_raw(command.run(root, *asked, input=ids) if ids else b"")


def versions(root: Path, commit: str, path: str, marked: Collection[str]) -> Iterator[bytes]:
    """What a file has held on the way to `commit`: lately, and at those of the `marked` commits
    that are on that way, however old."""
    if not checkout.around(root) or "\0" in path or not (last := commits.resolve(root, commit)):
        return
    names = [f"{each}:./{path}" for each in (last, *marked) if is_ancestor(root, each, last)]
    options = (f"--max-count={_MOST_VERSIONS}", "--raw", "--no-abbrev", "--no-renames", "--format=")
    asked = ("--literal-pathspecs", "log", *options, last, *_not_too_old(root, last))
    log = command.attempt(root, *asked, "--", path)
    for ids in re.findall(r"^:\d+ \d+ (\w+) (\w+) ", log.stdout.decode(errors="replace"), re.M):
        names += ids
    # Any may be missing: the file is new, or the clone is shallow.
    names = commits.at_hand(root, dict.fromkeys(names))
    for start in range(0, len(names), _VERSIONS_AT_ONCE):
        some = commits.blobs(root, names[start : start + _VERSIONS_AT_ONCE])
        yield from dict.fromkeys(some.values())


def last_edit(root: Path, path: str) -> str | None:
    """The `birthmark` of the commit that last changed a file, if it is a recent one."""
    older = _not_too_old(root, "HEAD", _RECENT_COMMITS)
    asked = ("--literal-pathspecs", "rev-list", "-1", "--format=%ae%n%at", "HEAD", *older)
    match command.answer(root, *asked, "--", path).split("\n"):
        case [_, author, date]:
            return birthmark(author, date)
    return None


def birthmark(author: str, date: str) -> str:
    """A commit's author and author date, which outlast an amend, a rebase and a cherry-pick."""
    return f"{digest(os.fsencode(author.casefold()))[:10]}-{date}"


def renamed_to(root: Path, commit: str, path: str) -> str | None:
    """The name that a file has in `commit`, if git sees it renamed on the way there."""
    since, name = _not_too_old(root, commit), path
    for _ in range(_MOST_RENAMES):
        log = ("--literal-pathspecs", "rev-list", "--first-parent", "-1", commit, *since)
        if not (last := command.run(root, *log, "--", name).decode().strip()):
            return None if name == path else name
        options = ("-r", "-z", "--relative", "--name-status", "-M", "--diff-filter=DR")
        done = command.attempt(root, "diff-tree", *options, f"{last}^", last)
        fields = iter(os.fsdecode(done.stdout).split("\0")[:-1])
        fates = {next(fields): None if status == "D" else next(fields) for status in fields}
        if name not in fates:  # it was only edited, or added
            return None if name == path else name
        if (later := fates[name]) is None:
            return None
        name, since = later, [f"^{last}"]
    return None
