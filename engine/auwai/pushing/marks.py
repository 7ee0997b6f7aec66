"""Which reads, reviews, undos, labels and renames may go."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from auwai.ledger.db.database import Database
from auwai.ledger.log import codec, events
from auwai.ledger.log.event_types import Occasion, ReviewEntry, Version
from auwai.ledger.log.events import MARKS, Data, Event, Row
from auwai.ledger.marks.reviews import step_id
from auwai.lineage import dropped
from auwai.pushing.plan import COMPANY, NOT_PUBLIC, OBJECTION, Plan
from auwai.pushing.public import Public
from auwai.sharing import parts
from auwai.sharing.published import Publisher


@dataclass(eq=False)
class Mark:
    """One entry of an event."""

    event: Event
    list: str  # that it is in
    entry: Data
    waits: str | None = NOT_PUBLIC
    finding: str | None = None  # that it waits for
    text: Version = field(init=False)  # that it is about

    def __post_init__(self) -> None:
        self.text = self._text()

    @cached_property
    def step(self) -> ReviewEntry:
        return codec.decode(ReviewEntry, self.entry)

    @property
    def is_step(self) -> bool:
        return self.list == "units" and self.event.action != "undone"

    def _text(self) -> Version:
        """A step that leads to no text, such as a removal, has only names."""
        if self.list == "chunks":
            return Version(self.entry["path"], self.entry["symbol"], self.entry["hash"] or "")
        if not self.is_step:
            return Version(self.entry[1] if self.list == "files" else "")  # type: ignore[index]
        old, new = self.step.old, self.step.new
        has_text = new.hash and ":" not in new.hash
        return new if has_text else (new if new.hash else old)._replace(hash="")

    @property
    def named(self) -> Sequence[Version]:
        return [*map(Version, self.entry)] if self.list == "files" else [self.text]

    @cached_property
    def occasion(self) -> Occasion:
        found = codec.decode(Occasion, self.event.data.get("occasion", {}))
        return found._replace(change=found.change or self.event.identity)

    @property
    def changes(self) -> set[str]:
        """Those whose reviews it was made with."""
        return {self.occasion.change, *self.occasion.beside}


# For some steps of one event: the id of a finding that their reviewer keeps back, and that blocks.
Objector = Callable[[Sequence[Mark]], str | None]


def choose(
    db: Database,
    rows: Iterable[Row],
    publisher: Publisher,
    public: Public,
    objector: Objector,
    plan: Plan,
) -> None:
    unsent: dict[Row, list[Mark]] = {}
    for row in rows:
        if (sent := publisher.parts_of(row)) is not None:
            event = events.from_row(row)
            unsent[row] = [Mark(event, *each) for each in parts.lacking(event, sent)]
    marks = [each for some in unsent.values() for each in some if not _is_replaced(db, each)]
    kinds = defaultdict(list)
    for each in marks:
        kinds["undo" if each.event.action == "undone" else each.event.kind, each.list].append(each)
    steps, earned = kinds["review", "units"], kinds["review", "chunks"]
    undos = kinds["undo", "chunks"] + kinds["undo", "units"]
    _let_public_go(public, [each for each in marks if each.event.action != "undone"])
    _take_along(steps, lambda m: m.step.new, lambda m: [m.step.old])
    _keep_together(db, public, steps)
    _hold_for_findings(objector, steps)
    _follow_steps(earned, steps)
    reads = kinds["read", "chunks"]
    _take_along(reads, lambda m: m.text, _starts, also=earned)
    _follow_marks(undos, reads + earned + steps)
    chosen = set(marks)
    for row, some in unsent.items():
        some = [each for each in some if each in chosen]
        if going := [(each.list, each.entry) for each in some if not each.waits]:
            plan.rows[MARKS].append(parts.with_only(row, some[0].event.data, going))
        told = (each for each in some if (row.kind, each.list) != ("review", "chunks"))
        for (path, *why), count in Counter((m.text.path, m.waits, m.finding) for m in told).items():
            plan.note(some[0].event, path, *why, count=count)


def _is_replaced(db: Database, mark: Mark) -> bool:
    """The words of such a label were edited out."""
    later = """SELECT 1 FROM anchors a JOIN labels l ON l.anchor = a.key
               WHERE a.id = ? AND l.time > ? AND l.text <> ? AND NOT l.imported"""
    entry, event = mark.entry, mark.event
    return event.kind == "label" and bool(db.row(later, entry["id"], event.time, entry["text"]))


def _let_public_go(public: Public, marks: Sequence[Mark]) -> None:
    asked = {mark: mark.named for mark in marks}
    known = public.among({each for some in asked.values() for each in some})
    for mark, texts in asked.items():
        is_unproved = mark.is_step and not texts[0].hash  # names do not show that it was made
        if known.issuperset(texts) and not (
            is_unproved and public.is_on_a_private_branch(mark.event.commit)
        ):
            mark.waits = None


def _starts(read: Mark) -> Iterator[Version]:
    for each in read.entry.get("starts") or ():
        yield Version(each.get("path", ""), each.get("symbol", ""), each["hash"])
    if not read.entry.get("starts"):  # before format 5
        yield from (read.text._replace(hash=hash) for hash in read.entry.get("base", "").split())


def _take_along(
    marks: Sequence[Mark],
    leads_to: Callable[[Mark], Version],
    built_on: Callable[[Mark], Iterable[Version]],
    also: Sequence[Mark] = (),
) -> None:
    """A mark of a diff counts only with that of the draft that it started from."""
    waiting = defaultdict(list)
    for each in (each for each in marks if each.waits):
        waiting[leads_to(each)].append(each)
    going = [each for each in (*marks, *also) if not each.waits] if waiting else []
    for mark in going:  # which grows
        for start in (start for start in built_on(mark) if start.hash):
            for each in waiting.pop(start, ()):
                each.waits = None
                going.append(each)


def _keep_together(db: Database, public: Public, steps: Sequence[Mark]) -> None:
    """Others must learn of a step that was dropped, or else of none that was reviewed with it."""
    going = {change for each in steps if not each.waits for change in each.changes}
    left = [
        each
        for each in steps
        if each.waits
        and each.occasion.change in going
        and dropped.binds(each.step, each.event.data.get("via"))
        and not dropped.is_settled(db, each.step, each.event.identity)
    ]
    named = public.among({each.text._replace(hash="") for each in left})
    held = set()
    for each in left:
        if each.text._replace(hash="") in named:
            each.waits = None  # it tells them nothing but a digest
        else:
            held.add(each.occasion.change)
    for each in steps:
        if not each.waits and each.changes & held:
            each.waits = COMPANY


def _by_event(marks: Iterable[Mark]) -> dict[str, list[Mark]]:
    found = defaultdict(list)
    for each in marks:
        found[each.event.identity].append(each)
    return found


def _hold_for_findings(objector: Objector, steps: Sequence[Mark]) -> None:
    going, blocked = [each for each in steps if not each.waits], {}
    for some in _by_event(going).values():
        if finding := objector(some):
            blocked[some[0].event.author, some[0].occasion.change] = finding
    for each in going if blocked else ():
        found = (blocked.get((each.event.author, change)) for change in each.changes)
        if finding := next(filter(None, found), None):
            each.waits, each.finding = OBJECTION, finding


def _follow_steps(earned: Sequence[Mark], steps: Sequence[Mark]) -> None:
    """The reads that a review earns go with some step of it."""
    going = {each.event.identity for each in steps if not each.waits}
    waiting = {(each.event.identity, each.text.path) for each in steps if each.waits}
    for each in earned:
        if each.event.identity not in going:
            each.waits = NOT_PUBLIC
        elif (each.event.identity, each.text.path) not in waiting:
            each.waits = None


def _follow_marks(undos: Sequence[Mark], marks: Sequence[Mark]) -> None:
    """An undo waits only while all that it cancels does."""
    waiting = {
        (each.event.identity, step_id(each.step) if each.is_step else each.text)
        for each in (marks if undos else ())
        if each.waits
    }
    for each in undos:
        if each.list == "units":
            cancelled = {(each.entry["event"], each.entry["step"])}
        else:
            cancelled = {(event, each.text) for event in each.entry["events"]}
        each.waits = NOT_PUBLIC if cancelled <= waiting else None
