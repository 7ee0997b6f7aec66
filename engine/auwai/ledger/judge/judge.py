"""The judge: whether code counts as read, or a unit as reviewed, for a choice of readers.

A read counts unless it was undone. One of a diff counts only while the text that the diff started
from counts as read too. A unit is reviewed when reviews lead from its old text to its new one,
none of which the base has spent.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Literal, NamedTuple, Protocol

from auwai.ledger.db.database import Database, pages
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_queries, review_queries
from auwai.ledger.judge.read_counts import Count, Read, add_up
from auwai.ledger.judge.readers import ANYONE, Reader, Readers
from auwai.ledger.judge.review_queries import Past, Review
from auwai.ledger.log.event_types import ReviewEntry, Start, Version

Arrivals = dict[Version, list[Review]]  # by the text that they lead to
ReadBy = Literal["person", "agent"] | None  # "agent" if no person has

_CHUNKS_AT_ONCE = 2000
_NO_PAST = Past()


class Edit(Protocol):
    """What the judge must know of a unit. `lineage/` works that out from the source."""

    twin: int

    @property
    def leaning(self) -> "Leaning | None": ...

    @property
    def ends(self) -> tuple[Version, Version]: ...

    def stands_as_in(self, reviewed: ReviewEntry) -> bool: ...

    def hunks(self) -> Collection[str]: ...


class Leaning(NamedTuple):
    """For a step that was dropped: the units that were reviewed with it."""

    edits: Sequence[Edit]
    changes: frozenset[str]  # in which it was reviewed


class Judge:
    """It remembers what it looks up, so it holds for one state of the ledger."""

    def __init__(self, db: Database, readers: Readers = ANYONE, past: Past = _NO_PAST) -> None:
        self.readers, self._db, self._past = readers, db, past
        self._takes_claims = readers.claims and not readers.human  # a count names no reader
        self._author: str | None = None
        self._ignored: frozenset[str] = frozenset()  # changes
        self._reads_of = cache(partial(read_queries.of_text, db))
        self.reviews_in = cache(partial(review_queries.starting_in, db, renamed=past.renamed))
        self._known: dict[Start, bool] = {}
        self.by, self.alone, self._without = cache(self._by), cache(self._alone), cache(self._less)
        self._steps, self._hunks = cache(self._steps_in), cache(self._hunks_in)
        self.reached = cache(self._reached_from)
        self._twins, self._reviewers = cache(self._by_twin), cache(self._reviewers_in)

    def _by(self, readers: Readers) -> "Judge":
        """For other readers, with all that this one has looked up."""
        judge = Judge(self._db, readers, self._past)
        judge._reads_of, judge.reviews_in = self._reads_of, self.reviews_in
        judge._author, judge._ignored = self._author, self._ignored
        return judge

    def _alone(self, author: str) -> "Judge":
        """The judge of what one of these readers did without the others' help."""
        judge = self._by(replace(self.readers, at_least=1))
        judge._author = self.readers.person(author)
        return judge

    def _less(self, changes: frozenset[str]) -> "Judge":
        judge = self._by(self.readers)
        judge._ignored = changes
        return judge

    def person(self, reader: Reader) -> str:
        return self.readers.person(reader.author)

    def allows(self, reader: Reader) -> bool:
        return self.readers.allow(reader) and self._author in (None, self.person(reader))

    def counts(self, mark: Read | Review) -> bool:
        counted = self.readers.counted
        return self.allows(mark.reader) and (not counted or counted(mark.event))

    # Reads

    def count(self, reads: Sequence[Read], lines: int | None = None) -> Count:
        """Of one chunk. Without `lines`, it is as long as its partial reads say."""
        least = self.readers.at_least
        if least > 1 and len(self.authors(reads, lines) - {""}) < least:
            return Count()
        return add_up(self.weighed(reads), lines)

    def is_read(self, reads: Sequence[Read], lines: int | None = None) -> bool:
        return self.count(reads, lines).times > 0

    def read_by(self, reads: Sequence[Read], lines: int | None = None) -> ReadBy:
        """None if it is unread, or if its reads do not say."""
        if not self.is_read(reads, lines):
            return None
        if self.of_people().is_read(reads, lines):
            return "person"
        standing = (read for read in self.weighed(reads) if not (read.undone or read.claimed))
        return "agent" if any(read.agent for read in standing) else None

    def of_people(self) -> "Judge":
        """The judge of whether any person among these readers did it."""
        return self.by(replace(self.readers, human=True, at_least=1, claims=False))

    def authors(self, reads: Sequence[Read], lines: int | None = None) -> set[str]:
        """Those who each read all of it; "" stands for all who have no name."""
        names = {self.person(read.reader) for read in reads}
        return {name for name in names if self.alone(name).is_read(reads, lines)}

    def weighed(self, reads: Sequence[Read]) -> list[Read]:
        """These readers' reads. One whose start is unread is as good as undone."""
        return [
            read if all(map(self.has_read, read.built_on())) else read._replace(undone=True)
            for read in reads
            if self.counts(read) and (self._takes_claims or not read.claimed)
        ]

    def reads_of(self, text: Start) -> list[Read]:
        by_twin = self._reads_of(Version(text.path, text.symbol, text.hash))
        reads = by_twin[""] + (by_twin[text.id] if text.id else [])
        return [read for read in reads if not read.undone and self.counts(read)]

    def readers_of(self, text: Start) -> set[Reader]:
        """Those who each saw all of it, in one session."""
        by_reader = defaultdict(list)
        for read in self.reads_of(text):
            by_reader[read.reader].append(read)
        return {reader for reader, own in by_reader.items() if self.is_read(own)}

    def has_read(self, text: Start) -> bool:
        """A text that need not be in the index. Edits that go back and forth make circles of
        diffs, so all is taken as unread until a read shows otherwise."""
        known, pending = self._known, [text]
        doubtful: dict[Start, list[Read]] = {}
        while pending:
            if (each := pending.pop()) not in known:
                known[each], doubtful[each] = False, self.reads_of(each)
                pending += (start for read in doubtful[each] for start in read.built_on())
        size = 0
        while size != (size := len(doubtful)):
            for each in reversed(list(doubtful)):
                if add_up(self.weighed(doubtful[each])).times:
                    known[each] = True
                    del doubtful[each]
        return known[text]

    def chunks(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """With `read` and `read_count` as these readers make them. They come with those of anyone,
        from the `coverage` table, which is this judge's cache."""
        if self.readers == ANYONE:
            yield from chunks
            return
        for batch in pages(chunks, _CHUNKS_AT_ONCE):
            reads = read_queries.on_chunks(self._db, (chunk.id for chunk in batch if chunk.read))
            for chunk in batch:
                times = self.count(reads[chunk.id], chunk.lines).times if chunk.read else 0
                same = times == chunk.read_count
                yield chunk if same else replace(chunk, read=times > 0, read_count=times)

    # Reviews

    def is_reviewed(self, edit: Edit) -> bool:
        """By enough readers for each step, or by enough who each went all the way."""
        last_steps = (r for r in self._last_steps(edit) if edit.stands_as_in(r.entry))
        if self._suffice(last_steps) or self._of_all_hunks(edit):
            return True
        # A drop matters only if the rest has no reviews but those that were made with it.
        if (rest := edit.leaning) and all(map(self._without(rest.changes).is_reviewed, rest.edits)):
            return True
        least = self.readers.at_least
        return least > 1 and len(self.reviewers(edit) - {""}) >= least

    def reviewers(self, edit: Edit) -> set[str]:
        """Those who each reviewed all of it."""
        names = {name for start in self.starts(edit) for name in self._reviewers(start.path)}
        return {name for name in names if self.alone(name).is_reviewed(edit)}

    def vouching_for(self, edit: Edit) -> list[Review]:
        """The reviews of its last step; failing those, the ones of all its hunks."""
        return self._last_steps(edit) or self._of_all_hunks(edit)

    def starts(self, edit: Edit) -> list[Version]:
        """Its old text, and the same in each file that its code has left."""
        old, new = edit.ends
        return [old, *(old._replace(path=path) for path in self._past.left.get(new, ()))]

    def by_hunk(self, edit: Edit) -> dict[str, list[Review]]:
        """Each hunk's reviews, if they are enough. They count only if the old text is one that none
        saw: a rebase brought other changes into the same run of plain text."""
        old = edit.ends[0]
        if not (known := self._hunks(old.path)) or self.reached(old):
            return {}
        found = {hunk: self._unspent(known[hunk]) for hunk in edit.hunks()}
        return {hunk: reviews if self._suffice(reviews) else [] for hunk, reviews in found.items()}

    def _of_all_hunks(self, edit: Edit) -> list[Review]:
        found = self.by_hunk(edit).values()
        return [review for each in found for review in each] if all(found) else []

    def chain(self, edit: Edit) -> list[Review]:
        """The reviews of every step on the ways from its old text to its new one."""
        found = self.vouching_for(edit)
        starts = self.starts(edit)
        passed = {*starts, edit.ends[1]}
        for review in found:  # which grows
            if (text := review.entry.old) not in passed:
                passed.add(text)
                found += (each for start in starts for each in self.reached(start).get(text, ()))
        return found

    def _last_steps(self, edit: Edit) -> list[Review]:
        new = edit.ends[1]
        return [each for start in self.starts(edit) for each in self._twins(start, new)[edit.twin]]

    def _by_twin(self, start: Version, end: Version) -> dict[int, list[Review]]:
        found = defaultdict(list)
        for review in self.reached(start).get(end, ()):
            found[review.entry.twin].append(review)
        return found

    def _suffice(self, reviews: Iterable[Review]) -> bool:
        return self.readers.are_enough(review.reader for review in reviews)

    def _unspent(self, reviews: Iterable[Review]) -> list[Review]:
        return [review for review in reviews if not self._past.is_spent(review)]

    def _reached_from(self, start: Version) -> Arrivals:
        """The texts that reviews lead to from there."""
        arrivals: Arrivals = {}
        pending = [start]
        while pending:
            version = pending.pop()
            for end, reviews in self._steps(version.path)[version].items():
                if self._suffice(found := self._unspent(reviews)):
                    # A removal is an end: what is added there starts from nothing.
                    pending += [end] if end.hash and end not in arrivals and end != start else []
                    arrivals.setdefault(end, []).extend(found)
        return arrivals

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

    def _reviewers_in(self, path: str) -> set[str]:
        return {self.person(review.reader) for review in self._allowed_in(path)}

    def _allowed_in(self, path: str) -> Iterator[Review]:
        for review in self.reviews_in(path):
            is_ignored = self._ignored and not self._ignored.isdisjoint(review.companions())
            if not is_ignored and self.counts(review):
                yield review
