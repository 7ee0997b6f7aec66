"""The `files` table, and whether the index is our own."""

from auwai.formats import files
from auwai.formats.files import NAME, Entry, Listing
from auwai.ledger.database import Database, among
from auwai.repo import Repo
from auwai.sync import inputs
from auwai.sync.inputs import InputState


def take(db: Database, repo: Repo, *, full: bool) -> InputState:
    """Apply `files.json`, as far as it describes the chunks that the ledger has."""
    content, seen, _ = inputs.read(repo.file(NAME))
    listing = Listing([])
    try:
        if content.strip():
            listing = files.parse(repo.root, content)
    except ValueError as error:
        warning = f"{NAME}: {error}; the list of files is taken from the chunks instead"
        seen = seen._replace(warnings=[warning])
    digest, signature = db.meta("chunks_digest"), listing.signature
    ours = [db.meta("own_digest")]
    if signature and signature.settings:
        ours += [signature.chunks, signature.previous]
    current = signature is not None and signature.chunks == digest
    db.set_meta(
        own_digest=digest if digest in ours else None,
        own_settings=signature.settings if signature and current else None,
    )
    if full:
        db.execute("DELETE FROM files")
    derive(db, _list(db, listing.entries if current or not signature else []))
    # What our listing says depends on chunks.jsonl, so it is read again when that changes.
    return seen._replace(whole=signature is None)


def _list(db: Database, entries: list[Entry]) -> set[str]:
    """Make the listed files equal `entries`. Returns the paths that are listed no longer."""
    listed = {
        row[0]: row
        for row in db.rows(
            "SELECT path, hash, size, scope, language, skip_reason FROM files WHERE listed"
        )
    }
    db.executemany(
        "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, 1)",
        [entry[:7] for entry in entries if listed.pop(entry.path, None) != entry[:6]],
    )
    db.executemany("DELETE FROM files WHERE path = ?", ((path,) for path in listed))
    return set(listed)


def derive(db: Database, paths: set[str] | None) -> None:
    """Fill in, from the chunks, the files that are not listed; all of them for None."""
    chosen, values = "1", []
    if paths is not None:
        chosen, values = "{} IN (SELECT value FROM json_each(?))", [among(paths)]
    db.execute(f"DELETE FROM files WHERE NOT listed AND {chosen.format('path')}", values)
    db.execute(
        f"""INSERT OR IGNORE INTO files (path, scope, language, listed)
            SELECT id, (SELECT min(scope) FROM totals WHERE partition = id), language, 0
            FROM partitions WHERE kind = 'file' AND {chosen.format("id")}""",
        values,
    )
