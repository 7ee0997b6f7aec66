"""What the index depends on besides the files, and what a change to that calls for."""

from enum import IntEnum
from typing import NamedTuple

from auwai.formats import disk
from auwai.ledger.db.database import Database
from auwai.repo import Config

# Raise this whenever the same file would give other chunks, symbols, kinds, tokens or scope.
CHUNKER_VERSION = 4


class Trust(IntEnum):
    """What of the last index still holds. Each level includes those before it."""

    NOTHING = 0  # parse every file
    HASHES = 1  # read every file, and parse those that changed
    STATS = 2  # list every file, and read those whose stat changed
    SELECTION = 3  # look only at the files that are asked for


class Settings(NamedTuple):
    """Digests, one for each level of trust that it would break."""

    chunker: str
    scanning: str
    selection: str

    def __str__(self) -> str:
        return "-".join(self)


def of(config: Config) -> Settings:
    def digest(*values: object) -> str:
        return disk.digest_of(repr(values).encode())[:16]

    return Settings(
        str(CHUNKER_VERSION),
        digest(config.max_file_bytes, list(config.scope_globs.items())),
        digest(config.include, config.exclude, config.database),
    )


def trust(db: Database, config: Config) -> Trust:
    recorded = (db.meta("indexer_settings") or "").split("-")
    differing = (n for n, now in enumerate(of(config)) if recorded[n : n + 1] != [now])
    return Trust(next(differing, Trust.SELECTION))
