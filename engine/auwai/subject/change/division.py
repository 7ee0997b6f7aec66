"""The change from a base to the working tree, divided into its differences; and naming them."""

from collections.abc import Sequence
from typing import NamedTuple

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.git import change as git
from auwai.git.change import Span
from auwai.git.snapshot import is_within
from auwai.ledger.db.database import Database
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.judge.review_queries import Past
from auwai.lineage import dropped, files, moves, spent
from auwai.lineage.differences import Difference
from auwai.lineage.dividing import divided
from auwai.lineage.files import Pair
from auwai.repo import Config
from auwai.subject.change import own_output
from auwai.viewing import targets
from auwai.workspace import Workspace

# A sitting and the MCP server ask again after every unit.
_latest: dict[object, tuple[list[Pair], list[Difference]]] = {}


class Division(NamedTuple):
    base: str  # as it was named
    span: Span
    config: Config  # the base's
    pairs: list[Pair]
    differences: list[Difference]
    past: Past

    @property
    def commit(self) -> str:
        """The merge base."""
        return self.span.start

    @property
    def is_tree(self) -> bool:
        """Whether it starts from nothing, and so stands for all the code of its head."""
        return not self.span.start

    def judge(self, db: Database, readers: Readers = ANYONE) -> Judge:
        return Judge(db, readers, self.past)

    def under(self, places: Sequence[str]) -> list[Difference]:
        wanted = set(places)
        return [d for d in self.differences if any(is_within(path, wanted) for path in d.paths)]


def load(work: Workspace, base: str) -> Division:
    """Up to the working tree. The ledger is then up to date for the files of the change."""
    root = work.repo.root
    span = git.span(root, base)
    config = files.base_config(root, span.tip)
    changed = tuple(own_output.without(work, git.changed_files(root, span.start)))
    known = _latest.get(question := (root, span, changed))
    pairs = known[0] if known else files.load(work, changed, config)
    files.cut(work, (old for old, _ in pairs), only_indexed=True)  # while the index still has them
    freshness.ensure(work, {each.name for each in changed})
    freshness.index_if_none(work)
    if not is_own_index(work.db):
        raise InputError(
            "--base needs Auwai's own index, as it cuts the old text the same way, and this one is "
            "another producer's; `auwai index --force` replaces it",
            "foreign_index",
        )
    found = known[1] if known else divided(work, pairs)
    _latest.clear()
    _latest[question] = pairs, found
    return _with_past(work, Division(base, span, config, pairs, found, Past()))


def of_commits(work: Workspace, base: str, span: Span, readers: Readers = ANYONE) -> Division:
    """It needs neither the index nor a checkout. An empty `span.start` makes all the code new."""
    root = work.repo.root
    config = files.base_config(root, span.tip)
    pairs = files.load(work, git.between(root, span.start or None, span.head), config)
    change = Division(base, span, config, pairs, divided(work, pairs), Past())
    if change.is_tree:
        return change._replace(differences=[each for each in change.differences if each.new.chunks])
    return _with_past(work, change, readers)


def _with_past(work: Workspace, change: Division, readers: Readers = ANYONE) -> Division:
    """What these readers' reviews add: where its code was, and what was dropped."""
    units = change.differences
    past = moves.since_reviewed(work, change.commit, change.pairs, units)
    paths = {each.path for each in units}
    base = spent.Base(work, change.commit, change.config, paths, past.renamed)
    past = past._replace(is_spent=base.has_taken)
    units = sorted(
        [*units, *dropped.differences(work.db, past, units, readers)], key=lambda d: d.path
    )
    return change._replace(differences=units, past=past)


def place(work: Workspace, change: Division, written: str) -> str:
    """The file or folder that a PATH names. It may be deleted."""
    path = targets.parse(work, written).path
    return path if change.under([path]) else targets.place(work, written)


def select(work: Workspace, change: Division, names: Sequence[str]) -> list[Difference]:
    """The differences that any of these targets name, in order."""
    by_id = {each.id: each for each in change.differences}
    chosen = set()
    for name in names:
        chosen.update([by_id[name]] if name in by_id else _named(work, change, name))
    return [each for each in change.differences if each in chosen]


def _named(work: Workspace, change: Division, name: str) -> list[Difference]:
    named = targets.parse(work, name)
    found = [each for each in change.under([named.path]) if _is_named(each, named)]
    if found or (not named.path and not change.differences):
        return found
    versions = (each.side.version for each in change.differences)
    if defined := targets.only_one(name, targets.definitions(name, versions)):
        return [each for each in change.under([defined.path]) if _is_named(each, defined)]
    found = [
        each
        for each in change.differences
        if any(id.startswith(name) for id in (each.id, *(row.id for row in each.new.chunks)))
    ]
    if len(found) > 1:
        raise TargetError(
            f"more than one unit's id starts with {name}; give more of it", "ambiguous"
        )
    if not found:
        raise TargetError(
            f"{name} names no unit of the change, or one that was edited since; "
            f"`auwai changes --base {change.base}` lists them"
        )
    return found


def _is_named(difference: Difference, named: targets.Named) -> bool:
    if named.symbol:
        return any(named.holds_symbol(s.version.symbol) for s in (difference.old, difference.new))
    first, last = difference.new.start_line, difference.new.end_line
    if named.line is None:
        return True
    if not first or difference.path != named.path:
        return False
    if named.last_line is None:
        return first <= named.line <= last
    return named.line <= first and last <= named.last_line  # a step is reviewed whole or not at all
