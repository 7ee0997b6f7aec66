"""Keeping a commit that failed from taking effect later.

Where only its fsync failed, a commit stands whole at the end of the write-ahead log. SQLite passes
over it while the ledger stays open, but the next process to open the ledger alone replays it. The
user was told to try again, and would have the work twice.
"""

import os
from contextlib import closing
from pathlib import Path

import apsw

# From SQLite's file format.
_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24


def erase(path: Path) -> None:
    """Cut the write-ahead log after its last good commit. Call it under the write lock."""
    # A connection that is in a transaction cannot ask.
    with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as other:
        page_size = other.pragma("page_size")
        _, frames, _ = other.pragma("wal_checkpoint", "NOOP")
    good = _HEADER_BYTES + frames * (_FRAME_HEADER_BYTES + page_size)
    if frames >= 0 and os.path.getsize(f"{path}-wal") > good:
        os.truncate(f"{path}-wal", good)
