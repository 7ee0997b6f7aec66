"""What is left to review of a difference, and how it is handed out."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from auwai.formats import source
from auwai.formats.tokens import estimate_tokens
from auwai.ledger.log.event_types import ReviewEntry, Version
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.marks.reviews import Review
from auwai.lineage import diffs, landmarks, old_text
from auwai.lineage.differences import Difference
from auwai.lineage.diffs import Hunk, Text
from auwai.subject.change.progress import Arrivals, Progress
from auwai.viewing.handed import Handed, encoding_note, joined_notes
from auwai.workspace import Workspace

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
        step = ReviewEntry(
            self.start, found.new.version, found.twin, hunks=hunks, tokens=self.tokens
        )
        return landmarks.placed(step, found)

    def _hunks(self) -> dict[str, Hunk]:
        hunks = landmarks.hunks(self.difference, self.start_text)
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
        lines = found.side.first_line or 0, found.side.last_line or 0
        is_note = not (self.is_diff or self.is_source)
        texts = () if is_note else (self.start_text.joined(), found.new.text.joined())
        return Handed(
            *(found.id, found.path, *lines, found.symbol, self.tokens, None, not self.is_whole),
            *(self.text, self.is_diff, findings, found.kind),
            note=joined_notes(self.note, encoding_note(*texts)),
            is_note=is_note,
        )


class _Reached(NamedTuple):
    version: Version
    review: Review  # the latest that led to it


def remaining(
    work: Workspace, progress: Progress, chosen: Sequence[Difference], author: str | None = None
) -> list[Step]:
    """For each, the step from the text last reviewed; all of it, if that is less to read. With an
    `author`, only their own reviews shorten it."""
    steps: list[Step] = []
    for _, in_file in groupby(chosen, lambda each: each.path):
        found = list(in_file)
        candidates = _candidates(progress, found, author)
        texts = _texts(work, {each.version: each for one in candidates.values() for each in one})
        for each in found:
            if progress.is_done_by(each, author):  # it only waits for someone else
                steps.append(Step.whole(each))
            elif hunks := progress.reviewed_hunks(each, author):
                start = each.old.version._replace(hash=_PARTLY_REVIEWED)
                steps.append(Step(each, start, each.old.text, hunks))
            else:
                steps.append(_shortest(each, candidates.get(each, []), texts))
    return steps


def _candidates(
    progress: Progress, in_file: list[Difference], author: str | None
) -> dict[Difference, list[_Reached]]:
    # All that is added to a file starts from one version, so sort what that leads to only once.
    earlier: dict[Version, dict[str | None, list[_Reached]]] = {}
    found = {}
    for each in in_file:
        arrivals = progress.reached(each, author)
        if each.kind not in ("added", "modified") or not arrivals:
            continue
        new = each.new.version
        if new in arrivals:
            # Beside a twin, a line about its position would not say what is new.
            found[each] = [] if each.twin else [_Reached(new, arrivals[new][0])]
            continue
        if each.old.version not in earlier:
            earlier[each.old.version] = _outdated(arrivals, each)
        by_symbol = earlier[each.old.version]
        found[each] = (by_symbol.get(new.symbol) or by_symbol[None])[:_MOST_CANDIDATES]
    return found


def _outdated(arrivals: Arrivals, difference: Difference) -> dict[str | None, list[_Reached]]:
    """The texts that are no longer in its file, the latest first: by symbol, and all under None."""
    file = difference.new.file
    present = {(row.path, row.symbol, row.hash) for row in file.chunks} if file else set()
    latest = (_Reached(end, max(found, key=lambda r: r.time)) for end, found in arrivals.items())
    by_symbol: dict[str | None, list[_Reached]] = defaultdict(list)
    for each in sorted(latest, key=lambda each: each.review.time, reverse=True):
        if each.version.hash and each.version not in present:
            by_symbol[each.version.symbol].append(each)
            by_symbol[None].append(each)
    return by_symbol


def _texts(work: Workspace, wanted: dict[Version, _Reached]) -> dict[str, bytes]:
    found, missing = {}, defaultdict(list)
    for version, each in wanted.items():
        if (text := old_text.at_hand(work, version.hash)) is not None:
            found[version.hash] = text
        else:
            missing[version.path].append(each)
    for path, each_missing in missing.items():
        hashes = {each.version.hash for each in each_missing}
        commits = " ".join({each.review.commit or "" for each in each_missing})
        since = min(each.review.time for each in each_missing)
        found |= old_text.in_history(work, path, hashes, since, commits)
    return {hash: text for hash, text in found.items() if source.digest(text) == hash}


def _shortest(difference: Difference, candidates: list[_Reached], texts: dict[str, bytes]) -> Step:
    new = difference.new
    steps = [
        Step(difference, version, Text.at(new.first_line or 1, texts[version.hash]))
        if version.hash != new.version.hash
        else Step(difference, version, new.text)
        for version, _ in candidates
        if version.hash in texts or version.hash == new.version.hash
    ]

    def length(step: Step) -> int:
        comparison = diffs.Comparison(step.start_text.lines, new.text.lines)
        # Another symbol's text is a start only if most of it is still there.
        is_other = not step.is_whole and step.start.symbol != new.version.symbol
        return comparison.distance() * (1 + is_other)

    return min([*steps, Step.whole(difference)], key=length) if steps else Step.whole(difference)
