"""What the last sync saw of each input file."""

import os
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.formats import chunks, disk, files, finding_lines
from auwai.ledger.db.database import Database, as_json
from auwai.repo import Repo

NAMES = (chunks.NAME, files.NAME, finding_lines.NAME)
SETTLE_SECONDS = 0.1


class InputState(NamedTuple):
    stamp: str | None = disk.MISSING
    size: int = 0
    digest: str | None = None
    problems: list[str] = []  # noqa: RUF012
    warnings: list[str] = []  # noqa: RUF012
    whole: bool = True


def load(db: Database) -> dict[str, InputState]:
    seen = dict.fromkeys(NAMES, InputState())
    for name, stamp, size, digest, problems, warnings, whole in db.rows("SELECT * FROM inputs"):
        messages = orjson.loads(problems), orjson.loads(warnings)
        seen[name] = InputState(stamp, size, digest, *messages, bool(whole))
    return seen


def save(db: Database, name: str, seen: InputState) -> None:
    messages = as_json(seen.problems), as_json(seen.warnings)
    row = (name, seen.stamp, seen.size, seen.digest, *messages, seen.whole)
    db.execute("REPLACE INTO inputs VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def distrust(db: Database, name: str) -> None:
    """Make the next sync read all of the file again."""
    save(db, name, InputState(None, digest="distrusted", whole=False))


def refusal(db: Database) -> str | None:
    """Why the `chunks.jsonl` that was last seen is not the ledger's index."""
    return next(iter(load(db)[chunks.NAME].problems), None)


def look(path: Path, seen: InputState) -> InputState | None:
    """`seen`, with today's stamp, if the file's content is the same; else None."""
    try:
        stat = os.stat(path)
        if disk.stamp_of(stat) == seen.stamp:
            return seen
        stamp = disk.trusted_stamp(stat)
        same = stat.st_size == seen.size and _digest(path, stamp) == seen.digest
    except FileNotFoundError:
        return seen if seen.digest is None else None
    return seen._replace(stamp=stamp) if same else None


def _digest(path: Path, stamp: str | None) -> str:
    return _digest_once(path, stamp) if stamp else disk.digest_file(path)


@lru_cache(len(NAMES))
def _digest_once(path: Path, stamp: str) -> str:
    """A command looks at a changed file again at each step that needs it."""
    return disk.digest_file(path)


def look_at_all(repo: Repo, seen: dict[str, InputState]) -> dict[str, InputState | None]:
    return {name: look(repo.file(name), seen[name]) for name in NAMES}


def glance(path: Path) -> InputState:
    """What to record of a file whose content is not needed."""
    try:
        stat = os.stat(path)
        return InputState(disk.trusted_stamp(stat), stat.st_size, disk.digest_file(path))
    except FileNotFoundError:
        return InputState()


def read(path: Path) -> tuple[bytes, InputState, str]:
    """The content, what to record of it, and the stamp to give to `holds_still`."""
    try:
        with path.open("rb") as file:
            stat = os.fstat(file.fileno())
            stamp = disk.trusted_stamp(stat)
            content = file.read()
    except FileNotFoundError:
        return b"", InputState(), disk.MISSING
    return content, InputState(stamp, len(content), disk.digest_of(content)), disk.stamp_of(stat)


def holds_still(path: Path, stamp: str) -> bool:
    """Wait until the file has had this stamp for 100 ms; False if it has moved on.

    A file that is being rewritten in place looks empty, short or torn for a moment.
    """
    try:
        wait = SETTLE_SECONDS - disk.age(os.stat(path))
    except FileNotFoundError:
        wait = SETTLE_SECONDS
    time.sleep(max(0, min(wait, SETTLE_SECONDS)))
    return disk.stamp(path) == stamp
