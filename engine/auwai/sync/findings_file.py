"""Making the ledger's findings agree with `findings.jsonl`."""

from collections.abc import Container
from typing import NamedTuple

import orjson

from auwai.formats import disk, finding_lines
from auwai.formats.finding_lines import NAME, Line
from auwai.formats.source import split_lines
from auwai.git import checkout
from auwai.ledger.db.database import Database
from auwai.ledger.index import inputs, queries
from auwai.ledger.index.inputs import InputState
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.journal import Journal
from auwai.ledger.log import event_types as types
from auwai.ledger.log.event_types import Binding, EventType, FindingId, FindingLine
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors, findings
from auwai.repo import FOLDER, Repo
from auwai.trace import trace

_ATTEMPTS = 5
_MOST_MESSAGES = 1000


class _Revision(NamedTuple):
    type: EventType[FindingLine]
    line: Line


class _Comparison(NamedTuple):
    gains: list[_Revision]
    filed: list[str]  # findings from the logs, whose line is in the file now
    # What the lines that are missing take away:
    reverted: list[_Revision]
    withdrawn: list[str]


def take(journal: Journal, repo: Repo) -> bool:
    """Apply the file if it changed, and say whether it had."""
    db, path = journal.db, repo.file(NAME)
    before = inputs.load(db)[NAME]
    if inputs.look(path, before):
        return False
    trace(f"reading {NAME}")
    for attempt in range(1, _ATTEMPTS + 1):
        content, seen, stamp = inputs.read(path)
        start = _unchanged_part(content, before)
        parsed = finding_lines.parse(repo.root, content[start:], content.count(b"\n", 0, start) + 1)
        whole = seen.digest is not None and not parsed.problems and not parsed.unfinished
        gains, filed, reverted, withdrawn = _compare(db, parsed, sees_all=whole and not start)
        # A file caught in mid-rewrite must not withdraw anything, nor be blamed for a torn line.
        if not (reverted or withdrawn or parsed.problems) or inputs.holds_still(path, stamp):
            break
        if attempt == _ATTEMPTS:
            reverted, withdrawn, whole = [], [], False
            seen = seen._replace(stamp=None, digest="unsettled")
    for type, line in gains + reverted:
        maker = _maker(journal, line) if type is types.RECORDED else None
        by = (maker or journal.actor)._replace(secondhand=line["id"] not in journal.authored)
        journal.append(type, FindingLine(line), by=by)
        journal.counts[type.action] += 1
    for id in filed:
        journal.append(types.FILED, FindingId(id))
    for id in _not_overwritten(db, repo, content, withdrawn):
        journal.append(types.WITHDRAWN, FindingId(id))
        journal.counts["withdrawn"] += 1
    warnings = list(dict.fromkeys((before.warnings if start else []) + parsed.warnings))
    messages = parsed.problems[:_MOST_MESSAGES], warnings[:_MOST_MESSAGES]
    inputs.save(db, NAME, InputState(seen.stamp, seen.size, seen.digest, *messages, whole))
    return seen.digest != before.digest


def _not_overwritten(db: Database, repo: Repo, content: bytes, missing: list[str]) -> list[str]:
    """Git replaces an ignored file without a word, when it checks out a commit that has one. That
    withdraws nothing: or a branch could wipe its reviewer's findings."""
    if not missing or not (head := checkout.head(repo.root)):
        return missing
    from auwai.git import commits

    query = """SELECT data ->> '$.finding.id', concat(data ->> 'commit', ':./', ?) FROM events
               WHERE kind = 'finding' AND origin IS NULL AND data -> 'finding' NOTNULL"""
    last_filed = dict(db.rows(query, name := f"{FOLDER}/{NAME}"))
    asked = {id: last_filed[id] for id in missing if not last_filed.get(id, ":").startswith(":")}
    tracked = commits.blobs(repo.root, {now := f"{head}:./{name}", *asked.values()})
    if now not in tracked or split_lines(tracked[now]) != split_lines(content):
        return missing
    return [id for id in missing if id not in asked or asked[id] in tracked]


def _maker(journal: Journal, line: Line) -> Actor | None:
    """Who made a finding that came through git: not whoever happens to sync it."""
    session, author = line.get("session"), line.get("author")
    author = author if isinstance(author, str) else None
    ours = session == journal.actor.session and author == journal.author()
    return None if ours or not (session or author) else Actor(session, author=author or "")


def _unchanged_part(content: bytes, before: InputState) -> int:
    """How much of the file was taken in already, if it has only been appended to."""
    size = before.size
    if before.whole and size and content[size - 1 : size] == b"\n":
        return size if disk.digest_of(memoryview(content)[:size]) == before.digest else 0
    return 0


def _compare(db: Database, parsed: finding_lines.Parsed, *, sees_all: bool) -> _Comparison:
    found = _Comparison([], [], [], [])
    for id, line in parsed.winners.items():
        known = findings.recorded(db, id)
        if known and known.withdrawn:
            found.gains.append(_Revision(types.RESTORED, line))
        elif known and known.line == line != known.filed:
            found.filed.append(id)
        elif not known or not known.filed:
            found.gains.append(_Revision(types.RECORDED, line))
        elif not finding_lines.same(line, known.filed):
            if not sees_all:
                parsed.warnings.extend(finding_lines.clash(known.filed, line))
            both = finding_lines.merged(known.filed, line)
            if sees_all and not finding_lines.same(both, line):
                found.reverted.append(_Revision(types.REVISED, line))
            elif not finding_lines.same(both, known.filed):
                found.gains.append(_Revision(types.REVISED, line if sees_all else both))
    if sees_all:
        filed = "SELECT id FROM findings WHERE filed IS NOT NULL ORDER BY id"
        found.withdrawn.extend(id for id in db.column(filed) if id not in parsed.winners)
    return found


def bind(journal: Journal, refreshed: Container[str]) -> set[str]:
    """Attach the findings that name no hash to the chunk that they point at now.

    A line number means the file as it is on disk. So with our own index only `refreshed`
    files will do; the others are returned.
    """
    db, waiting = journal.db, set()
    own_index = is_own_index(db)
    for id, chunk_id, path, line, hash, record in db.rows(
        """SELECT id, chunk_id, path, line, record ->> 'hash', coalesce(filed, record)
           FROM findings f
           WHERE anchor IS NULL AND status <> 'withdrawn' AND home
             AND (chunk_id IS NULL OR EXISTS (SELECT 1 FROM chunks WHERE id = f.chunk_id))
           ORDER BY rowid"""
    ):
        if chunk_id:
            chunk = next(iter(queries.chunks_by_id(db, [chunk_id])), None)
        elif own_index and path not in refreshed:
            waiting.add(path)
            continue
        else:
            chunk = queries.chunk_at(db, path, line, hash)
        if chunk:
            line = findings.line_in(chunk.start_line, chunk.end_line, line)
            anchor = anchors.of_chunk(db, chunk)
            key = finding_lines.binding_key(orjson.loads(record))
            journal.append(types.BOUND, Binding(id, anchor, line, line - chunk.start_line, key))
    return waiting
