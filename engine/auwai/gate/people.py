"""Who wrote each unit of a change, and who else there is."""

from collections import Counter
from functools import cached_property

from auwai.formats import mailmap
from auwai.git import commits, writers
from auwai.git.change import Span
from auwai.indexer.survey import spelling
from auwai.ledger.judge.readers import Readers
from auwai.lineage.differences import Difference
from auwai.subject.change.division import Division
from auwai.workspace import Workspace

_RECENT_COMMITS = 300


class People:
    def __init__(self, work: Workspace, change: Division) -> None:
        self._work, self._change, root = work, change, work.repo.root
        self.anyone = Readers(
            people=mailmap.people(commits.file_at(root, change.span.tip, mailmap.NAME)),
            claims=False,
        )
        self.person = self.anyone.person
        made = writers.commits_of(root, change.span)
        self._all = self._persons({name for commit in made for name in commit.writers})
        by_name = writers.by_file(root, made)
        self._by_path = {spelling(name): self._persons(each) for name, each in by_name.items()}
        # The code of a file that came and went may be anywhere by now.
        named = {file.name for pair in change.pairs for file in pair if file}
        others = {f"{change.span.head}:./{name}": name for name in by_name.keys() - named}
        gone = others.keys() - commits.blobs(root, others).keys() if change.span.start else ()
        self._everywhere = self._persons({name for each in gone for name in by_name[others[each]]})

    def _persons(self, addresses: set[str]) -> frozenset[str]:
        return frozenset(map(self.person, addresses)) - {""}

    def writers(self, unit: Difference | None = None) -> frozenset[str]:
        """Of the commits that touched its file. A drop is the work of all who wrote the change."""
        if unit is None or unit.kind == "dropped":
            return self._all
        paths = unit.path, unit.old.version.path
        found = frozenset().union(*(self._by_path.get(path, ()) for path in paths))
        return found | self._everywhere if found else self._all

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
