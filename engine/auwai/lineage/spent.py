"""Whether the base has taken a step since it was reviewed. Such a review is spent: whoever makes
that step again brings back what the base has left behind."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, partial

from auwai.git import checkout, history
from auwai.git.change import Changed, require_git
from auwai.indexer import settings
from auwai.ledger.judge.review_queries import Review
from auwai.ledger.log.event_types import Version
from auwai.lineage import files
from auwai.lineage.dividing import divided
from auwai.repo import Config
from auwai.workspace import Workspace

_MOST_EDITS = 200  # of one file since a review; past that, the review counts as spent


class Base:
    """Its history up to `commit`. The files with these `paths` are looked up together."""

    def __init__(
        self,
        work: Workspace,
        commit: str,
        config: Config,
        paths: Collection[str],
        renamed: Mapping[str, str],
    ) -> None:
        self._work, self._commit, self._config, self._paths = work, commit, config, {*paths}
        self._names = defaultdict(set)  # that each file has had
        for old, new in renamed.items():
            self._names[new].add(old)
        self._edits: dict[str | None, dict[str, set[Changed]]] = defaultdict(dict)
        self._fork, self._taken = cache(self._find_fork), cache(self._taken_in)

    def has_taken(self, review: Review) -> bool:
        old, new, *_ = entry = review.entry
        if (fork := self._fork(review.since)) and self._commit.startswith(fork):
            return False
        if (taken := self._taken(fork, new.path)) is None:
            return True
        all_hunks = bool(entry.hunks) and taken.issuperset(entry.hunks)
        return all_hunks or (_came(new) if new.hash else _went(old)) in taken

    def _find_fork(self, since: str) -> str | None:
        """The latest commit of the base that a reviewer is known to have had."""
        return next(filter(self._has, since.split()), None)

    def _has(self, id: str) -> bool:
        return history.is_ancestor(self._work.repo.root, id, self._commit)

    def _taken_in(self, fork: str | None, path: str) -> set[str] | None:
        """None if that cannot be told."""
        root, names, known = self._work.repo.root, {path, *self._names[path]}, self._edits[fork]
        if not fork and checkout.is_shallow(require_git(root)):
            return None
        if not names <= known.keys():
            wanted = (names | self._paths) - known.keys()
            known |= {name: set() for name in wanted}
            for each in history.edits(root, self._commit, fork, wanted):
                known[each.name].add(each)
        # Under an earlier name, the file's deletion was its rename.
        edits = [each for name in names for each in known[name] if each.new or name == path]
        if len(edits) > _MOST_EDITS:
            return None
        rules = f"{settings.of(self._config)} {self._config.counted_scopes}"
        remembered = self._work.cache.get
        found = (remembered(f"steps {rules} {e!a}", partial(self._steps, e)) for e in edits)
        return {step for steps in found for step in steps}

    def _steps(self, edit: Changed) -> list[str]:
        [pair] = files.load(self._work, [edit], self._config)
        return list(_signs(pair, self._work))


def _signs(pair: files.Pair, work: Workspace) -> Iterator[str]:
    """The texts that came and went, and the hunks. The base may have cut a step another way."""
    if pair.new and not pair.old:  # as a file's new name looks, when the old one is out of sight
        yield _came(Version(pair.new.path, hash="name:"))
    for each in divided(work, [pair]):
        yield from each.hunks()
        for side, sign in ((each.old, _went), (each.new, _came)):
            yield sign(side.version)
            yield from (sign(Version("", row.symbol, row.hash or "")) for row in side.chunks)


def _came(text: Version) -> str:
    return f"+{text.hash} {text.symbol}"


def _went(text: Version) -> str:
    return f"-{text.hash} {text.symbol}"
