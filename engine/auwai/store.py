"""The public API: `sync_index`, `verify` and `Ledger`. Other modules may change in any release."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar, cast, overload

from auwai import freshness
from auwai.errors import InputError, LedgerError
from auwai.freshness import Extent, SyncResult
from auwai.indexer.settings import Trust
from auwai.ledger.db import database
from auwai.ledger.index import inputs
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.ledger.log.events import Actor, Event
from auwai.repo import find_repo
from auwai.subject.base import ReadResult, Subject
from auwai.subject.opening import open_subject
from auwai.trace import Progress
from auwai.workspace import Workspace

# Methods import what only they need: start-up is most of a command's time.
if TYPE_CHECKING:
    from datetime import datetime

    from auwai.adapters.adapter import Recipient
    from auwai.calls.listing import Call, Neighbours
    from auwai.exchange.backfill import Backfilled
    from auwai.exchange.importing import Imported
    from auwai.exchange.merge import Merged
    from auwai.exchange.transfer import Transfer
    from auwai.findings.detail import Code, Detail, Happening
    from auwai.findings.filters import Filter
    from auwai.forge.publishing import Published
    from auwai.gate.check import Checked
    from auwai.gate.ruling import Reason, Ruling
    from auwai.ledger.credit import Sighting
    from auwai.ledger.index.uncounted import File
    from auwai.ledger.marks.finding_queries import Comment, Finding, Location
    from auwai.ledger.summaries import ChangeStatus, Partition, Status
    from auwai.planning.leases import Done, Segment
    from auwai.planning.plans import Plan
    from auwai.pushing.push import Pushed
    from auwai.reports.edition import Edition
    from auwai.reports.export import Exported
    from auwai.review.activity import Activity
    from auwai.review.diff import Diff
    from auwai.review.sitting import Sitting
    from auwai.subject.change.subject import Change
    from auwai.subject.change.units import Caller, Unit
    from auwai.subject.tree.reached import Reached
    from auwai.subject.tree.reading import Excerpt
    from auwai.sync.verify import Verdict
    from auwai.viewing.handed import Handed

__all__ = [
    "Activity",
    "Backfilled",
    "Call", "Caller",
    "ChangeStatus",
    "Checked",
    "Chunk",
    "Code",
    "Comment",
    "Detail",
    "Diff",
    "Done",
    "Edition",
    "Event",
    "Excerpt",
    "Exported",
    "File",
    "Filter",
    "Finding",
    "Handed",
    "Happening",
    "Imported",
    "Ledger",
    "Location",
    "Merged",
    "Neighbours",
    "Partition",
    "Plan",
    "Published",
    "Pushed",
    "ReadResult",
    "Readers",
    "Reason",
    "Ruling",
    "Segment",
    "Sighting",
    "Sitting",
    "Status",
    "SyncResult",
    "Transfer",
    "Unit",
    "Verdict",
    "sync_index",
    "verify",
]  # fmt: skip

_LATE_TYPES = {
    "calls.listing": ("Call", "Neighbours"),
    "exchange.backfill": ("Backfilled",),
    "exchange.importing": ("Imported",),
    "exchange.merge": ("Merged",),
    "exchange.transfer": ("Transfer",),
    "findings.detail": ("Code", "Detail", "Happening"),
    "findings.filters": ("Filter",),
    "forge.publishing": ("Published",),
    "gate.check": ("Checked",),
    "gate.ruling": ("Reason", "Ruling"),
    "ledger.credit": ("Sighting",),
    "ledger.index.uncounted": ("File",),
    "ledger.marks.finding_queries": ("Comment", "Finding", "Location"),
    "ledger.summaries": ("ChangeStatus", "Partition", "Status"),
    "planning.leases": ("Done", "Segment"),
    "planning.plans": ("Plan",),
    "reports.edition": ("Edition",),
    "reports.export": ("Exported",),
    "review.activity": ("Activity",),
    "review.diff": ("Diff",),
    "review.sitting": ("Sitting",),
    "pushing.push": ("Pushed",),
    "subject.change.units": ("Caller", "Unit"),
    "subject.tree.reading": ("Excerpt",),
    "sync.verify": ("Verdict",),
    "viewing.handed": ("Handed",),
}

Paths = str | Sequence[str] | None  # files and folders; none for all
StrPath = str | os.PathLike[str]
Row = TypeVar("Row")

DEFAULT_BUDGET = 20_000
DEFAULT_LEASE = 1800
_FEW_FILES = 100
# Agents set these in the shells that they run commands in.
_AGENTS = (
    *("CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX"),
    *("COPILOT_CLI", "CURSOR_AGENT", "GEMINI_CLI"),
)
REPORT_FORMATS = ("html", "markdown", "printable", "sarif", "lcov")


def __getattr__(name: str) -> object:
    for module, names in _LATE_TYPES.items():
        if name in names:
            return getattr(import_module(f"auwai.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def sync_index(repo: StrPath, *, full: bool = False, allow_empty: bool = False) -> SyncResult:
    """Sync the JSONL files of the repository into its ledger, in one transaction."""
    with Ledger(repo) as ledger:
        return ledger.sync(full=full, allow_empty=allow_empty)


def verify(repo: StrPath, *, head: str | None = None) -> Verdict:
    """Check the chain, SQLite, the search index, the tables and the logs. Never syncs or writes."""
    from auwai.ledger.migrations import upgraded_copy
    from auwai.sharing.check import problems
    from auwai.sync.verify import verify

    found = find_repo(repo)
    if not found.database.exists():
        raise LedgerError(
            f"there is no ledger at {found.database}; run `auwai index` first", "no_ledger"
        )
    with (
        database.explained(found.database),
        closing(database.connect_to_read(found.database)) as db,
    ):
        if db.pragma("user_version") == database.VERSION:
            return verify(db, found, head, problems(db, found))
        with closing(upgraded_copy(db)) as copy:
            return verify(copy, found, head, problems(copy, found))


def _is_agent() -> bool:
    said = os.environ.get("AUWAI_AGENT")
    return said.lower() not in ("0", "false") if said else any(map(os.environ.get, _AGENTS))


def _listed(names: Paths) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def _log_warning(message: str) -> None:
    import logging

    logging.getLogger("auwai").warning(message)


class Ledger:
    """One repository's ledger, for one thread. Every method first syncs if an input changed.

    `repo` is any folder in the repository; relative targets start there. `session` and `turn` say
    who acts, and `agent` whether that is one; by default the environment tells, as it does of
    the `recipient`: how much of a result reaches the agent.
    `timeout` is how many seconds to wait for another writer, for ever by default.
    `processes` lets a large index or read use worker processes, which import your main module
    again.
    """

    def __init__(
        self,
        repo: StrPath = ".",
        *,
        session: str | None = None,
        turn: int | str | None = None,
        agent: bool | None = None,
        recipient: Recipient | None = None,
        create: bool = True,
        timeout: float | None = None,
        warn: Callable[[str], None] | None = _log_warning,
        processes: bool = False,
    ) -> None:
        if isinstance(turn, int) and not 0 <= turn <= 2**53:
            raise InputError("the turn must be text, or a number from 0 to 2^53")
        actor = Actor(session or None, turn, _is_agent() if agent is None else agent)
        self._work = Workspace(
            repo,
            actor,
            create=create,
            patience=timeout,
            warn=warn,
            processes=processes,
            recipient=recipient,
        )
        self._path = self._work.repo.database

    @property
    def root(self) -> Path:
        return self._work.repo.root

    @property
    def max_bytes(self) -> int | None:
        """The largest result that reaches the agent whole; None for a person."""
        return self._work.recipient.max_bytes if self._work.actor.agent else None

    def close(self) -> None:
        with database.explained(self._path):
            self._work.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, type: object, error: BaseException | None, traceback: object) -> None:
        if error and self._work.has_recorded:
            error.add_note("what was recorded before that is kept, so do not record it again")
        self.close()

    @contextmanager
    def _working(self) -> Iterator[Workspace]:
        """Every use case runs in here, and asks `freshness` itself for what it relies on."""
        work = self._work
        with database.explained(self._path):
            yield work
            with work.afterwards("the cache"):
                work.save_cache()
            if work.may_have_moved_findings and work.db.row("SELECT 1 FROM findings LIMIT 1"):
                from auwai.reports.editor_pages import update_findings_page

                with work.afterwards("findings.md"):
                    update_findings_page(work)
            work.may_have_moved_findings = False

    @contextmanager
    def _subject(
        self,
        base: str | None,
        readers: Readers = ANYONE,
        *,
        as_diffs: bool = False,
        entry: Paths = None,
    ) -> Iterator[Subject]:
        """With an `entry`, it holds only what those targets reach by calls."""
        with self._working() as work:
            reached = None
            if entry:
                from auwai.subject import reach

                reached = reach.of_targets(work, _listed(entry))
            yield (subject := open_subject(work, base, readers, as_diffs=as_diffs, reach=reached))
            if readers.by or readers.not_by:  # by now, teammates' logs are taken in
                from auwai.ledger.judge.reader_names import doubts

                for doubt in doubts(work.db, subject.readers):
                    work.warn(doubt)

    def _stream(self, rows: Callable[[database.Database], Iterator[Row]]) -> Iterator[Row]:
        from auwai.ledger.db.streaming import stream

        db = self._work.db
        return iter(list(rows(db))) if db.copy_of else stream(self._path, rows)

    # Indexing and syncing

    def sync(self, *, full: bool = False, allow_empty: bool = False) -> SyncResult:
        """A bad index raises InputError; bad findings are in the result's `problems`."""
        from auwai.freshness.commands import sync

        with self._working() as work:
            return sync(work, full=full, allow_empty=allow_empty)

    def rebuild(self) -> SyncResult:
        """Make every derived table again, from the log and the index. Repairs a damaged ledger."""
        from auwai.freshness.rebuilding import rebuild

        with self._working() as work:
            return rebuild(work)

    def index(self, *, force: bool = False, progress: Progress | None = None) -> SyncResult:
        """Chunk every file. `force` replaces another producer's index."""
        return self._index(Trust.NOTHING, force, progress)

    def refresh(self, *, progress: Progress | None = None) -> SyncResult:
        """Chunk the files that changed."""
        return self._index(Trust.SELECTION, False, progress)

    def _index(self, trust: Trust, force: bool, progress: Progress | None) -> SyncResult:
        from auwai.freshness.commands import reindex
        from auwai.reports.editor_pages import write_pages

        with self._working() as work:
            result = reindex(work, trust, force=force, progress=progress)
            write_pages(work)
            if trust is Trust.NOTHING or result.parsed_files > _FEW_FILES:
                from auwai.calls import words

                with work.afterwards("the index of names"):  # or the first `callers` would be slow
                    words.catch_up(work)
            return result

    def catch_up(
        self, sources: Collection[str] | None = (), *, export: bool = False
    ) -> SyncResult | None:
        """Sync only if something changed; else None. With our own index, also refresh these
        files and folders (relative to the root), or all for None; and with `export`, write what
        changed in it to `chunks.jsonl`."""
        with self._working() as work:
            result = freshness.ensure(work, Extent.EVERYTHING if sources is None else sources)
            if export:
                from auwai.freshness.commands import update_export

                update_export(work, for_marks=False)
            return result

    def problems(self) -> list[str]:
        """What the last sync refused of the input files. Does not sync."""
        with self._working() as work:
            return [problem for seen in inputs.load(work.db).values() for problem in seen.problems]

    def doubts(self) -> list[str]:
        """Why the source could not be checked; a gate should fail on any. Does not sync."""
        with self._working() as work:
            return freshness.doubts(work)

    def has_own_index(self) -> bool:
        """Whether `index` made the current index. Does not sync."""
        with self._working() as work:
            return is_own_index(work.db)

    # Looking around

    @overload
    def status(
        self,
        path: Paths = None,
        *,
        refresh: bool = False,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> Status: ...

    @overload
    def status(
        self,
        path: Paths = None,
        *,
        refresh: bool = False,
        base: str,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> ChangeStatus: ...

    @overload
    def status(
        self,
        path: Paths,
        *,
        refresh: bool = False,
        base: str | None,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> Status | ChangeStatus: ...

    def status(
        self,
        path: Paths = None,
        *,
        refresh: bool = False,
        base: str | None = None,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> Status | ChangeStatus:
        """With a `base`, how much of the change is reviewed. An `entry` is a target, or several:
        only what they reach by calls then counts. With `refresh`, it also tells of the files that
        another producer's index lacks, as a gate does."""
        with self._subject(base, readers, entry=entry) as it, it.viewing(_listed(path)) as places:
            return it.status(places, as_gate=refresh)

    def gate(
        self,
        path: Paths = None,
        *,
        fail_under: float | None = None,
        findings: Filter | None = None,
        base: str | None = None,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> Ruling:
        """Whether this percentage is read or reviewed, and there are no such `findings`."""
        from auwai.gate.ruling import rule

        with self._subject(base, readers, entry=entry) as subject:
            ruling = rule(subject, _listed(path), fail_under, findings)
            if findings:
                from auwai.findings.triage import tell_of_withdrawals

                tell_of_withdrawals(subject.work, remember=False)
            return ruling

    def check(
        self, base: str | None = None, head: str | None = None, *, tree: bool = False
    ) -> Checked:
        """Whether the commits up to `head` may merge into `base`, by its policy. With `tree`,
        whether all the code of `head` meets it. The working tree plays no part."""
        from auwai.gate.check import check

        with self._working() as work:
            return check(work, base, head, tree=tree)

    def files(self, path: Paths = None, *, uncounted: bool = False) -> list[File]:
        """Every file that git sees, and whether it is in the count."""
        from auwai.subject.tree.overview import files

        with self._subject(None) as tree, tree.viewing(_listed(path)) as places:
            return files(tree.work, places, only_uncounted=uncounted)

    def map(
        self,
        path: Paths = None,
        *,
        depth: int | None = None,
        rows: int | None = None,
        base: str | None = None,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> list[Partition]:
        """The tree down to `depth`, or as many levels as fit in `rows`. With a `base`, that of the
        change: its chunks are then units, and read means reviewed."""
        with (
            self._subject(base, readers, entry=entry) as subject,
            subject.viewing(_listed(path)) as places,
        ):
            return subject.map(places, depth, rows)

    def chunks(
        self,
        path: Paths = None,
        *,
        unread: bool = False,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> Iterator[Chunk]:
        from auwai.subject.tree.overview import chunks

        with (
            self._subject(None, readers, entry=entry) as tree,
            tree.viewing(_listed(path)) as places,
        ):
            if entry:
                reached = cast("Reached", tree).chunks(places)
                return (chunk for chunk in reached if not (unread and chunk.read))
            listing = chunks(tree.work, places, tree.readers, unread=unread)
        return self._stream(listing)

    def changes(
        self,
        base: str,
        path: Paths = None,
        *,
        unreviewed: bool = False,
        patch: bool = False,
        remember: bool = True,
        callers: bool = True,
        readers: Readers = ANYONE,
    ) -> list[Unit]:
        """The units from the merge base of `base` and HEAD to the working tree. `patch` adds each
        one's diff; with `unreviewed`, only from the text that was last reviewed. Leaving out
        their `callers` saves time."""
        with self._subject(base, readers) as subject:
            change = cast("Change", subject)
            if callers:
                change.note_callers()
            with change.work.db.snapshot():
                places = change.places(_listed(path))
                units = change.units(places, unreviewed=unreviewed, patch=patch)
            if patch and remember:
                change.remember_patch(places)
            return units

    def show_units(
        self,
        base: str,
        *targets: str,
        whole: bool = False,
        remember: bool = True,
        readers: Readers = ANYONE,
    ) -> list[Handed]:
        """Units as `next` hands them out; with `whole`, each diff amid its whole function. To pass
        on only some of them, turn `remember` off, and ask again for those by id."""
        with self._subject(base, readers) as change:
            change.note_callers()
            shown = [each.handed for each in change.offers(change.select(targets), whole=whole)]
            if remember:
                change.remember(shown)
            return shown

    def search(self, words: str, *, raw: bool = False, limit: int = 50) -> list[Chunk]:
        """The best matches first. `raw` takes FTS5's query syntax."""
        from auwai.subject.tree.overview import search

        with self._working() as work:
            return search(work, words, raw=raw, limit=limit)

    def show(self, target: str, *, remember: bool = True) -> list[Excerpt]:
        """Source and open findings. Marks nothing as read, but remembers what the session saw. To
        pass on only some of it, turn that off and call `remember_shown`."""
        from auwai.subject.tree.reading import remember_shown, show

        with self._working() as work:
            excerpts, folder = show(work, target)
            if remember:
                remember_shown(work, excerpts, folder)
            return excerpts

    def remember_shown(self, excerpts: Sequence[Excerpt]) -> None:
        from auwai.subject.tree.reading import remember_shown

        with self._working() as work:
            remember_shown(work, excerpts)

    def callers(
        self, target: str, *, base: str | None = None, readers: Readers = ANYONE
    ) -> list[Call]:
        """The calls to a definition, the certain ones first. With a `base`, the target may be a
        unit of the change, and code of the change is read once it is reviewed."""
        from auwai.calls.listing import callers

        with self._subject(base, readers) as subject:
            return subject.calls(target, callers)

    def callees(
        self, target: str, *, base: str | None = None, readers: Readers = ANYONE
    ) -> list[Call]:
        """The calls that a definition makes to code of the repository."""
        from auwai.calls.listing import callees

        with self._subject(base, readers) as subject:
            return subject.calls(target, callees)

    def neighbours(self, target: str) -> Neighbours:
        """The nearest certain callers and callees, quickly. It is empty for a whole file, and
        where calls are not known."""
        from auwai.calls.listing import nearest

        with self._working() as work:
            return nearest(work, target)

    def forget_shown(self) -> None:
        """What this object gave did not reach the agent whole, so `read` must hand it out again."""
        from auwai.viewing import receipts

        with self._working() as work:
            receipts.take_back(work)

    def activity(
        self, *, since: datetime | str | None = None, by: Sequence[str] = ()
    ) -> list[Activity]:
        """Who read, reviewed and found how much. `since` may be a date as people type one."""
        from auwai.review.activity import summed

        with self._working() as work:
            return summed(work, since, _listed(by))

    def events(
        self, *, kind: str | None = None, since: int = 0, target: Paths = None
    ) -> Iterator[Event]:
        """The log after event number `since`, oldest first."""
        from auwai.review import history

        history.check_kind(kind)
        with self._working() as work:
            story = history.story_of(work, _listed(target))
        return self._stream(lambda db: history.chosen(db, kind, since, story))

    # Reading

    def read(
        self,
        *targets: str,
        undo: bool = False,
        base: str | None = None,
        layout: bool = False,
        removed: bool = False,
        readers: Readers = ANYONE,
        progress: Progress | None = None,
        max_bytes: int | None = None,
        measure: Callable[[ReadResult], int] | None = None,
        hand_out: bool = True,
    ) -> ReadResult:
        """With a `base`, mark units as reviewed. `layout` accepts only what changed in layout, and
        `removed` the removal of read code; without targets, these two take the whole repository.
        `undo` cancels the marks of these `readers`. An agent marks only what it was handed, and
        with `hand_out` the result hands it more: see `next` for `max_bytes` and `measure`."""
        if undo + layout + removed > 1 or (removed and base is not None):
            raise InputError(
                "undo, layout and removed exclude each other, and removed takes no base"
            )
        names = targets or [str(self.root)] * (layout or removed)
        with self._subject(base) as subject:
            if removed:
                from auwai.subject.tree.accepting import removals

                return removals(subject.work, names)
            if layout:
                return subject.accept_layout(names)
            if subject.work.actor.agent and not undo:
                from auwai.subject import agent_reading

                return agent_reading.read(subject, names, max_bytes, measure, hand_out=hand_out)
            return subject.undo(names, readers) if undo else subject.mark(names, progress)

    def sitting(
        self,
        path: Paths = None,
        *,
        base: str | None = None,
        readers: Readers = ANYONE,
        diffs: bool = False,
        entry: Paths = None,
        by_calls: bool = False,
    ) -> Sitting:
        """For a front end that takes a person through what they have not read, or reviewed. With
        `diffs`, a small edit to code that they read comes as a diff. With `by_calls`, units that
        call each other come together, and each says who calls it."""
        from auwai.review.sitting import Sitting

        if readers != ANYONE:
            with self._subject(base, readers):  # which warns of a name that looks mistyped
                pass
        return Sitting(
            self._working,
            _listed(path),
            base,
            readers,
            diffs=diffs,
            entry=_listed(entry),
            by_calls=by_calls,
        )

    def read_seen(self, sightings: Sequence[Sighting], *, call: str | None = None) -> ReadResult:
        """Credit lines that match the source. The same `call` counts once."""
        from auwai.subject.tree.reading import read_seen

        with self._working() as work:
            return read_seen(work, sightings, call)

    def label(self, target: str, text: str) -> Chunk:
        """Say what a chunk is for; empty text clears it."""
        from auwai.subject.tree.reading import label

        with self._working() as work:
            return label(work, target, text)

    def plan(
        self,
        path: Paths = None,
        *,
        budget: int = DEFAULT_BUDGET,
        diffs: bool = False,
        base: str | None = None,
        readers: Readers = ANYONE,
        entry: Paths = None,
    ) -> Plan:
        """Pack all that is unread into segments; with a `base`, all that is unreviewed. The new
        plan replaces the last."""
        from auwai.planning.plans import create

        with self._subject(base, readers, as_diffs=diffs, entry=entry) as subject:
            return create(subject, _listed(path), budget, diffs, base)

    def next(
        self,
        *,
        lease: float = DEFAULT_LEASE,
        max_bytes: int | None = None,
        measure: Callable[[Segment], int] | None = None,
        base: str | None = None,
    ) -> Segment:
        """Lease a segment to this session for `lease` seconds. With `max_bytes`, hand out only
        the chunks that fit, or a part of one; the rest follows after `done`. `measure` gives the
        size of a segment as you will show it, by default as JSON. With a `base`, the plan must be
        of that change."""
        from auwai.planning.leases import Request, next_segment

        with self._working() as work:
            return next_segment(work, Request(lease, max_bytes, measure), base)

    def done(self, segment: int, *, base: str | None = None) -> Done:
        """Mark as read exactly the text that this session was handed. Without a session, act for
        the one that it was handed to."""
        from auwai.planning.leases import done

        with self._working() as work:
            return done(work, segment, base)

    def release(self, segment: int | None = None) -> list[int]:
        from auwai.planning.leases import release

        with self._working() as work:
            return release(work, segment)

    # Findings

    def findings(
        self,
        path: Paths = None,
        *,
        stale: bool = False,
        all: bool = False,
        base: str | None = None,
        severity: Sequence[str] = (),
        tags: Sequence[str] = (),
        by: Sequence[str] = (),
        grep: str = "",
        remember: bool = True,
    ) -> list[Finding]:
        """Open and regressed findings; `all` adds those that are closed, withdrawn or elsewhere.
        With a `base`, those on the units of the change. It warns of new withdrawals, and with
        `remember` only once."""
        from auwai.findings.filters import Filter
        from auwai.findings.triage import tell_of_withdrawals

        with self._subject(base) as subject:
            with subject.viewing(_listed(path), marks_only=True) as places:
                found = subject.findings(places, Filter(stale, all, severity, tags, by, grep))
            tell_of_withdrawals(subject.work, remember=remember)
            return found

    def record(
        self,
        target: str,
        text: str,
        *,
        purpose: str | None = None,
        tags: Sequence[str] = (),
        severity: str | None = None,
        title: str | None = None,
        recommendation: str | None = None,
        also: Sequence[str] = (),
        base: str | None = None,
    ) -> Finding:
        """`also` names more places. With a `base`, the target may be a unit of the change."""
        from auwai.findings.recording import Said, record

        said = Said(text, title, recommendation, purpose, severity, _listed(tags), _listed(also))
        with self._subject(base) as subject:
            return record(subject.work, target, said, subject.site(target))

    def edit(
        self,
        id: str,
        *,
        text: str | None = None,
        purpose: str | None = None,
        tags: Sequence[str] | None = None,
        severity: str | None = None,
        title: str | None = None,
        recommendation: str | None = None,
        also: Sequence[str] | None = None,
        target: str | None = None,
    ) -> Finding:
        """Replace the fields that are given; an empty one is cleared."""
        from auwai.findings.recording import Said, edit

        lists = (None if each is None else _listed(each) for each in (tags, also))
        with self._working() as work:
            return edit(
                work, id, Said(text, title, recommendation, purpose, severity, *lists), target
            )

    def comment(self, id: str, text: str) -> Finding:
        from auwai.findings.recording import comment

        with self._working() as work:
            return comment(work, id, text)

    def resolve(self, id: str, status: str, *, reason: str | None = None) -> Finding:
        """Close a finding as fixed, dismissed or acknowledged, or reopen it. The reason joins
        its comments."""
        from auwai.findings.recording import resolve

        with self._working() as work:
            return resolve(work, id, status, reason)

    def show_finding(self, id: str) -> Detail:
        """A finding with its code and its history."""
        from auwai.findings.detail import show

        with self._working() as work:
            return show(work, id)

    def reanchor(self, id: str, target: str | None = None) -> Finding:
        """Confirm a finding on the code that took its place, or on `target`."""
        from auwai.findings.triage import reanchor

        with self._working() as work:
            return reanchor(work, id, target)

    def diff(self, name: str, *, remember: bool = True) -> list[Diff]:
        """What changed since a finding was recorded, or since a target's chunks were read."""
        from auwai.review import diff

        with self._working() as work:
            found = diff.of(work, name)
            if remember:
                diff.remember(work, found)
            return found

    # Sharing

    def export(self, to: StrPath | None = None, *, force: bool = False) -> Exported:
        from auwai.reports.export import export

        with self._working() as work:
            return export(work, None if to is None else Path(to), force)

    def report(
        self,
        format: str,
        *,
        base: str | None = None,
        readers: Readers = ANYONE,
        remember: bool = True,
        comments: bool | None = None,
        edition: Edition | None = None,
    ) -> bytes:
        """A report of the tree, or of a change. One that is remembered keeps the numbers that it
        gives to findings, and is no part of a change if it is saved in the repository."""
        if format not in REPORT_FORMATS:
            raise InputError(f"the format must be one of {', '.join(REPORT_FORMATS)}")
        from auwai.reports import rendering

        edition = rendering.edition_for(self._work, format, edition, base, comments)
        with self._subject(edition.commit if edition.fix_review else base, readers) as subject:
            return rendering.render(subject, format, edition, remember=remember)

    def push(
        self, remote: str | None = None, *, findings: bool = False, dry_run: bool = False
    ) -> Pushed:
        """Send the marks on public code, signed if git has an ssh key. Findings go on request."""
        from auwai.pushing.push import push

        with self._working() as work:
            return push(work, remote, findings=findings, dry_run=dry_run)

    def publish(
        self,
        remote: str | None = None,
        *,
        pr: int | None = None,
        findings: bool = False,
        dry_run: bool = False,
    ) -> Published:
        """Push, post your review on the pull request, and take in the replies to findings."""
        from auwai.forge.publishing import publish

        with self._working() as work:
            return publish(work, remote, pr, findings=findings, dry_run=dry_run)

    def pull(self, remote: str | None = None) -> Transfer:
        """Fetch the remote's logs, and take them in."""
        from auwai.exchange.transfer import pull

        with self._working() as work:
            return pull(work, remote)

    def merge(self, source: StrPath) -> Merged:
        """Take in another clone's ledger, or a saved `events --json`."""
        from auwai.exchange.merge import merge

        with self._working() as work:
            return merge(work, Path(source))

    def import_file(
        self, file: StrPath, *, commit: str | None = None, assume_current: bool = False
    ) -> Imported:
        """Take in a weAudit or SARIF file. Either option says which code its marks were made on."""
        from auwai.exchange.importing import import_file

        with self._working() as work:
            return import_file(work, Path(file), commit, assume_current)

    def backfill(self, *files: StrPath) -> Backfilled:
        """Credit what agents were shown, from these transcripts or else all of the repository's."""
        from auwai.exchange.backfill import backfill

        with self._working() as work:
            return backfill(work, list(map(Path, files)))
