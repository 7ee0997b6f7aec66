"""Making the ledger's findings agree with `findings.jsonl`."""

from collections import Counter
from collections.abc import Collection

from auwai.formats import disk, finding_lines
from auwai.formats.finding_lines import NAME, Line
from auwai.ledger import anchors, findings, queries
from auwai.ledger.database import Database
from auwai.ledger.journal import Journal
from auwai.ledger.texts import is_own_index
from auwai.repo import Repo
from auwai.sync import inputs
from auwai.sync.inputs import InputState

_ATTEMPTS = 5
_MOST_MESSAGES = 1000

Step = tuple[str, Line]  # an event's action, and the finding


def take(
    journal: Journal, repo: Repo, before: InputState, counts: Counter[str], *, full: bool
) -> InputState:
    path = repo.file(NAME)
    for attempt in range(1, _ATTEMPTS + 1):
        content, seen, stamp = inputs.read(path)
        start = 0 if full else _unchanged_part(content, before)
        parsed = finding_lines.parse(repo.root, content[start:], content.count(b"\n", 0, start) + 1)
        whole = seen.digest is not None and not parsed.problems and not parsed.unfinished
        gains, losses = _compare(journal.db, parsed, sees_all=whole and not start)
        # A file caught in mid-rewrite must not withdraw anything, nor be blamed for a torn line.
        if not (losses or parsed.problems) or inputs.holds_still(path, stamp):
            break
        if attempt == _ATTEMPTS:
            losses, whole, seen = [], False, seen._replace(stamp=None, digest="unsettled")
    for action, line in gains + losses:
        data = {"id": line["id"]} if action == "withdrawn" else {"finding": line}
        journal.append("finding", action, data)
        counts[action] += 1
    warnings = list(dict.fromkeys((before.warnings if start else []) + parsed.warnings))
    return seen._replace(
        problems=parsed.problems[:_MOST_MESSAGES],
        warnings=warnings[:_MOST_MESSAGES],
        whole=whole,
    )


def _unchanged_part(content: bytes, before: InputState) -> int:
    """How much of the file was taken in already, if it has only been appended to."""
    size = before.size
    if before.whole and size and content[size - 1 : size] == b"\n":
        return size if disk.digest_of(memoryview(content)[:size]) == before.digest else 0
    return 0


def _compare(
    db: Database, parsed: finding_lines.Parsed, *, sees_all: bool
) -> tuple[list[Step], list[Step]]:
    """What the file adds, and what its missing lines take away."""
    gains: list[Step] = []
    losses: list[Step] = []
    for id, line in parsed.winners.items():
        current, withdrawn = findings.recorded(db, id) or (None, False)
        if current is None:
            gains.append(("recorded", line))
        elif withdrawn:
            gains.append(("restored", line))
        elif not finding_lines.same(line, current):
            if not sees_all:
                parsed.warnings += finding_lines.clash(current, line)
            if finding_lines.rank(line) > finding_lines.rank(current):
                gains.append(("revised", line))
            elif sees_all:
                losses.append(("revised", line))
    if sees_all:
        standing = db.column("SELECT id FROM findings WHERE status <> 'withdrawn' ORDER BY id")
        losses += (("withdrawn", {"id": id}) for id in standing if id not in parsed.winners)
    return gains, losses


def bind(journal: Journal, refreshed: Collection[str]) -> set[str]:
    """Attach the findings that name no hash to the chunk that they point at now.

    A line number means the file as it is on disk. So with our own index only `refreshed`
    files will do; the others are returned.
    """
    db, waiting = journal.db, set()
    own_index = is_own_index(db)
    for id, chunk_id, path, line, hash in db.rows(
        """SELECT id, chunk_id, path, line, record ->> 'hash' FROM findings f
           WHERE anchor IS NULL AND status <> 'withdrawn'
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
            place = {"line": line, "offset": line - chunk.start_line}
            anchor = anchors.of_chunk(db, chunk.id)
            journal.append("finding", "bound", {"id": id, "anchor": anchor, **place})
    return waiting
