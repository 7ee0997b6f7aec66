"""Steps that were reviewed with the rest of a change, and have left it. What remains may have
been approved only because of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from auwai.formats.source import digest
from auwai.ledger.db.database import Database, among
from auwai.ledger.judge import review_queries
from auwai.ledger.judge.judge import Judge, Leaning
from auwai.ledger.judge.readers import Readers
from auwai.ledger.judge.review_queries import Past, Review
from auwai.ledger.log.event_types import ReviewEntry, Version
from auwai.ledger.marks.reviews import step_id
from auwai.lineage.differences import Difference
from auwai.lineage.passage import Passage
from auwai.lineage.whole_files import FINDINGS_FILE

_DROPPED = "dropped:"  # starts the old hash of such a unit


def differences(
    db: Database, past: Past, units: Sequence[Difference], readers: Readers
) -> Iterator[Difference]:
    judge = Judge(db, readers, past)
    chains = {unit: chain for unit in units if (chain := judge.chain(unit))}
    leaning = defaultdict(set)  # by the change whose reviews they were made with
    for unit, chain in chains.items():
        for change in {each for review in chain for each in review.companions()}:
            leaning[change].add(unit)
    in_use = {review.step for chain in chains.values() for review in chain}
    together = [
        review
        for review in review_queries.made_in(db, leaning, past.renamed)
        if binds(review.entry, review.via) and judge.counts(review)
    ]
    unused = [review for review in together if review.step not in in_use]
    present = _Present(units if unused else ())
    gone = [review for review in unused if not present.has(review)]
    left = {review.step for review in gone}
    kept = defaultdict(set)  # the places that are still in it, by change
    for review in (review for review in together if review.step not in left):
        kept[review.change].add(review.entry.new[:2])
    for (path, _), steps in sorted(_by_place(gone).items()):
        if not any(map(past.is_spent, steps)):
            changes = frozenset(review.change for review in steps)
            rest = set().union(*(leaning[change] for change in changes))
            places = set().union(*(kept[change] for change in changes))
            yield _unit(path, steps, Leaning(list(rest), changes), sorted(places))


def binds(entry: ReviewEntry, via: str | None) -> bool:
    """Whether a step's going could matter to the others."""
    old, new, *_ = entry
    is_aside = entry.untracked or new.path == FINDINGS_FILE or old.hash.startswith(_DROPPED)
    return via != "layout" and not is_aside


def is_settled(db: Database, entry: ReviewEntry, event: str) -> bool:
    """Whether its review was undone, or a drop in its place was accepted since."""
    query = """SELECT 1 FROM reviews r WHERE step = ? AND event = ? AND (undone OR EXISTS (
                   SELECT 1 FROM reviews WHERE old_path = r.path AND symbol = r.symbol
                   AND key > r.key AND NOT undone AND entry ->> '$.old.hash' GLOB ?))"""
    return bool(db.row(query, step_id(entry), event, f"{_DROPPED}*"))


class _Present:
    """The texts and places that the units of a change are about."""

    def __init__(self, units: Sequence[Difference]) -> None:
        sides = [side for unit in units for side in (unit.old, unit.new)]
        self._texts = {_text(side.version) for side in sides if side.version.hash}
        self._texts |= {row.hash for side in sides for row in side.chunks}
        self._hunks = {hunk for unit in units for hunk in unit.hunks()}
        self._files = {_place(*unit.ends): unit.new.file for unit in units if unit.side.chunks}
        self._files |= {unit.old.version[:2]: unit.new.file for unit in units if unit.old.chunks}

    def has(self, review: Review) -> bool:
        """If its place is still edited, in whatever way, a reviewer will see what became of it."""
        old, new, *_ = review.entry
        if {_text(old), _text(new)} & self._texts or self._hunks.intersection(review.entry.hunks):
            return True
        if ":" in old.hash or (place := _place(old, new)) not in self._files:
            return False
        return not (file := self._files[place]) or not file.copies[old.symbol, old.hash]


def _place(old: Version, new: Version) -> tuple[str, ...]:
    """Text without a name is all one place, but for what was added."""
    path, symbol, _ = new if new.hash else old
    return (path, symbol) if symbol or old.hash else (path,)


def _text(version: Version) -> object:
    """A chunk is the same in any file. A file's mode or name is not."""
    return version if ":" in version.hash else version.hash


def _by_place(steps: Sequence[Review]) -> dict[tuple[str, str], list[Review]]:
    """A definition that was reviewed in several steps is dropped once."""
    found = defaultdict(list)
    for review in steps:
        old, new, *_ = review.entry
        path, symbol, _ = new if new.hash else old
        found[path, symbol or old.hash or new.hash].append(review)
    return found


def _unit(path: str, steps: list[Review], leaning: Leaning, kept: Sequence[object]) -> Difference:
    """Its id depends on what is `kept`: the drop may be harmless beside one remainder only."""
    old, new, *_ = min(review.entry for review in steps)
    symbol = new.symbol or old.symbol
    gone = digest(among(sorted({review.step for review in steps})).encode())
    ends = _DROPPED + gone, "beside:" + digest(among(kept).encode())
    what = "an edit" if old.hash and new.hash else "an addition" if new.hash else "a removal"
    note = f"{what} that was reviewed with the rest is no longer in the change"
    before, after = (Passage(Version(path, symbol, hash)) for hash in ends)
    return Difference("dropped", path, before, after, note, leaning=leaning)
