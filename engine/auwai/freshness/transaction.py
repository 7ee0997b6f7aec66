"""Applying all that changed, in the caller's transaction."""

from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from auwai.formats.chunks import NAME as CHUNKS
from auwai.formats.files import NAME as FILES
from auwai.formats.finding_lines import NAME as FINDINGS
from auwai.indexer import settings
from auwai.indexer.settings import Trust
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs, queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.journal import Journal
from auwai.ledger.log import events
from auwai.ledger.log.event_types import SYNCED, EventType, Summary
from auwai.ledger.marks import anchors
from auwai.sharing import folder
from auwai.sync import findings_file
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.indexer.pipeline import Update


class Taken(NamedTuple):
    counts: Counter[str]
    logged: bool
    unbound: set[str]  # files to refresh before their findings can be bound


def take(
    work: Workspace,
    journal: Journal,
    update: "Update | None",
    refreshed: Collection[str],
    log_as: EventType[Summary] | None,
) -> Taken:
    db, unbound = work.db, set()
    news = take_index(work, journal)
    if is_own_index(db) and update:
        news |= update.commit(journal)
    # Findings wait for an index that is still to be made, or they would go stale on it.
    is_unmade = is_own_index(db) and settings.trust(db, work.repo.config) is Trust.NOTHING
    if not is_unmade or queries.has_chunks(db):
        _take_logs(work, journal, events.FINDINGS)
        news |= findings_file.take(journal, work.repo)
        if (news or log_as or refreshed) and not inputs.refusal(db):
            unbound = findings_file.bind(journal, refreshed)
    if journal.dirty and is_own_index(db) and (loose := anchors.loose_text(db, journal.dirty)):
        from auwai.indexer.recut import carry_late

        carry_late(journal, work.repo.root, loose)
    journal.settle()
    counts, journal.counts = journal.counts, Counter()
    if logged := bool(news or log_as or counts["received"]):
        journal.append(log_as or SYNCED, _summary(db, counts))
    return Taken(counts, logged, unbound)


def take_index(work: Workspace, journal: Journal, *, allow_empty: bool = False) -> bool:
    """Take in `chunks.jsonl` and `files.json`, and say whether the index changed."""
    # The logs first: the read counts in the file may only echo them, and know of no undo.
    _take_logs(work, journal, events.MARKS)
    seen = inputs.load(work.db)
    if all(inputs.look(work.repo.file(name), seen[name]) for name in (CHUNKS, FILES)):
        return False
    from auwai.sync import chunks_file

    return chunks_file.take(journal, work.repo, allow_empty=allow_empty)


def _take_logs(work: Workspace, journal: Journal, stream: str) -> None:
    if changed := [log for log in folder.changed_logs(work.db, work.repo) if log.stream == stream]:
        from auwai.sharing import intake

        if intake.take_logs(journal, work.repo, changed):
            work.warn("this checkout's ledger was lost; its record is back from git's folder")
            work.accept_loss()


def _summary(db: Database, counts: Counter[str]) -> Summary:
    seen, found = inputs.load(db), queries.count_findings(db)
    digests = {name: each.digest for name, each in seen.items()}
    digests[CHUNKS] = db.meta("chunks_digest")
    changes = {name: count for name, count in counts.items() if name in Summary._fields}
    changes["bad_lines"] = len(seen[FINDINGS].problems)
    return Summary(queries.count_chunks(db), found.open, found.stale, digests, **changes)
