"""What the index depends on besides the files, and what a change to that calls for."""

from enum import IntEnum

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


def of(config: Config) -> str:
    """A word for each level of trust, lowest first, which changes with what would break it."""
    scanning = config.max_file_bytes, list(config.scope_globs.items())
    selection = config.include, config.exclude, config.database
    digests = (disk.digest_of(repr(each).encode())[:16] for each in (scanning, selection))
    return "-".join([str(CHUNKER_VERSION), *digests])


def trust(db: Database, config: Config) -> Trust:
    recorded = (db.meta("indexer_settings") or "").split("-")
    differing = (n for n, now in enumerate(of(config).split("-")) if recorded[n : n + 1] != [now])
    return Trust(next(differing, Trust.SELECTION))
