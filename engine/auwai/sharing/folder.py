"""Where the logs are, and how far the ledger has got with each.

    auwai/marks/ID.jsonl               reads, reviews, undos, labels and renames
    auwai/findings/ID.jsonl            findings
    auwai/history/CHECKOUT/ID.jsonl    all else that the ledger did; never taken in

A log with a history is private: a ledger of this clone writes it, and it is never sent. The others
are published: they were pulled, or `push` made them. Every command looks here, so this module
stays light.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from auwai.formats import disk
from auwai.git import checkout
from auwai.ledger.db.database import Database
from auwai.ledger.log.events import STREAMS, head
from auwai.repo import Repo

HISTORY = "history"
ID = "[0-9a-f]{16}"


class Folder(NamedTuple):
    path: Path
    space: str  # sets apart the logs of a root below the top of its checkout; else ""
    checkout: str  # names this worktree among those that share the folder

    def log(self, stream: str, id: str) -> "Log":
        place = f"{HISTORY}/{self.checkout}" if stream == HISTORY else stream
        return Log(stream, id, f"{self.path}/{place}/{id}.jsonl")

    def logs(self) -> list["Log"]:
        """The shared ones."""
        found = []
        for stream in STREAMS:
            with suppress(OSError), os.scandir(self.path / stream) as entries:
                found += [
                    Log(stream, entry.name.removesuffix(".jsonl"), entry.path)
                    for entry in entries
                    if re.fullmatch(rf"{ID}\.jsonl", entry.name)
                    and entry.is_file(follow_symlinks=False)
                ]
        return sorted(found)

    def histories(self) -> list[Path]:
        return sorted(self.path.glob(f"{HISTORY}/*/*.jsonl"))

    def private(self) -> set[str]:
        """The names of the private logs."""
        return {f"{stream}/{each.stem}" for each in self.histories() for stream in STREAMS}


class Log(NamedTuple):
    stream: str
    id: str
    path: str

    @property
    def name(self) -> str:
        return f"{self.stream}/{self.id}"


class Position(NamedTuple):
    """A row of `logs`."""

    stamp: str | None = disk.MISSING
    size: int = 0
    seq: int = 0
    hash: str = ""
    problem: str | None = None


def locate(repo: Repo) -> Folder | None:
    """None outside git, and where the settings turn the logs off."""
    top = checkout.around(repo.root) if repo.config.logs else None
    if top is None or not checkout.is_sound(common := checkout.common_folder(top)):
        return None
    below = os.fsencode(repo.root.relative_to(top).as_posix())
    space = "" if top == repo.root else f"roots/{disk.digest_of(below)[:16]}/"
    own = Path(os.path.realpath(checkout.own_folder(top)))
    name = "main"
    if own != common:
        # A new worktree may get the name of one that was removed, so add when it was made.
        name = f"{own.name}-{int(os.path.getmtime(own / 'commondir') * 1e3)}"
    return Folder(common / "auwai" / space, space, name)


def position(db: Database, log: Log) -> Position:
    row = db.row(f"SELECT {', '.join(Position._fields)} FROM logs WHERE name = ?", log.name)
    return Position._make(row) if row else Position()


def save_position(db: Database, log: Log, position: Position) -> None:
    db.execute("REPLACE INTO logs VALUES (?, ?, ?, ?, ?, ?)", (log.name, *position))


def changed_logs(db: Database, repo: Repo) -> list[Log]:
    """The other ledgers' logs that may have something new."""
    if not (folder := locate(repo)):
        return []
    stamps, own = dict(db.rows("SELECT name, stamp FROM logs")), db.meta("log_id")
    others = (log for log in folder.logs() if log.id != own)
    return [log for log in others if stamps.get(log.name) != disk.stamp(log.path)]


def refused(db: Database, repo: Repo) -> dict[Log, str]:
    """The logs that could not be taken in, and why not."""
    causes = dict(db.rows("SELECT name, problem FROM logs WHERE problem IS NOT NULL"))
    folder = locate(repo) if causes else None
    return {
        log: causes[log.name] for log in (folder.logs() if folder else ()) if log.name in causes
    }


def problems(db: Database, repo: Repo) -> list[str]:
    return [
        f"the log {log.path} is refused: {cause}; the other logs apply"
        for log, cause in refused(db, repo).items()
    ]


def writer_of(db: Database) -> str:
    """Differs for a copy of the ledger, which must not write to the original's log."""
    machine = os.uname().nodename if hasattr(os, "uname") else os.environ.get("COMPUTERNAME")
    return disk.digest_of(ascii((machine, str(db.path), db.inode)).encode())


def is_saved(db: Database, folder: Folder) -> bool:
    """Whether this ledger's log is as the ledger left it, and holds all its events."""
    id = db.meta("log_id")
    if (db.meta("log_seq") or 0) != head(db)[0]:
        return False
    logs = [folder.log(stream, id) for stream in (*STREAMS, HISTORY)]
    as_left = id is None or all(position(db, log).stamp == disk.stamp(log.path) for log in logs)
    return as_left and not vanished(db, folder)


def vanished(db: Database, folder: Folder) -> set[str]:
    """The shared logs that the ledger has events of, and that are no longer there."""
    known = db.column(f"SELECT name FROM logs WHERE size AND name NOT GLOB '{HISTORY}/*'")
    return set(known) - {log.name for log in folder.logs()}


def count_unsaved(db: Database, repo: Repo) -> int:
    """The reads, reviews, labels and findings that exist only in the ledger."""
    query = """SELECT count(*) FROM events WHERE seq > ? AND log IS NULL
               AND (kind IN ('read', 'review', 'label') OR data -> 'finding' NOTNULL)"""
    return int(db.value(query, db.meta("log_seq") or 0)) if locate(repo) else 0
