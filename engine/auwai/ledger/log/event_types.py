"""Every type of event, with the body that is written, checked and applied.

Events are never rewritten. A field that old ones lack gets a default, which upgrades them as they
are read. Where a release that ignored a change would be misled, raise the type's `version`.
"""

from typing import Any, Generic, NamedTuple

from auwai.ledger.log import codec
from auwai.ledger.log.codec import Body
from auwai.ledger.log.events import FINDINGS, MARKS, Data, Event

_TYPES: dict[tuple[str, str], "EventType[Any]"] = {}


class EventType(Generic[Body]):
    """`stream` names the log that carries it to other ledgers; None if it stays with its own."""

    def __init__(
        self, kind: str, action: str, body: type[Body], stream: str | None = None, version: int = 1
    ) -> None:
        self.kind, self.action, self.body = kind, action, body
        self.stream, self.version = stream, version
        _TYPES[kind, action] = self

    def encode(self, body: Body) -> Data:
        data: Data = codec.encode(body)
        return data | {"version": self.version} if self.version > 1 else data

    def decode(self, event: Event) -> Body:
        try:
            return codec.decode(self.body, event.data)
        except ValueError as error:
            raise ValueError(f"event {event.seq}: {error}") from None


def type_of(event: Event) -> EventType[Any] | None:
    """None for an event that this release does not understand."""
    found = _TYPES.get((event.kind, event.action))
    version = event.data.get("version", 1)
    return found if found and isinstance(version, int) and version <= found.version else None


def shared(stream: str) -> list[tuple[str, str]]:
    """The kind and action of each type in this stream."""
    return [name for name, each in _TYPES.items() if each.stream == stream]


# Reads and labels


class Anchor(NamedTuple):
    """A chunk as it was when someone marked it."""

    id: str
    hash: str | None
    path: str
    symbol: str
    unique: bool  # no other chunk had its hash
    twins: int = 0  # identical chunks of its symbol in its file, itself too; 0 if not counted
    after: str = ""  # the start of the hash of the chunk above it


class Start(NamedTuple):
    """A text that a diff started from. Events before version 5 give only its hash."""

    hash: str
    path: str = ""
    symbol: str = ""
    id: str = ""  # which of several twins


class ReadEntry(NamedTuple):
    at: Anchor
    part: tuple[int, int, int] | None = None  # first and last offset, and the chunk's length
    times: int = 1
    claimed: int | None = None  # for an imported read, the read_count on the line
    via: str | None = None  # in place of the event's
    base: str | None = None  # for a diff, the hashes of the chunks that it started from
    shown: str | None = None  # a digest of the text, where the hash is another producer's
    starts: list[Start] | None = None  # `base`, with the place of each
    tokens: int | None = None  # of the whole chunk, for clones that never have its text
    lines: int | None = None
    chunk_key: int | None = None  # never logged: it spares resolving an anchor that was just taken

    def built_on(self, starts: list[Start], via: str | None) -> "ReadEntry":
        """As a read that counts only while these texts count as read."""
        base = " ".join(each.hash for each in starts)
        return self._replace(via=via, base=base or None, starts=starts or None)


class Reads(NamedTuple):
    chunks: list[ReadEntry]
    via: str | None = None
    call: str | None = None  # a tool call or an import, which counts once
    segment: int | None = None


class UndoEntry(NamedTuple):
    at: Anchor
    events: list[str]  # the identities of the reads that it cancels


class Undos(NamedTuple):
    chunks: list[UndoEntry]
    via: str | None = None


class LabelEntry(NamedTuple):
    at: Anchor
    text: str


class Labels(NamedTuple):
    chunks: list[LabelEntry]


READ = EventType("read", "read", Reads, MARKS)
READ_IMPORTED = EventType("read", "imported", Reads, MARKS)
READ_UNDONE = EventType("read", "undone", Undos, MARKS)
LABEL_SET = EventType("label", "set", Labels, MARKS)
LABEL_IMPORTED = EventType("label", "imported", Labels, MARKS)

# Reviews


class Version(NamedTuple):
    """A text in its place. Without a hash, there is none."""

    path: str
    symbol: str = ""
    hash: str = ""


class ReviewEntry(NamedTuple):
    """A step from one text to another. All that it holds of the source are digests."""

    old: Version
    new: Version
    twin: int = 0  # identical steps before it in the change
    above: list[str] = []  # noqa: RUF012  # lines near it, which show if it moves afterwards
    below: list[str] = []  # noqa: RUF012
    hunks: list[str] = []  # noqa: RUF012  # for text outside definitions, whose cuts a rebase shifts
    tokens: int = 0  # that were handed out
    untracked: bool = False  # a file that git was not given, and that a commit may never have


class Occasion(NamedTuple):
    """The change in which reviews were made. Empty without a base, and before version 5."""

    change: str = ""  # a digest of its units' ids; reviews that share it were made together
    beside: list[str] = []  # noqa: RUF012  # the `change` of the reviews that counted in it by then
    since: list[str] = []  # noqa: RUF012  # its merge base, and ancestors in case that is rewritten


class Reviews(NamedTuple):
    units: list[ReviewEntry]
    via: str | None = None
    # The reads that they earn. In a `read` event, older releases would count these at once.
    chunks: list[ReadEntry] = []  # noqa: RUF012
    occasion: Occasion = Occasion()


class ReviewUndo(NamedTuple):
    step: str  # `reviews.step_id`
    event: str  # the identity of the review that it cancels


class ReviewUndos(NamedTuple):
    units: list[ReviewUndo]


REVIEWED = EventType("review", "reviewed", Reviews, MARKS)
REVIEW_UNDONE = EventType("review", "undone", ReviewUndos, MARKS)


# Findings


class FindingLine(NamedTuple):
    finding: dict[str, Any]  # a line of findings.jsonl
    unfiled: bool = False  # it revises another checkout's finding, and is in no file here


class FindingId(NamedTuple):
    id: str


class FindingIds(NamedTuple):
    ids: list[str]


class Binding(NamedTuple):
    id: str
    anchor: Anchor
    line: int
    offset: int
    key: str | None = None  # the `binding_key` of the lines that it holds for


class Place(NamedTuple):
    chunk_id: str | None
    path: str | None
    line: int | None


class Move(NamedTuple):
    id: str
    chunk_id: str | None
    path: str | None
    line: int | None
    was: Place
    callee: bool = False  # it is a function that its code calls that came back


RECORDED = EventType("finding", "recorded", FindingLine, FINDINGS)
REVISED = EventType("finding", "revised", FindingLine, FINDINGS)
RESTORED = EventType("finding", "restored", FindingLine, FINDINGS)
WITHDRAWN = EventType("finding", "withdrawn", FindingId)
BOUND = EventType("finding", "bound", Binding, FINDINGS)
FILED = EventType("finding", "filed", FindingId)  # the line from the logs is in findings.jsonl too
TAKEN_HOME = EventType("finding", "kept", FindingIds)
WAS_HERE = EventType("finding", "here", FindingIds)
ELSEWHERE = EventType("finding", "elsewhere", FindingIds)
WENT_STALE = EventType("finding", "stale", Move)
MOVED = EventType("finding", "moved", Move)
REVIVED = EventType("finding", "revived", Move)

# Plans and segments


class PlannedSegment(NamedTuple):
    id: int
    kind: str
    partition: str
    tokens: int
    oversized: bool
    chunk_ids: list[str]


class ReaderChoice(NamedTuple):
    """As `Readers`."""

    by: list[str]
    not_by: list[str]
    human: bool
    at_least: int


class NewPlan(NamedTuple):
    plan: int
    path: str
    budget: int
    diffs: bool
    segments: list[PlannedSegment]
    base: str | None = None  # the segments then hold the units of that change
    readers: ReaderChoice | None = None
    paths: list[str] | None = None  # if there are several; `path` then holds them all
    entries: list[list[str]] | None = None  # a path and a symbol each; it holds what they reach


class MoreSegments(NamedTuple):
    plan: int
    segments: list[PlannedSegment]


class HandedUnit(NamedTuple):
    id: str
    step: ReviewEntry


class HandedPart(NamedTuple):
    """Of a chunk or a unit that comes in several. The session has confirmed all before `start`."""

    id: str
    digest: str  # of the whole text, and of what it would earn
    start: int  # in characters
    resume: int  # where the next part starts; 0 after the last


class Lease(NamedTuple):
    segment: int
    expires: str
    chunks: list[ReadEntry]  # what `done` will credit
    units: list[HandedUnit] = []  # noqa: RUF012
    part: HandedPart | None = None


class SegmentId(NamedTuple):
    segment: int


class Finish(NamedTuple):
    segment: int
    holder: str | None
    stays_leased: bool = False


PLAN_CREATED = EventType("plan", "created", NewPlan)
PLAN_EXTENDED = EventType("plan", "extended", MoreSegments)
LEASED = EventType("segment", "leased", Lease)
RELEASED = EventType("segment", "released", SegmentId)
SKIPPED = EventType("segment", "skipped", SegmentId)
DONE = EventType("segment", "done", Finish)

# Syncs


class Summary(NamedTuple):
    chunks: int
    findings: int
    stale_findings: int
    inputs: dict[str, str | None]  # digests
    added: int = 0
    removed: int = 0
    changed: int = 0
    recorded: int = 0
    revised: int = 0
    withdrawn: int = 0
    restored: int = 0
    went_stale: int = 0
    moved: int = 0
    revived: int = 0
    received: int = 0
    bad_lines: int = 0


class Rejection(NamedTuple):
    digest: str | None
    problem: str


class NewProducer(NamedTuple):
    producer: str


class Renames(NamedTuple):
    files: list[tuple[str, str]]  # the old path, and the new


class MergeCounts(NamedTuple):
    events: int = 0
    reads: int = 0
    undos: int = 0
    labels: int = 0
    findings: int = 0
    reviews: int = 0


class ImportCounts(NamedTuple):
    reads: int
    findings: int
    remarks: list[str]  # keys, so that no remark is imported twice


SYNCED = EventType("sync", "synced", Summary)
REBUILT = EventType("sync", "rebuilt", Summary)
REJECTED = EventType("sync", "rejected", Rejection)
PRODUCER_CHANGED = EventType("sync", "switched", NewProducer)
RENAMED = EventType("sync", "renamed", Renames, MARKS)
MERGED = EventType("sync", "merged", MergeCounts)
IMPORTED = EventType("sync", "imported", ImportCounts)
