"""A sitting: one person going through what is left, an item at a time, in any front end."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import orjson

from auwai import freshness
from auwai.errors import InputError, TargetError
from auwai.findings import recording
from auwai.ledger.marks.finding_queries import Finding
from auwai.subject.base import Offer, Subject
from auwai.viewing.handed import Handed

_SKIPPED = "skipped.json"
_MOST_SKIPPED = 10_000


class Sitting:
    """Only what `show` gave can be accepted. Each method raises a `TargetError` if the item has
    changed since; `relist` then brings in what took its place."""

    def __init__(
        self, opened: Callable[[], AbstractContextManager[Subject]], paths: Sequence[str]
    ) -> None:
        self._opened, self._paths = opened, paths
        self._shown: dict[str, Offer] = {}
        self._skipped: list[str] = []
        self.accepted: set[str] = set()
        with opened() as subject:
            self.noun, self.done = subject.noun, subject.done
            self._file = subject.work.repo.file(_SKIPPED)
        with suppress(OSError, ValueError, TypeError):  # it only decides the order
            self._skipped = list(map(str, orjson.loads(self._file.read_bytes())))
        self.queue = self.left()

    def left(self) -> list[str]:
        """What was skipped comes last, so that a sitting starts where the one before stopped."""
        with self._opened() as subject, subject.viewing(self._paths, thorough=True) as places:
            ids = subject.wanted([id for items in subject.waiting(places) for id in items.ids])
        rank = {id: n for n, id in enumerate(self._skipped, 1)}
        return sorted(ids, key=lambda id: rank.get(id, 0))

    def relist(self, start: int) -> None:
        """The queue from this position on."""
        passed = set(self.queue[:start])
        self.queue[start:] = [id for id in self.left() if id not in passed]

    def show(self, id: str) -> Handed:
        with self._opened() as subject:
            offer = self._shown[id] = subject.offers(subject.select([id]))[0]
            subject.remember([offer.handed])
        return offer.handed

    def show_whole(self, id: str) -> list[Handed]:
        """Its whole definition, or the diff that a line stands for. That is only to look at."""
        with self._opened() as subject:
            return [each.handed for each in subject.offers(subject.select([id]), whole=True)]

    def accept(self, id: str) -> None:
        if id in self.accepted:
            return
        if (shown := self._as_shown(id)).handed.text is None:
            raise InputError("its source is not at hand, so it cannot be accepted here")
        with self._opened() as subject:
            now = subject.offers(subject.select([id]))[0]
            if _gist(now.handed) == _gist(shown.handed):
                with freshness.writing(subject.work) as journal:
                    if not subject.credit(journal, [shown.earns]).changed:
                        self.accepted.add(id)
        if id not in self.accepted:
            raise TargetError(f"{id} has changed since it was shown", "changed")

    def skip(self, id: str) -> None:
        self._skipped = [*(each for each in self._skipped[-_MOST_SKIPPED:] if each != id), id]
        with suppress(OSError):
            self._file.write_bytes(orjson.dumps(self._skipped))

    def undo(self, id: str) -> None:
        if id not in self.accepted:
            raise InputError("you have not accepted this one")
        with self._opened() as subject:
            subject.undo([id], subject.work.own_marks())
        self.accepted.discard(id)

    def record(
        self, id: str, text: str, *, line: int | None = None, severity: str | None = None
    ) -> Finding:
        """`line` is as it was shown: the file may have been edited while the finding was typed."""
        offset = None if line is None else line - self._as_shown(id).handed.start_line
        with self._opened() as subject:
            said = recording.Said(text, severity=severity)
            return recording.record(subject.work, id, said, subject.site(id, offset))

    def _as_shown(self, id: str) -> Offer:
        if id not in self._shown:
            raise InputError(f"{id} has not been shown in this sitting")
        return self._shown[id]


def _gist(shown: Handed) -> Handed:
    return replace(shown, findings=[], label=None)
