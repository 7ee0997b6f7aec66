"""Writing the index as `chunks.jsonl` and `files.json`. The caller holds the write lock."""

import io
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_128

from auwai.formats import chunks, disk, files
from auwai.formats.files import Entry, Signature
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs
from auwai.ledger.index.inputs import InputState
from auwai.ledger.index.queries import ENTRIES
from auwai.repo import Repo
from auwai.trace import trace

_PIECE_BYTES = 256 * 1024

Pieces = Iterable[bytes]


def lacks_changes(db: Database) -> bool:
    """Whether our export misses a change to the index. Read counts and labels do not count."""
    return db.meta("chunks_digest") is None or not _is_intact(db)


def is_in_step(db: Database) -> bool:
    return not lacks_changes(db) and not db.row("SELECT 1 FROM exported WHERE behind LIMIT 1")


def _is_intact(db: Database) -> bool:
    seen = inputs.load(db)
    return bool(db.meta("export_digest") == f"{seen[chunks.NAME].digest} {seen[files.NAME].digest}")


def update(db: Database, repo: Repo) -> None:
    """Bring our own export in step, formatting only the files that changed."""
    trace(f"writing {chunks.NAME} and {files.NAME}")
    index, listing = repo.file(chunks.NAME), repo.file(files.NAME)
    intact = _is_intact(db)
    if not intact:
        db.execute("DELETE FROM exported; INSERT INTO exported SELECT path, 0, NULL, 1 FROM files")

    def entries() -> Iterator[bytes]:
        yield from db.column("SELECT entry FROM exported")

    with index.open("rb", buffering=0) if intact else io.BytesIO() as old:
        previous = inputs.load(db)[chunks.NAME].digest
        signature = Signature("", previous, db.meta("indexer_settings"))
        digests = _write(index, listing, _spliced(db, old), entries(), signature)
    for path, digest in zip((index, listing), digests, strict=True):
        stat = os.stat(path)
        seen = InputState(disk.stamp_of(stat), stat.st_size, digest, whole=path == index)
        inputs.save(db, chunks.NAME if path == index else files.NAME, seen)
    db.set_meta(chunks_digest=digests[0], export_digest=" ".join(digests))


def write_copy(db: Database, index: Path, listing: Path) -> None:
    """Write all of any producer's index to these two files."""
    entries = list(map(Entry._make, db.rows(ENTRIES)))
    lines = (_lines_of(db, entry.path) for entry in entries)
    signature = Signature("", inputs.glance(index).digest, db.meta("indexer_settings"))
    _write(index, listing, lines, map(files.format_entry, entries), signature)


def _write(
    index: Path, listing: Path, lines: Pieces, entries: Pieces, signature: Signature
) -> tuple[str, str]:
    """Returns the digests of the two files. `entries` is read after `lines`."""
    whole = xxh3_128()
    with disk.replacing(index) as draft, ThreadPoolExecutor(1) as beside:
        for piece in lines:
            draft.write(piece)
            whole.update(piece)
        draft.flush()
        syncing = beside.submit(os.fsync, draft.fileno())  # the disk works while we format
        listed = files.format_listing(signature._replace(chunks=whole.hexdigest()), list(entries))
        disk.replace(listing, listed)
        syncing.result()
    return whole.hexdigest(), disk.digest_of(listed)


def _spliced(db: Database, old: BinaryIO) -> Iterator[bytes]:
    """The old export, with new lines for the files that it is behind on."""
    between = "SELECT coalesce(sum(bytes), 0) FROM exported WHERE path > ? AND path < ?"
    last = ""
    for path, old_bytes in db.rows("SELECT path, bytes FROM exported WHERE behind ORDER BY path"):
        remaining = db.value(between, last, path)
        while remaining and (piece := old.read(min(remaining, _PIECE_BYTES))):
            remaining -= len(piece)
            yield piece
        old.seek(old_bytes, os.SEEK_CUR)
        yield (lines := _lines_of(db, path))
        if row := db.row(f"{ENTRIES} WHERE path = ?", path):
            entry = files.format_entry(Entry._make(row))
            db.execute("REPLACE INTO exported VALUES (?, ?, ?, 0)", (path, len(lines), entry))
        else:
            db.execute("DELETE FROM exported WHERE path = ?", (path,))
        last = path
    yield from iter(lambda: old.read(_PIECE_BYTES), b"")


def _lines_of(db: Database, path: str) -> bytes:
    """A file's lines as the ledger has them, with read counts and labels."""
    query = f"""SELECT read_count, label, {", ".join(chunks.COLUMNS)}
                FROM chunks JOIN coverage ON chunk = key WHERE path = ? ORDER BY start_line, id"""
    rows = db.rows(query, path)
    return b"".join(chunks.format_line(row, count, label) for count, label, *row in rows)
