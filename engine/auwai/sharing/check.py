"""What `verify` checks of the logs."""

from collections.abc import Iterator
from pathlib import Path

from auwai.formats import disk
from auwai.ledger.db.database import Database
from auwai.ledger.log import events
from auwai.repo import Repo
from auwai.sharing import folder, lines
from auwai.sharing.folder import HISTORY, Log, Position


def problems(db: Database, repo: Repo) -> Iterator[str]:
    if not (place := folder.locate(repo)):
        return
    logs = place.logs()
    logs += (Log(HISTORY, p.stem, str(p)) for p in place.histories())
    for log in logs:
        try:
            _check(db, repo.root, log)
        except (ValueError, OSError) as error:
            yield f"the log {log.path}: {error}"


def _check(db: Database, root: Path, log: Log) -> None:
    """Its chain is whole, and as far as the ledger has got with it, the two agree."""
    reached = folder.position(db, log)
    with disk.open_regular(log.path) as file:
        stream = None if log.stream == HISTORY else log.stream
        for row, event in lines.Reader(root, file, Position(), stream):
            if row.seq == reached.seq and row.hash != reached.hash:
                raise ValueError(f"it was rewritten, at or before event {row.seq}")
            if row.seq <= reached.seq and not events.is_known(db, event.identity):
                raise ValueError(f"its event {row.seq} is missing from the ledger")
