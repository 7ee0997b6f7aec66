"""An agent's `read`. It marks what the agent was handed, and hands out one result of the rest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import orjson

from auwai import freshness
from auwai.errors import InputError
from auwai.ledger import credit
from auwai.ledger.index.queries import Span
from auwai.ledger.log.event_types import ReadEntry
from auwai.subject.base import Offer, ReadResult, Subject
from auwai.viewing import fitting
from auwai.viewing.fitting import Limit
from auwai.viewing.handed import Handed
from auwai.viewing.receipts import Received

_WIDEST = 2**32  # a count, for measuring a result before its counts are known


class _Wanted(NamedTuple):
    offer: Offer
    start: int | None  # the first character that the agent lacks; None if it has them all


def read(
    subject: Subject,
    names: Sequence[str],
    max_bytes: int | None,
    measure: Callable[[ReadResult], int] | None,
    *,
    hand_out: bool,
) -> ReadResult:
    work, named = subject.work, subject.to_mark(names)
    limit = _limit(subject, max_bytes or work.recipient.max_bytes, measure)
    with freshness.writing(work) as journal:
        ids = subject.new_to_actor(named)
        reading = _Reading(subject, named, Received(work, set(ids)), limit)
        begun = reading.wanted([id for id in ids if id in reading.received.ids])
        earned = [each.offer for each in begun if each.start is None]
        finished = _ids(earned) - _ids([each.offer for each in begun if each.start is not None])
        waiting = [id for id in ids if id not in finished]
        offers, pieces = reading.hand_out(waiting if hand_out else [])
        subject.remember(pieces)
        # A script has yet to print them.
        ended = 0 if work.recipient.script else sum(not each.chars_after for each in pieces)
        earned += offers[:ended]
        marked = subject.credit(journal, [each.earns for each in earned])
    left = len(set(waiting) - (_ids(offers[:ended]) - _ids(offers[ended:])) - reading.sourceless)
    if reading.sourceless:
        work.warn("some stay unread, as their source is not at hand; `auwai files` lists the files")
    nothing_new = f"All of it was already {subject.done} under your name."
    hint = _hint(subject, bool(pieces), left) if ids else nothing_new
    return replace(marked, handed=pieces, left=left, hint=hint)


def _ids(offers: Sequence[Offer]) -> set[str]:
    return {each.handed.id for each in offers}


def _hint(subject: Subject, has_handed: bool, left: int) -> str:
    said = ["Read all of this: you had not been shown it."] if has_handed else []
    if has_handed and subject.work.recipient.script:
        said.append("It is marked only once a script has printed it and ended.")
    if left:
        said.append(f"Not yet {subject.done}: {left:,}. To go on, repeat this `read`.")
    return " ".join(said)


def _limit(subject: Subject, max_bytes: int, measure: Callable[[ReadResult], int] | None) -> Limit:
    """The same in every call, so that a long text is always cut into the same parts."""
    size = measure or (lambda result: len(orjson.dumps(result)))
    hint = _hint(subject, True, _WIDEST)
    widest = ReadResult(_WIDEST, _WIDEST, _WIDEST, _WIDEST, _WIDEST, left=_WIDEST, hint=hint)
    return Limit(max_bytes, lambda pieces: size(replace(widest, handed=pieces)))


class _Reading:
    def __init__(
        self, subject: Subject, named: Mapping[str, list[Span]], received: Received, limit: Limit
    ) -> None:
        self._subject, self._named, self._limit = subject, named, limit
        self.received = received
        self.sourceless: set[str] = set()

    def wanted(self, ids: Sequence[str]) -> list[_Wanted]:
        offers = self._subject.offers(ids)
        self.sourceless.update(each.handed.id for each in offers if each.handed.text is None)
        return [
            _Wanted(part, None if whole.handed in self.received else self._start(part.handed))
            for whole in offers
            if whole.handed.text is not None
            for part in _ranges(whole, self._named[whole.handed.id])
        ]

    def _start(self, piece: Handed) -> int | None:
        if piece.id not in self.received.ids:
            return 0
        parts = () if piece in self.received else fitting.split(piece, self._limit)
        return next((part.chars_before for part in parts if part not in self.received), None)

    def hand_out(self, ids: Sequence[str]) -> tuple[list[Offer], list[Handed]]:
        """The first offers, and as many pieces of them as fit."""
        count = 32
        while True:
            lacking = [each for each in self.wanted(ids[:count]) if each.start is not None]
            size = sum(len(each.offer.handed.text or "") for each in lacking)
            if count >= len(ids) or size > self._limit.max_bytes:
                break
            count *= 2
        if not lacking:
            return [], []
        offers, start = [each.offer for each in lacking], lacking[0].start or 0
        if not (pieces := fitting.fitting([each.handed for each in offers], self._limit, start)):
            raise InputError(f"no part of {offers[0].handed.path} fits in a result")
        return offers, pieces


def _ranges(whole: Offer, spans: Sequence[Span]) -> Iterator[Offer]:
    """Of a chunk, these lines alone; with no spans, all of it."""
    handed, entry = whole
    if not (spans and isinstance(entry, ReadEntry) and handed.text):
        yield whole
        return
    lines = handed.text.split("\n")
    for first, last in spans:
        part = replace(
            handed,
            start_line=handed.start_line + first,
            end_line=handed.start_line + last,
            text="\n".join(lines[first : last + 1]),
        )
        evidence = credit.Evidence(entry, [(first, last)], len(lines), handed.text.encode())
        yield Offer(part, credit.entries_of(evidence)[0])
