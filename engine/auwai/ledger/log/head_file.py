"""A note of the ledger's last event, outside it: a ledger cannot tell that it was emptied or
replaced by itself.

The note is written after a commit, so it may lag but is never ahead. One that is missing, torn or
cannot be written proves nothing, and stops nothing.
"""

from contextlib import suppress

from auwai.errors import InputError
from auwai.formats import disk
from auwai.ledger.db.database import Database
from auwai.ledger.log import events
from auwai.repo import Repo

NAME = "ledger.head"


def loss(db: Database, repo: Repo) -> str | None:
    """What to say if the ledger lacks the event that was noted."""
    # A copy of a read-only ledger has events of its own, and its owner may have gone on since.
    return lacking(db, noted(repo)) if db.path else None


def lacking(db: Database, event: tuple[int, str]) -> str | None:
    seq, hash = event
    if not seq or db.row("SELECT 1 FROM events WHERE seq = ? AND hash = ?", seq, hash):
        return None
    return (
        f"the ledger was emptied or replaced after its event {seq:,}, so reads may be missing; "
        "`auwai merge` a copy of the old one, or run `auwai sync` to go on without"
    )


def follow(db: Database, repo: Repo) -> None:
    """Note the last event, unless that would hide a loss."""
    if not loss(db, repo):
        reset(db, repo)


def reset(db: Database, repo: Repo) -> None:
    if db.path and (head := events.head(db)) != noted(repo):
        with suppress(OSError, InputError):
            disk.overwrite(repo.file(NAME), _line(*head))


def _line(seq: int, hash: str) -> bytes:
    said = f"{seq:015} {hash:64}".encode()
    return b"%s %s\n" % (said, disk.digest_of(said).encode())


def noted(repo: Repo) -> tuple[int, str]:
    with suppress(OSError, ValueError), disk.open_regular(repo.folder / NAME, buffering=0) as file:
        line = file.read(200)
        seq, hash, _ = line.decode().split()
        if line == _line(int(seq), hash) and len(seq) == 15:
            return int(seq), hash
    return 0, ""
