"""Who wrote each unit of a change, and who else there is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from auwai.formats import mailmap
from auwai.git import commits, writers
from auwai.git.change import Changed, Span
from auwai.git.writers import Commit
from auwai.indexer.survey import spelling
from auwai.ledger.db.database import pages
from auwai.ledger.judge.readers import Readers
from auwai.lineage.differences import Difference
from auwai.sharing.signatures import Signatures
from auwai.subject.change.division import Division
from auwai.workspace import Workspace

_RECENT_COMMITS = 300
_TRIVIAL_BYTES = 8  # so short a line says nothing of where it came from


class Trust(NamedTuple):
    """Which events count."""

    signatures: Signatures | None  # None if the base lists no signers
    among: Container[str] | None  # the identities of the only ones to go by

    def knows(self, identity: str) -> bool:
        return self.among is None or identity in self.among

    @property
    def counted(self) -> Callable[[str], bool] | None:
        if signatures := self.signatures:
            return lambda identity: self.knows(identity) and signatures.cover(identity)
        return None if self.among is None else lambda identity: self.knows(identity)


class People:
    def __init__(self, work: Workspace, change: Division, trust: Trust) -> None:
        self._work, self._change, root = work, change, work.repo.root
        self.trust, self.signatures = trust, trust.signatures
        self.anyone = Readers(
            people=mailmap.people(commits.file_at(root, change.span.tip, mailmap.NAME)),
            claims=False,
            counted=trust.counted,
        )
        self.person = self.anyone.person
        made = writers.commits_of(root, change.span)
        self._all = self._persons({name for commit in made for name in commit.writers})
        edits = writers.edits_of(root, made)
        by_name = writers.by_file(root, made, edits)
        if not change.is_tree and len(self._all) > 1:
            for name, commit in _moved_lines(work, change, edits):
                by_name[name] |= commit.writers
        self._by_path = {spelling(name): self._persons(each) for name, each in by_name.items()}

    def _persons(self, addresses: set[str]) -> frozenset[str]:
        return frozenset(map(self.person, addresses)) - {""}

    def writers(self, unit: Difference | None = None) -> frozenset[str]:
        """Of the commits that touched its file, or lines that are now in it. A drop is the work of
        all who wrote the change."""
        if unit is None or unit.kind == "dropped":
            return self._all
        return frozenset().union(*(self._by_path.get(path, ()) for path in unit.paths)) or self._all

    @cached_property
    def team(self) -> list[str]:
        """Those who have reviewed, or lately written for the base: the most active first."""
        tip = self._change.span.tip
        recent = writers.commits_of(self._work.repo.root, Span(tip, "", tip), _RECENT_COMMITS)
        reviewers = self._work.db.column(
            "SELECT author FROM reviews WHERE NOT agent GROUP BY author, change"
        )
        names = [*reviewers, *(commit.author for commit in recent), *sorted(self._all)]
        counts = Counter(self.person(name) for name in names if name and "[bot]" not in name)
        return [name for name, _ in counts.most_common()]


def _moved_lines(
    work: Workspace, change: Division, edits: Sequence[tuple[Commit, Changed]]
) -> Iterator[tuple[str, Commit]]:
    """Each file that has come by a line which a commit added to, or cut from, another."""
    where = defaultdict[bytes, set[str]](set)
    for old, new in change.pairs:
        for line in _signed_lines(*(file.content if file else None for file in (old, new))):
            where[line] |= {file.name for file in (old, new) if file}
    root = work.repo.root
    for page in pages(edits, 500):
        sizes = commits.sizes(root, {side.id for _, each in page for side in each[1:] if side})
        blobs = commits.blobs(root, [i for i in sizes if sizes[i] <= change.config.max_file_bytes])
        for commit, (name, before, after) in page:
            lines = _signed_lines(
                *(blobs.get(side.id) if side else None for side in (before, after))
            )
            others = (where[line] for line in lines & where.keys() if name not in where[line])
            yield from ((other, commit) for other in set().union(*others))


def _signed_lines(old: bytes | None, new: bytes | None) -> set[bytes]:
    before, after = (
        {
            line
            for line in map(bytes.strip, (each or b"").split(b"\n"))
            if len(line) > _TRIVIAL_BYTES
        }
        for each in (old, new)
    )
    return {b"-" + line for line in before - after} | {b"+" + line for line in after - before}
