"""How far reviews lead from each difference's old text towards its new one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial

from auwai.ledger.db.database import Database
from auwai.ledger.judge.readers import ANYONE, Reader, Readers, author_key
from auwai.ledger.log.event_types import Version
from auwai.ledger.marks import reviews
from auwai.ledger.marks.reviews import Review
from auwai.lineage import landmarks
from auwai.lineage.differences import Difference

Arrivals = dict[Version, list[Review]]  # by the text that they lead to


def _ends(review: Review) -> tuple[Version, Version]:
    """Where there is no text, the symbol does not matter."""
    old, new = review.entry.old, review.entry.new
    return old if old.hash else Version(old.path), new if new.hash else Version(new.path)


class Progress:
    """Only the reviews of these `readers` count."""

    def __init__(self, db: Database, readers: Readers = ANYONE) -> None:
        self.readers = readers
        self._starting_in = cache(partial(reviews.starting_in, db))
        self._latest, self._in_file = cache(self._latest_in), cache(self._standing_in)
        self._names = cache(self._names_in)
        self._together = _Paths(self._in_file, readers.allow, readers.are_enough)
        self._alone = cache(self._paths_of)

    def _latest_in(self, path: str) -> dict[tuple[Version, Version], str]:
        """When each step that starts in the file was last reviewed."""
        return {_ends(review): review.time for review in reversed(self._starting_in(path))}

    def _standing_in(self, path: str) -> list[Review]:
        """Without the steps that were taken back since. Whoever takes one again reverts a fix."""

        def stands(review: Review) -> bool:
            old, new = _ends(review)
            return old == new or self._latest(new.path).get((new, old), "") <= review.time

        return list(filter(stands, self._starting_in(path)))

    def _names_in(self, path: str) -> set[str]:
        return {author_key(review.reader) for review in self._in_file(path)}

    def _paths_of(self, author: str) -> "_Paths":
        allow = self.readers.allow
        return _Paths(self._in_file, lambda r: allow(r) and author_key(r) == author, any)

    def is_reviewed(self, difference: Difference) -> bool:
        """By enough readers for each step, or by enough who each went all the way."""
        if self._together.lead_through(difference):
            return True
        least = self.readers.at_least
        return least > 1 and len(self.authors(difference) - {""}) >= least

    def authors(self, difference: Difference) -> set[str]:
        """Those who each reviewed all of it."""
        names = self._names(difference.old.version.path)
        return {name for name in names if self._alone(name).lead_through(difference)}

    def is_done_by(self, difference: Difference, author: str | None) -> bool:
        return self._paths(author).lead_through(difference)

    def reached(self, difference: Difference, author: str | None = None) -> Arrivals:
        """The texts that reviews lead to from its old one: those that count, or this author's."""
        return self._paths(author).reached(difference.old.version)

    def reviewed_hunks(self, difference: Difference, author: str | None = None) -> set[str]:
        return {hunk for hunk, found in self._paths(author).by_hunk(difference).items() if found}

    def vouching_for(self, difference: Difference) -> list[Review]:
        """The reviews of its last step; failing those, the ones of all its hunks."""
        last_steps = self.reached(difference).get(difference.new.version)
        return last_steps or self._together.of_hunks(difference)

    def _paths(self, author: str | None) -> "_Paths":
        return self._together if author is None else self._alone(author)


class _Paths:
    """The steps that enough of the allowed readers took, and where they lead."""

    def __init__(
        self,
        in_file: Callable[[str], list[Review]],
        allow: Callable[[Reader], bool],
        are_enough: Callable[[Iterable[Reader]], bool],
    ) -> None:
        self._in_file, self._allow, self._are_enough = in_file, allow, are_enough
        self._steps, self._hunks = cache(self._steps_in), cache(self._hunks_in)
        self.reached = cache(self._reached)

    def _allowed_in(self, path: str) -> list[Review]:
        return [review for review in self._in_file(path) if self._allow(review.reader)]

    def _steps_in(self, path: str) -> dict[Version, Arrivals]:
        steps: dict[Version, Arrivals] = defaultdict(lambda: defaultdict(list))
        for review in self._allowed_in(path):
            steps[review.entry.old][review.entry.new].append(review)
        return steps

    def _hunks_in(self, path: str) -> dict[str, list[Review]]:
        found = defaultdict(list)
        for review in self._allowed_in(path):
            for hunk in review.entry.hunks:
                found[hunk].append(review)
        return found

    def _suffice(self, found: Iterable[Review]) -> bool:
        return self._are_enough(review.reader for review in found)

    def _reached(self, start: Version) -> Arrivals:
        arrivals: Arrivals = {}
        pending = [start]
        while pending:
            version = pending.pop()
            for end, found in self._steps(version.path)[version].items():
                if self._suffice(found):
                    # A removal is an end: what is added there starts from nothing.
                    pending += [end] if end.hash and end not in arrivals and end != start else []
                    arrivals.setdefault(end, []).extend(found)
        return arrivals

    def lead_through(self, difference: Difference) -> bool:
        last_steps = self.reached(difference.old.version).get(difference.new.version, [])
        if self._suffice(r for r in last_steps if landmarks.still_hold(r.entry, difference)):
            return True
        return bool(self.of_hunks(difference))

    def of_hunks(self, difference: Difference) -> list[Review]:
        """The reviews of every hunk, if each has enough."""
        found = self.by_hunk(difference).values()
        return [review for each in found for review in each] if all(found) else []

    def by_hunk(self, difference: Difference) -> dict[str, list[Review]]:
        """Each hunk's reviews, if they are enough. They count only if the old text is one that none
        saw: a rebase brought other changes into the same run of plain text."""
        known = self._hunks(difference.old.version.path)
        if not known or self.reached(difference.old.version):
            return {}
        hunks = landmarks.hunks(difference, difference.old.text)
        return {hunk: known[hunk] if self._suffice(known[hunk]) else [] for hunk in hunks}
