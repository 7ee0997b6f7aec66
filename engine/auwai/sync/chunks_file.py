"""What a change to `chunks.jsonl` or `files.json` means, which depends on whose the index is."""

import io
import os

from auwai.formats import disk, files
from auwai.formats.chunks import NAME, BadIndex
from auwai.ledger.index import inputs, queries
from auwai.ledger.index.inputs import InputState
from auwai.ledger.index.producer import Producer, is_own_index, producer_of
from auwai.ledger.journal import Journal
from auwai.ledger.log.event_types import REJECTED, Rejection
from auwai.repo import Repo
from auwai.sync import chunks, imported_marks, listing, own_export
from auwai.trace import trace

_ATTEMPTS = 10


class _Unsettled(Exception):
    """The file changed while it was being read."""


def take(journal: Journal, repo: Repo, *, allow_empty: bool = False) -> bool:
    """Apply the two files if they changed, and say whether the index did. A bad `chunks.jsonl`
    leaves it as it is, with an `inputs.refusal`."""
    db, before = journal.db, inputs.load(journal.db)
    old_index, old_listing = before[NAME], before[files.NAME]
    new_index = inputs.look(repo.file(NAME), old_index)
    new_listing = inputs.look(repo.file(files.NAME), old_listing)
    news = False
    if new_index is None or (new_listing is None and producer_of(db) is None):
        new_index = _take_chunks(journal, repo, allow_empty)
        inputs.save(db, NAME, new_index)
        news = new_index.whole and new_index.digest != old_index.digest and not is_own_index(db)
    if new_listing is None or (news and not new_listing.whole):
        if is_own_index(db):
            new_listing = inputs.glance(repo.file(files.NAME))._replace(whole=False)
        else:
            new_listing = listing.take(journal, repo)
            news = news or new_listing.digest != old_listing.digest
        inputs.save(db, files.NAME, new_listing)
    return news


def _take_chunks(journal: Journal, repo: Repo, allow_empty: bool) -> InputState:
    path = repo.file(NAME)
    for _ in range(_ATTEMPTS):
        stamp = disk.stamp(path)
        try:
            with journal.attempt():
                return _take_as_ours(journal, repo) or _take_as_others(journal, repo, allow_empty)
        except (BadIndex, _Unsettled) as error:
            if inputs.holds_still(path, stamp) and isinstance(error, BadIndex):
                return _reject(journal, repo, str(error))
    problem = f"{NAME} keeps changing; write it beside its place, then rename it"
    return InputState(None, digest="unsettled", problems=[problem], whole=False)


def _was_ours(journal: Journal, repo: Repo) -> bool:
    """For a ledger that is new, `files.json` remembers."""
    if producer := producer_of(journal.db):
        return producer is not Producer.OTHER
    signature = files.read_signature(repo.file(files.NAME))
    return bool(signature and signature.settings)


def _take_as_ours(journal: Journal, repo: Repo) -> InputState | None:
    """None unless the file is our export, or what is left of it. Only its marks are news."""
    db, path, producer = journal.db, repo.file(NAME), producer_of(journal.db)
    stamp = disk.stamp(path)
    found = own_export.examine(db, repo.root, path)
    if found.has_others or not (found.has_ours or _was_ours(journal, repo)):
        return None
    trace(f"{NAME} holds no chunks but ours, so the index follows the source")
    seen = inputs.glance(path)
    if disk.stamp(path) != stamp:
        raise _Unsettled
    journal.set_producer(Producer.AUWAI)
    if producer is not Producer.AUWAI and imported_marks.any_noted(db):
        own_export.load(journal, repo.root, path)
    imported_marks.take(journal)
    advice = "; the file is only our export, and `auwai refresh` writes it again"
    return seen._replace(warnings=[problem + advice for problem in found.damage])


def _take_as_others(journal: Journal, repo: Repo, allow_empty: bool) -> InputState:
    trace(f"reading {NAME}")
    db, path = journal.db, repo.file(NAME)
    may_be_empty = allow_empty or not queries.has_chunks(db)
    if _was_ours(journal, repo):
        journal.set_producer(Producer.UNCONFIRMED)
    try:
        file = path.open("rb")
    except FileNotFoundError:
        if not may_be_empty:
            raise _vanished("missing") from None
        chunks.take(journal, repo.root, io.BufferedReader(io.BytesIO()), 0)
        db.set_meta(chunks_digest=None)
        return InputState()
    with file:
        stat = os.fstat(file.fileno())
        stamp = disk.trusted_stamp(stat)
        digest = chunks.take(journal, repo.root, file, stat.st_size)
        after = os.fstat(file.fileno())
    # Not ctime: renaming another file over this one changes it, and leaves our reading whole.
    if (after.st_size, after.st_mtime_ns) != (stat.st_size, stat.st_mtime_ns):
        raise _Unsettled
    if queries.has_chunks(db):
        journal.set_producer(producer_of(db) or Producer.OTHER)
    elif not may_be_empty:
        raise _vanished("empty")
    imported_marks.take(journal)
    db.set_meta(chunks_digest=digest)
    return InputState(stamp, stat.st_size, digest)


def _vanished(how: str) -> BadIndex:
    return BadIndex(
        f"{NAME} is {how}, but the ledger has chunks; write it again with `auwai index`, "
        "or run `auwai sync --allow-empty` if there is no code now"
    )


def _reject(journal: Journal, repo: Repo, problem: str) -> InputState:
    seen = inputs.glance(repo.file(NAME))
    logged = "SELECT 1 FROM events WHERE action = 'rejected' AND data ->> 'digest' IS ?"
    if not journal.db.row(logged, seen.digest):
        journal.append(REJECTED, Rejection(seen.digest, problem))
    return seen._replace(problems=[problem], whole=False)
