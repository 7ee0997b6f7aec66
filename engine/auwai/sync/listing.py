"""Another producer's `files.json` as a delta."""

from auwai.formats import files
from auwai.formats.files import NAME, Entry
from auwai.ledger import index_update
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs, queries
from auwai.ledger.index.delta import Delta
from auwai.ledger.index.inputs import InputState
from auwai.ledger.journal import Journal
from auwai.repo import Repo


def take(journal: Journal, repo: Repo) -> InputState:
    entries, seen = read(repo, journal.db.meta("chunks_digest"))
    before = {entry.path: entry for entry in stored(journal.db)}
    changed = [entry for entry in entries if before.pop(entry.path, None) != entry]
    if changed or before:
        index_update.apply(journal, Delta(files=changed, removed_files=list(before)))
    return seen


def read(repo: Repo, chunks_digest: str | None) -> tuple[list[Entry], InputState]:
    """The entries, unless the file is one that we wrote about other chunks than these."""
    content, seen, _ = inputs.read(repo.file(NAME))
    if signature := files.read_signature(repo.file(NAME)):
        # What it says depends on chunks.jsonl, so it is read again when that changes.
        seen = seen._replace(whole=False)
    if not content.strip() or (signature and signature.chunks != chunks_digest):
        return [], seen
    try:
        return files.parse(repo.root, content), seen
    except ValueError as error:
        warning = f"{NAME}: {error}; the list of files is taken from the chunks instead"
        return [], seen._replace(warnings=[warning])


def stored(db: Database) -> list[Entry]:
    return list(map(Entry._make, db.rows(f"{queries.ENTRIES} WHERE listed")))
