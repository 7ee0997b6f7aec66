"""A sitting: one person going through what is left, an item at a time, in any front end."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

import orjson

from auwai import freshness
from auwai.calls import listing
from auwai.calls.listing import Call
from auwai.errors import InputError, TargetError
from auwai.findings import recording
from auwai.findings.recording import Said
from auwai.formats import source
from auwai.git import command
from auwai.ledger import credit
from auwai.ledger.index import queries
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.log import events
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.summaries import ChangeStatus, Status
from auwai.repo import SCOPES
from auwai.review import neighbours
from auwai.subject import reach
from auwai.subject.base import Offer, Subject
from auwai.subject.opening import open_subject
from auwai.viewing import shown
from auwai.viewing.handed import Handed
from auwai.workspace import Workspace

_SKIPPED = "skipped.json"
_MOST_SKIPPED = 10_000
_MOST_NEIGHBOURS = 20


def stamp(handed: Handed) -> str:
    """It names what a reader is shown: the text, its place, and what it is compared with."""
    return source.digest(orjson.dumps(replace(handed, findings=[], label=None)))


class Sitting:
    """Only what `show` or `offer` gave can be accepted. Each method raises a `TargetError` if an
    item has changed since; `relist` then brings in what took its place.

    Unless `readers` are chosen, all is left that you have not marked yourself."""

    def __init__(
        self,
        working: Callable[[], AbstractContextManager[Workspace]],
        paths: Sequence[str],
        base: str | None,
        readers: Readers,
        *,
        diffs: bool = False,
        entry: Sequence[str] = (),
        by_calls: bool = False,
    ) -> None:
        self._by_calls = by_calls or bool(entry)
        self._working, self._paths, self.base, self._diffs = working, paths, base, diffs
        self._latest: Subject | None = None
        self._offers: dict[str, Offer] = {}  # by stamp
        self._shown: dict[str, str] = {}  # stamps, by id
        self._skipped: list[str] = []
        self.accepted: set[str] = set()
        self.path_of: dict[str, str] = {}  # for each id that was ever in the queue
        with working() as work:
            self.work, self._you = work, _yourself(work)
            self._readers = self._you if readers == ANYONE else readers
            self._reach = reach.of_targets(work, entry) if entry else None
            self._file = work.repo.file(_SKIPPED)
        with self.looking() as subject:
            self.noun, self.done = subject.noun, subject.done
        with suppress(OSError, ValueError, TypeError):  # it only decides the order
            self._skipped = list(map(str, orjson.loads(self._file.read_bytes())))

    @contextmanager
    def looking(self, *, afresh: bool = False) -> Iterator[Subject]:
        """The subject as it was last opened: a large change takes a while. Whatever marks looks
        `afresh`."""
        with self._working() as work:
            if afresh or not self._latest:
                is_first, self._latest = not self._latest, None
                self._latest = open_subject(
                    work, self.base, self._readers, as_diffs=self._diffs, reach=self._reach
                )
                if self._by_calls:
                    self._latest.note_callers(quickly=not is_first)
            yield self._latest

    def status(self) -> Status | ChangeStatus:
        """By anyone. It looks for no new files: the front end follows those."""
        with self._working() as work:
            subject = open_subject(work, self.base)
            with subject.viewing(marks_only=True) as places:
                return subject.status(places, as_gate=False)

    def state(self, commits: str | None = None) -> tuple[object, str]:
        """It differs after any event, and once HEAD or the base has moved. To save asking git,
        pass the `commits` of an earlier answer."""
        if commits is None and self.base:
            named = command.attempt(self.work.repo.root, "rev-parse", "HEAD", self.base)
            commits = named.stdout.decode()
        return events.head(self.work.db), commits or ""

    # The queue

    @cached_property
    def queue(self) -> list[str]:
        return self.left()

    def left(self) -> list[str]:
        """Source comes before tests. What was skipped comes last, so that a sitting starts where
        the one before stopped."""
        if self._reach:
            self._reach = reach.of_entries(self.work, self._reach.entries)
        with self.looking(afresh=True) as it, it.viewing(self._paths) as places:
            left = it.related_together(it.waiting(places)) if self._by_calls else it.waiting(places)
            waiting = {id: items for items in left for id in items.ids}
            ids = sorted(it.wanted(waiting), key=lambda id: waiting[id].turn)
        self.path_of |= {id: waiting[id].path for id in ids}
        skips = {id: n for n, id in enumerate(self._skipped, 1)}
        scopes = {scope: n for n, scope in enumerate(() if self._reach else SCOPES)}
        return sorted(ids, key=lambda id: (skips.get(id, 0), scopes.get(waiting[id].scope, 0)))

    def relist(self, start: int) -> None:
        """The queue from this position on."""
        passed = set(self.queue[:start])
        self.queue[start:] = [id for id in self.left() if id not in passed]

    def step(self, start: int) -> list[str]:
        """The item at this position, with those after it that are too slight to stand alone."""
        path, following = self.path_of[self.queue[start]], self.queue[start:][:_MOST_NEIGHBOURS]
        ids = list(takewhile(lambda id: self.path_of[id] == path, following))
        with self.looking() as subject:
            offers = _offers(subject, ids, bare=True)
        return [each.id for each in neighbours.grouped([each.handed for each in offers])[0]]

    def bring_forward(self, path: str, start: int) -> list[str]:
        """Move what is left of a file to this position of the queue, and return it."""
        rest = self.queue[start:]
        self.queue[start:] = sorted(rest, key=lambda id: self.path_of[id] != path)
        return [id for id in rest if self.path_of[id] == path]

    def skip(self, *ids: str) -> None:
        self._skipped = [*(id for id in self._skipped[-_MOST_SKIPPED:] if id not in ids), *ids]
        with suppress(OSError):
            self._file.write_bytes(orjson.dumps(self._skipped))

    # Showing

    def show(self, id: str) -> Handed:
        return self.show_all([id])[0]

    def show_all(self, ids: Sequence[str]) -> list[Handed]:
        with self.looking(afresh=True) as subject:
            handed = self._keep(_offers(subject, ids))
            subject.remember(handed)
        self._shown |= {each.id: stamp(each) for each in handed}
        return handed

    def offer(self, ids: Sequence[str]) -> list[Handed]:
        """For a front end that gets text ahead of showing it. Nothing counts as shown until it
        says so, with `accept_seen`."""
        with self.looking() as subject:
            return self._keep(subject.offers(ids, bare=True))

    def _keep(self, offers: Sequence[Offer]) -> list[Handed]:
        self._offers |= {stamp(each.handed): each for each in offers}
        return [each.handed for each in offers]

    def show_whole(self, id: str) -> list[Handed]:
        """Its whole definition, or the diff that a line stands for. That is only to look at."""
        with self.looking(afresh=True) as subject:
            return [each.handed for each in subject.offers(subject.select([id]), whole=True)]

    def callers(self, target: str) -> list[Call]:
        """Of an item, or of any target. Each is `read` as the queue has it."""
        with self.looking() as subject:
            return subject.calls(target, listing.callers)

    def callees(self, target: str) -> list[Call]:
        with self.looking() as subject:
            return subject.calls(target, listing.callees)

    def _offered(self, id: str, stamps: Mapping[str, str]) -> Offer:
        if not (offer := self._offers.get(stamps.get(id, ""))) or offer.handed.id != id:
            raise InputError(f"{id} has not been shown in this sitting")
        return offer

    # Marking

    def accept(self, *ids: str) -> None:
        self.accept_seen({id: self._shown.get(id, "") for id in ids if id not in self.accepted})

    def accept_seen(self, stamps: Mapping[str, str]) -> None:
        """By id, the `stamp` of what was on the screen. If any has changed, none is accepted."""
        if not (offers := [self._offered(id, stamps) for id in stamps]):
            return
        if any(each.handed.text is None for each in offers):
            raise InputError("its source is not at hand, so it cannot be accepted here")
        with self.looking(afresh=True) as subject:
            now = _offers(subject, list(stamps), bare=True)
            if all(stamp(each.handed) == stamps[each.handed.id] for each in now):
                with freshness.writing(subject.work) as journal:
                    if not subject.credit(journal, [each.earns for each in offers]).changed:
                        self.accepted.update(stamps)
                        return
        raise _changed()

    def accept_lines(self, path: str, first: int, lines: Sequence[str]) -> None:
        """Lines of the tree that someone chose on a screen, which may be part of a chunk."""
        target = self.target(path, first, lines)
        with self.looking(afresh=True) as subject:
            if subject.mark([target], None).changed:
                raise _changed()

    def undo(self, *ids: str) -> None:
        """Take back your own marks, and nobody else's."""
        with self.looking(afresh=True) as subject:
            subject.undo(ids, replace(self._you, people=subject.readers.people))
        self.accepted.difference_update(ids)

    def record(
        self,
        id: str,
        text: str,
        *,
        line: int | None = None,
        severity: str | None = None,
        title: str | None = None,
    ) -> Finding:
        """`line` is as it was shown: the file may have been edited while the finding was typed."""
        offset = None if line is None else line - self._offered(id, self._shown).handed.start_line
        return self.record_on(id, Said(text, title, severity=severity), offset)

    def record_on(self, id: str, said: Said, offset: int | None = None) -> Finding:
        with self.looking(afresh=True) as subject:
            return recording.record(subject.work, id, said, subject.site(id, offset))

    def record_at(self, path: str, first: int, lines: Sequence[str], said: Said) -> Finding:
        with self._working() as work:
            return recording.record(work, self.target(path, first, lines), said, None)

    def target(self, path: str, first: int, lines: Sequence[str]) -> str:
        """For lines that someone chose on a screen, if the file still has them at `first`."""
        last = first + len(lines) - 1
        with self._working() as work:
            freshness.ensure(work, {path})
            now = source.counted(path, source.read_lines(work.repo.root, path) or [])
            if first < 1 or not lines or list(map(source.as_text, now[first - 1 : last])) != lines:
                raise _changed()
            chunks = queries.overlapping(work.db, path, first, last)
            spans = {c: [credit.overlap(c.start_line, c.end_line, (first, last))] for c in chunks}
            shown.remember(work, spans)
            return f"{work.repo.root / path}:{first}" + f"-{last}" * (last > first)


def _yourself(work: Workspace) -> Readers:
    """A person is the same in every session, and is not their agent."""
    if work.actor.agent:
        return work.own_marks()
    author = work.author()
    return Readers(by=[author], human=True) if author else replace(work.own_marks(), human=True)


def _offers(subject: Subject, ids: Sequence[str], *, bare: bool = False) -> list[Offer]:
    if set(subject.select(ids)) != set(ids):
        raise _changed()
    return subject.offers(ids, bare=bare)


def _changed() -> TargetError:
    return TargetError("that code has changed since it was shown", "changed")
