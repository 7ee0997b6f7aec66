"""The text of marked chunks, kept beside the logs so that diffs outlive a ledger. Never sent."""

from contextlib import closing, suppress

import apsw

from auwai.ledger.db.database import PAGE_SIZE, Database
from auwai.ledger.marks import texts
from auwai.sharing.folder import Folder
from auwai.trace import trace

_NAME = "texts.sqlite"
_PATIENCE = 5.0


def save(db: Database, folder: Folder) -> None:
    """Copy the ledger's new texts. A failure costs only diffs, and the next call tries again."""
    saved, last = db.meta("log_texts") or 0, db.value("SELECT max(rowid) FROM texts") or 0
    if last <= saved or (folder.path / _NAME).is_symlink():
        return
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    try:
        with closing(Database(folder.path / _NAME, flags, _PATIENCE)) as store:
            store.set_page_size(PAGE_SIZE)
            with store.writing():
                store.execute("CREATE TABLE IF NOT EXISTS texts (hash TEXT PRIMARY KEY, body BLOB)")
                if not store.table_exists("main", "bundled"):
                    texts.allow_bundles(store)
                with texts.storing(store) as add:
                    add(db.execute("SELECT * FROM texts WHERE rowid > ?", (saved,)))
    except (apsw.Error, OSError) as error:
        trace(f"skipping {_NAME}: {error}")
    else:
        db.set_meta(log_texts=last)


def find(folder: Folder, hash: str) -> bytes | None:
    path, flags = folder.path / _NAME, apsw.SQLITE_OPEN_READONLY
    with suppress(apsw.Error, OSError), closing(Database(path, flags, _PATIENCE)) as store:
        return texts.kept(store, hash)
    return None
