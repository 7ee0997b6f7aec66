"""`pull`."""

from dataclasses import dataclass

from auwai import freshness
from auwai.git import refs
from auwai.ledger.log import events
from auwai.sharing import fetching, held
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Transfer:
    remote: str
    events: int  # that are new to this ledger
    problems: list[str]  # the logs and signatures that were refused


def pull(work: Workspace, named: str | None) -> Transfer:
    work.require_writable()
    freshness.ensure(work)
    before = events.head(work.db)[0]
    with held.locked(work.repo, work.warn) as clone:
        remote = refs.remote_for(work.repo.root, named, pushing=False)
        problems = fetching.fetch(clone, remote)
    freshness.ensure(work)
    # Not the sync's own count: a watcher may have got there first.
    count = work.db.value("SELECT count(*) FROM events WHERE seq > ? AND log NOTNULL", before)
    return Transfer(remote, count, problems)
