"""The change from a base to the working tree, as it is now."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.git import change as git
from auwai.indexer.settings import Trust
from auwai.ledger.index.producer import is_own_index, producer_of
from auwai.lineage import differences, files, whole_files
from auwai.lineage.differences import Difference
from auwai.subject.change import own_output
from auwai.viewing import targets
from auwai.workspace import Workspace


class Change(NamedTuple):
    base: str  # as it was named
    commit: str  # the merge base
    differences: list[Difference]


def load(work: Workspace, base: str) -> Change:
    """The ledger is then up to date for the files of the change."""
    root = work.repo.root
    commit = git.merge_base(root, base)
    changed = tuple(own_output.without(work, git.changed_files(root, commit)))
    names = {each.name for each in changed}
    freshness.ensure(work, names)
    if producer_of(work.db) is None:
        from auwai.freshness.commands import reindex

        reindex(work, Trust.SELECTION, force=False, progress=None)
    if not is_own_index(work.db):
        raise InputError(
            "--base needs Auwai's own index, as it cuts the old text the same way, and this one is "
            "another producer's; `auwai index --force` replaces it"
        )
    return Change(base, commit, _divide(root, commit, changed))


@lru_cache(maxsize=1)  # `review` and the MCP server ask again after every unit
def _divide(root: Path, commit: str, changed: tuple[git.Changed, ...]) -> list[Difference]:
    pairs = files.load(root, changed, files.base_config(root, commit)) if changed else []
    found = [each for pair in pairs for each in whole_files.differences(pair)]
    return differences.in_order([*found, *differences.of_chunks(pairs)])


def place(work: Workspace, change: Change, written: str | None) -> str:
    """The file or folder that a PATH names. It may be deleted."""
    if written is None:
        return ""
    named = targets.parse(work, written)
    if any(named.holds_path(path) for each in change.differences for path in _paths(each)):
        return named.path
    return targets.place(work, written)


def under(change: Change, path: str) -> list[Difference]:
    named = targets.Named(path)
    return [each for each in change.differences if any(map(named.holds_path, _paths(each)))]


def _paths(difference: Difference) -> set[str]:
    return {difference.path, difference.old.version.path}


def select(work: Workspace, change: Change, names: Sequence[str]) -> list[Difference]:
    """The differences that any of these targets name, in order."""
    by_id = {each.id: each for each in change.differences}
    chosen = set()
    for name in names:
        chosen.update([by_id[name]] if name in by_id else _named(work, change, name))
    return [each for each in change.differences if each in chosen]


def _named(work: Workspace, change: Change, name: str) -> list[Difference]:
    named = targets.parse(work, name)
    found = [each for each in under(change, named.path) if _is_named(each, named)]
    if found or (not named.path and not change.differences):
        return found
    found = [
        each
        for each in change.differences
        if any(id.startswith(name) for id in (each.id, *(row.id for row in each.new.chunks)))
    ]
    if len(found) > 1:
        raise TargetError(f"more than one unit's id starts with {name}; give more of it")
    if not found:
        raise TargetError(
            f"{name} names no unit of the change, or one that was edited since; "
            f"`auwai changes --base {change.base}` lists them"
        )
    return found


def _is_named(difference: Difference, named: targets.Named) -> bool:
    if named.symbol:
        return any(named.holds_symbol(s.version.symbol) for s in (difference.old, difference.new))
    first, last = difference.new.first_line, difference.new.last_line
    if named.line is None:
        return True
    if first is None or last is None or difference.path != named.path:
        return False
    if named.last_line is None:
        return first <= named.line <= last
    return named.line <= first and last <= named.last_line  # a step is reviewed whole or not at all
