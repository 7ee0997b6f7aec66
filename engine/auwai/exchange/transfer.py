"""`push` and `pull`."""

from dataclasses import replace

from auwai import freshness
from auwai.errors import LedgerError
from auwai.ledger.log import events
from auwai.sharing import folder, remote
from auwai.sharing.remote import Transfer
from auwai.workspace import Workspace


def push(work: Workspace, named: str | None, *, findings: bool) -> Transfer:
    # Renames travel too, so look for them.
    freshness.ensure(work, freshness.Extent.MARKED)
    work.save_log()
    if folder.count_unsaved(work.db, work.repo):
        raise LedgerError("git's folder cannot be written from here, so nothing was pushed")
    return remote.push(work.repo, named, work.warn, findings=findings)


def pull(work: Workspace, named: str | None) -> Transfer:
    work.require_writable()
    freshness.ensure(work)
    before = events.head(work.db)[0]
    fetched = remote.fetch(work.repo, named, work.warn)
    freshness.ensure(work)
    # Not the sync's own count: a watcher may have got there first.
    count = work.db.value("SELECT count(*) FROM events WHERE seq > ? AND log NOTNULL", before)
    return replace(fetched, events=count)
