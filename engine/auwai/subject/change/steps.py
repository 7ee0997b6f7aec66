"""What is left to review of a difference, and how it is handed out."""

from collections import defaultdict
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cache, cached_property, partial

from auwai.formats import source
from auwai.formats.tokens import estimate_tokens
from auwai.ledger.judge.judge import Judge
from auwai.ledger.log.event_types import ReviewEntry, Version
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage import diffs, landmarks, old_text
from auwai.lineage.differences import Difference
from auwai.lineage.diffs import Hunk, Text
from auwai.lineage.file import File
from auwai.viewing.handed import Handed, encoding_note, joined_notes
from auwai.workspace import Workspace

_ByName = dict[str | None, list[Version]]  # by symbol, by hash, and all under None

_MOST_CANDIDATES = 20
_PARTLY_REVIEWED = "hunks"  # in place of a hash: no review leads to it, so only its hunks count


@dataclass(frozen=True)
class Step:
    """From a text that needs no more review, to the difference's new one."""

    difference: Difference
    start: Version
    start_text: Text
    without: Set[str] = frozenset()  # hunks that were reviewed before a rebase

    @classmethod
    def whole(cls, difference: Difference) -> "Step":
        return cls(difference, difference.old.version, difference.old.text)

    @property
    def is_whole(self) -> bool:
        return self.start == self.difference.old.version

    def entry(self) -> ReviewEntry:
        found, hunks = self.difference, list(self._hunks())
        untracked = bool(found.new.file and found.new.file.entry.untracked)
        step = ReviewEntry(self.start, found.new.version, found.twin, hunks=hunks)
        return landmarks.placed(step._replace(tokens=self.tokens, untracked=untracked), found.side)

    def _hunks(self) -> dict[str, Hunk]:
        hunks = self.difference.hunks(self.start_text)
        return {digest: hunk for digest, hunk in hunks.items() if digest not in self.without}

    @cached_property
    def diff(self) -> str:
        found = self.difference
        if self.is_whole:
            return found.diff
        if self.without:
            return diffs.written(self._hunks().values(), found.symbol)
        return diffs.unified(self.start_text, found.new.text, found.symbol)

    @property
    def note(self) -> str:
        found, start = self.difference, self.start
        if self.is_whole:
            return found.note
        if start[:2] != found.new.version[:2]:
            return f"reviewed as {'::'.join(filter(None, start[:2]))}"
        return found.note if self.diff else "this text was reviewed, but in another position"

    @property
    def is_diff(self) -> bool:
        found = self.difference
        wanted = not self.is_whole or found.kind == "modified" or found.needs_diff
        return wanted and bool(self.diff)

    @property
    def is_source(self) -> bool:
        return self.is_whole and self.difference.kind in ("added", "removed")

    @cached_property
    def text(self) -> str:
        if self.is_source:
            return source.as_text(self.difference.side.text.joined())
        return self.diff if self.is_diff else self.note

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text.encode())

    def handed(self, findings: list[Finding]) -> Handed:
        found = self.difference
        lines = found.side.start_line, found.side.end_line
        is_note = not (self.is_diff or self.is_source)
        texts = () if is_note else (self.start_text.joined(), found.new.text.joined())
        return Handed(
            *(found.id, found.path, *lines, found.symbol, self.tokens, None, not self.is_whole),
            *(self.text, self.is_diff, findings, found.kind),
            note=joined_notes(self.note, encoding_note(*texts)),
            is_note=is_note,
        )


def remaining(work: Workspace, judge: Judge, chosen: Sequence[Difference]) -> list[Step]:
    """For each, the step from the text last reviewed; all of it, if that is less to read."""
    outdated = cache(partial(_outdated, judge))
    left = {d: _candidates(judge, d, outdated) for d in chosen if not judge.is_reviewed(d)}
    texts = old_text.find_all(
        work, (v.hash for d, each in left.items() for v in each if v.hash != d.new.version.hash)
    )
    steps = []
    for each in chosen:
        if each not in left:  # it may only wait for someone else
            steps.append(Step.whole(each))
        elif hunks := {hunk for hunk, reviews in judge.by_hunk(each).items() if reviews}:
            start = each.old.version._replace(hash=_PARTLY_REVIEWED)
            steps.append(Step(each, start, each.old.text, hunks))
        else:
            steps.append(_shortest(each, left[each], texts))
    return steps


def _candidates(
    judge: Judge, unit: Difference, outdated: Callable[[Version, File | None], _ByName]
) -> list[Version]:
    """The reviewed texts that its new one may have grown from, here or in a file it has left."""
    if unit.kind not in ("added", "modified"):
        return []
    new, starts = unit.new.version, judge.starts(unit)
    if any(new in judge.reached(start) for start in starts):
        # Beside a twin, a line about its position would not say what is new.
        return [] if unit.twin else [new]
    here, *elsewhere = (outdated(start, unit.new.file) for start in starts)
    moved = [
        each for other in elsewhere for each in other[new.symbol or new.hash] + other[new.hash]
    ]
    return (here[new.symbol] or moved + here[None])[:_MOST_CANDIDATES]


def _outdated(judge: Judge, start: Version, file: File | None) -> _ByName:
    """The texts that reviews lead to, and that are not in the file, the latest first."""
    times = {end: max(r.time for r in found) for end, found in judge.reached(start).items()}
    by_name: _ByName = defaultdict(list)
    for end in sorted(times, key=times.__getitem__, reverse=True):
        is_present = file and end.path == file.path and file.copies[end.symbol, end.hash]
        for name in (end.symbol, end.hash, None) if end.hash and not is_present else ():
            by_name[name].append(end)
    return by_name


def _shortest(difference: Difference, candidates: list[Version], texts: dict[str, bytes]) -> Step:
    new, steps = difference.new, []
    for each in candidates:
        if each.hash == new.version.hash:
            steps.append(Step(difference, each, new.text))
        elif each.hash in texts and source.digest(texts[each.hash]) == each.hash:
            steps.append(Step(difference, each, Text.at(new.start_line or 1, texts[each.hash])))

    def length(step: Step) -> int:
        comparison = diffs.Comparison(step.start_text.lines, new.text.lines)
        # A text of another name or file is a start only if most of it is still there.
        home = step.start.path in (difference.old.version.path, new.version.path)
        is_other = not step.is_whole and not (home and step.start.symbol == new.version.symbol)
        return comparison.distance() * (1 + is_other)

    return min([*steps, Step.whole(difference)], key=length) if steps else Step.whole(difference)
