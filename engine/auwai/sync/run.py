"""One sync, inside the caller's transaction."""

import io
import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from auwai.formats import disk
from auwai.formats.chunks import NAME as CHUNKS
from auwai.formats.chunks import BadIndex
from auwai.formats.fields import now
from auwai.formats.files import NAME as FILES
from auwai.formats.finding_lines import NAME as FINDINGS
from auwai.ledger import events, partitions, queries, texts
from auwai.ledger.database import Database, as_json
from auwai.ledger.journal import PROJECTIONS, Journal
from auwai.repo import Repo, git
from auwai.sync import chunks, files, findings_file, imported_marks, inputs
from auwai.sync.change import Change
from auwai.sync.inputs import InputState

_ATTEMPTS = 10


class Options(NamedTuple):
    explicit: bool = False  # always log a sync event, and apply nothing beside a bad index
    full: bool = False
    allow_empty: bool = False
    replay: bool = False
    refreshed: Collection[str] = ()


@dataclass
class Outcome:
    """What one or more syncs did."""

    counts: Counter[str] = field(default_factory=Counter)
    logged: bool = False
    refusal: str | None = None
    waiting: set[str] = field(default_factory=set)  # files to refresh before findings can bind


class _Unsettled(Exception):
    """The file changed while it was being read."""


def run(journal: Journal, repo: Repo, options: Options, outcome: Outcome) -> None:
    db = journal.db
    journal.settle()
    before = inputs.load(db)
    seen = dict.fromkeys(inputs.NAMES) if options.full else inputs.look_at_all(repo, before)
    counts: Counter[str] = Counter()

    index, change = seen[CHUNKS], None
    if index is None or (options.explicit and not index.whole):
        index, change = _take_chunks(journal, repo, options)
    if not index.whole and options.explicit:
        outcome.refusal = index.problems[0]
        inputs.save(db, CHUNKS, index)
        return
    if change:
        counts.update(change.counts)
        _follow_chunks(journal, repo, index, change, options, counts)
    listing = seen[FILES]
    if listing is None or (change and not listing.whole):
        listing = files.take(db, repo, full=options.full)
    if change:
        files.derive(db, change.paths)
    found = seen[FINDINGS] or findings_file.take(
        journal, repo, before[FINDINGS], counts, full=options.full
    )
    after = {CHUNKS: index, FILES: listing, FINDINGS: found}
    news = [name for name in after if after[name].digest != before[name].digest]
    if index.whole and (news or options.explicit or options.refreshed):
        outcome.waiting = findings_file.bind(journal, options.refreshed)
    journal.settle()

    for name in after:
        if after[name] != before[name]:
            inputs.save(db, name, after[name])
    outcome.counts.update(counts)
    if options.explicit or any(name != CHUNKS or index.whole for name in news):
        digests = {name: each.digest for name, each in after.items()}
        data = {**(+counts), **totals(db), "inputs": digests | {CHUNKS: db.meta("chunks_digest")}}
        if found.problems:
            data["bad_lines"] = len(found.problems)
        journal.append("sync", "rebuilt" if options.replay else "synced", data)
        outcome.logged = True


def totals(db: Database) -> dict[str, int]:
    found, stale, _ = queries.count_findings(db)
    count = db.value("SELECT sum(chunks) FROM totals WHERE partition = ?", partitions.ROOT)
    return {"chunks": count or 0, "findings": found, "stale_findings": stale}


def _take_chunks(
    journal: Journal, repo: Repo, options: Options
) -> tuple[InputState, Change | None]:
    db, path = journal.db, repo.file(CHUNKS)
    for _ in range(_ATTEMPTS):
        stamp = disk.stamp(path)
        db.execute("SAVEPOINT chunks")
        try:
            taken = _read_chunks(journal, repo, options)
        except (BadIndex, _Unsettled) as error:
            db.execute("ROLLBACK TO chunks; RELEASE chunks")
            journal.dirty.clear()
            if inputs.holds_still(path, stamp) and isinstance(error, BadIndex):
                return _reject(journal, repo, str(error)), None
        else:
            db.execute("RELEASE chunks")
            return taken
    problem = f"{CHUNKS} keeps changing; write it beside its place, then rename it"
    return InputState(None, digest="unsettled", problems=[problem], whole=False), None


def _read_chunks(journal: Journal, repo: Repo, options: Options) -> tuple[InputState, Change]:
    db = journal.db
    had_chunks = db.row("SELECT 1 FROM chunks LIMIT 1")
    if options.replay:
        for table in PROJECTIONS:
            db.execute(f"DELETE FROM {table}")
    try:
        file = repo.file(CHUNKS).open("rb")
    except FileNotFoundError:
        if had_chunks and not options.allow_empty:
            raise _vanished("missing") from None
        nothing = io.BufferedReader(io.BytesIO())
        return InputState(), chunks.take(journal, repo.root, nothing, 0, full=True)
    with file:
        stat = os.fstat(file.fileno())
        stamp = disk.trusted_stamp(stat)
        change = chunks.take(journal, repo.root, file, stat.st_size, full=options.full)
        after = os.fstat(file.fileno())
    # Not ctime: renaming another file over this one changes it, and leaves our reading whole.
    if (after.st_size, after.st_mtime_ns) != (stat.st_size, stat.st_mtime_ns):
        raise _Unsettled
    if had_chunks and not options.allow_empty and not db.row("SELECT 1 FROM chunks LIMIT 1"):
        raise _vanished("empty")
    return InputState(stamp, stat.st_size, change.digest), change


def _vanished(how: str) -> BadIndex:
    return BadIndex(
        f"{CHUNKS} is {how}, but the ledger has chunks; write it again with `auwai index`, "
        "or run `auwai sync --allow-empty` if there is no code now"
    )


def _reject(journal: Journal, repo: Repo, problem: str) -> InputState:
    path, seen = repo.file(CHUNKS), InputState()
    if path.exists():
        stat = path.stat()
        seen = InputState(disk.trusted_stamp(stat), stat.st_size, disk.digest_file(path))
    if not journal.db.row(
        "SELECT 1 FROM events WHERE action = 'rejected' AND data ->> 'digest' IS ?", seen.digest
    ):
        journal.append("sync", "rejected", {"digest": seen.digest, "problem": problem})
    return seen._replace(problems=[problem], whole=False)


def _follow_chunks(
    journal: Journal,
    repo: Repo,
    index: InputState,
    change: Change,
    options: Options,
    counts: Counter[str],
) -> None:
    db = journal.db
    if options.replay:
        db.executemany("DELETE FROM texts WHERE hash = ?", zip(texts.damaged(db)))
        journal.replay(events.rows(db, "seq <= ?", events.head(db)[0]))
    for action, data in change.news:
        journal.append("finding", action, data)
        counts["went_stale" if action == "stale" else action] += 1
    imported_marks.take(journal)
    journal.settle()
    if options.full or index.digest != db.meta("chunks_digest"):
        head = git(repo.root, "rev-parse", "HEAD") if (repo.root / ".git").exists() else None
        scopes = db.rows("SELECT scope, chunks FROM totals WHERE partition = ?", partitions.ROOT)
        root = os.fsencode(repo.root).decode(errors="replace")
        db.set_meta(
            chunks_digest=index.digest,
            name=os.path.basename(root),
            root=root,
            git_head=head and head.decode().strip(),
            generated_at=now(),
            scope_counts=as_json(dict(scopes)),
        )
