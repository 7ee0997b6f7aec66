"""What the HTML page knows. `page/tree.js` reads this shape."""

import os
from itertools import groupby
from typing import Any, NamedTuple

from auwai import __version__
from auwai.formats import source
from auwai.formats.fields import now
from auwai.ledger import queries
from auwai.ledger.producer import is_own_index
from auwai.ledger.queries import Chunk, Finding
from auwai.reports import timeline
from auwai.reports.subject import Subject
from auwai.reports.timeline import Visit
from auwai.workspace import Workspace

MAX_SOURCE_BYTES = 16 * 1024 * 1024
MAX_FILE_BYTES = 512 * 1024
MAX_FILE_LINES = 20_000

Readers = dict[tuple[str, str | None, str | None], int]  # day, session and means, numbered


class _Source(NamedTuple):
    text: str | None = None
    omitted: str | None = None  # why there is no text
    not_utf8: bool = False
    is_notebook: bool = False  # the text is its cells


def collect(subject: Subject) -> dict[str, Any]:
    work = subject.work
    db, scopes = work.db, work.repo.config.counted_scopes
    chunks = list(subject.chunks())
    files = {path: list(group) for path, group in groupby(chunks, lambda chunk: chunk.path)}
    found, visited = queries.findings(db), timeline.visits(db)
    sources = _sources(work, files, found)
    readers: Readers = {}
    rows = [
        {
            "path": path,
            "chunks": [_row(chunk, visited.get(chunk.id, []), readers) for chunk in in_file],
            "source": sources[path].text,
            "omitted": sources[path].omitted,
        }
        | ({"not_utf8": True} if sources[path].not_utf8 else {})
        | ({"notebook": True} if sources[path].is_notebook else {})
        for path, in_file in files.items()
    ]
    return {
        "name": work.repo.root.name.encode(errors="replace").decode(),
        "version": __version__,
        "time": now(),
        "scopes": scopes,
        "status": subject.status(),
        "limits": {"page": MAX_SOURCE_BYTES, "file": MAX_FILE_BYTES, "lines": MAX_FILE_LINES},
        "files": rows,
        "readers": list(readers),
        "findings": found,
        "history": timeline.growth(chunks, visited),
    }


def _row(chunk: Chunk, visited: list[Visit], readers: Readers) -> list[Any]:
    """A list, cut short where it can be: with keys, a large index would triple in size."""
    state = 1 if chunk.read else 2 if chunk.changed else 0
    row: list[Any] = [chunk.start_line, chunk.end_line, chunk.tokens, state, chunk.symbol]
    standing = [visit for visit in visited if not visit.read.undone]
    if standing or chunk.label:
        seen = [
            (v.read.time[:10], v.session, "import" if v.read.claimed else v.via) for v in standing
        ]
        who = [readers.setdefault(each, len(readers)) for each in dict.fromkeys(reversed(seen))]
        parts = {(v.read.first, v.read.last) for v in standing if v.read.first is not None}
        row += [chunk.label, chunk.read_count, who, [] if chunk.read else sorted(parts)]
    return row


def _sources(
    work: Workspace, files: dict[str, list[Chunk]], found: list[Finding]
) -> dict[str, _Source]:
    """The text of the files that fit, and why each of the others is left out."""
    flagged = {finding.path for finding in found if finding.status == "open"}

    def priority(path: str) -> tuple[bool, bool]:
        return path not in flagged, not any(chunk.read or chunk.changed for chunk in files[path])

    root, room = work.repo.root, MAX_SOURCE_BYTES
    tree = work.tree() if is_own_index(work.db) else None
    sources = {}
    for path in sorted(files, key=priority):
        size = os.path.getsize(root / path) if os.path.isfile(root / path) else 0
        saved = lines = None
        if tree and source.is_notebook(path) and (saved := source.read_lines(root, path)):
            lines = source.counted(path, saved)
            size = sum(len(line) + 1 for line in lines)
        if size > min(MAX_FILE_BYTES, room):
            sources[path] = _Source(omitted="large" if size > MAX_FILE_BYTES else "full")
        elif (lines := lines or source.read_lines(root, path)) is None:
            sources[path] = _Source(omitted="missing")
        elif len(lines) > MAX_FILE_LINES:
            sources[path] = _Source(omitted="large")
        elif tree and any(tree.text(chunk) is None for chunk in files[path]):
            # The margin would vouch for code that nobody read.
            sources[path] = _Source(omitted="differs")
        else:
            text, is_cells = b"\n".join(lines), saved is not None and lines != saved
            sources[path] = _Source(source.as_text(text), None, not source.is_utf8(text), is_cells)
            room -= size
    return sources
