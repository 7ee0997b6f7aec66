"""What each session was last shown, so that it cannot mark what changed behind its back.

This is no part of the record. It lives in a database of its own, so that showing code never waits
for the ledger's lock.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

import apsw
import orjson

from auwai.errors import LedgerError, TargetError
from auwai.ledger.db.database import Database, among, as_json
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk, Span
from auwai.workspace import Workspace

NAME = "shown.sqlite"
_PATIENCE = 5.0
_WHOLE = [0, 2**53]

Parts = Mapping[Chunk, Sequence[Span]]  # offsets in each chunk


class _Placed(NamedTuple):
    """A chunk, at the lines where it was shown."""

    start_line: int
    end_line: int
    symbol: str
    text: str  # see `_text_of`


class View(NamedTuple):
    """One session's knowledge of one file. With no view, all that is there is taken on trust."""

    placed: list[_Placed]
    # What was there when the session looked, and may be marked: of a chunk's text the offsets,
    # and of a unit the step.
    known: dict[str, Any]
    unshown: list[str]  # symbols that were there and never shown; marking those is on trust

    def allows(self, chunk: Chunk, span: Span) -> bool:
        spans = self.known.get(_text_of(chunk), [])
        return chunk.symbol in self.unshown or any(a <= span[0] and span[1] <= b for a, b in spans)


def _text_of(chunk: Chunk) -> str:
    return chunk.hash or chunk.id


def _whole(chunk: Chunk) -> Span:
    return 0, chunk.end_line - chunk.start_line


def whole(chunks: Collection[Chunk]) -> Parts:
    return {chunk: [_whole(chunk)] for chunk in chunks}


def remember(work: Workspace, parts: Parts, folder: str | None = None) -> None:
    """Note that the session was shown these parts, and perhaps with them all of a `folder`."""
    by_file: defaultdict[str, dict[Chunk, Sequence[Span]]] = defaultdict(dict)
    for chunk, spans in parts.items():
        by_file[chunk.path][chunk] = spans

    def updated(path: str, old: View | None) -> View:
        return _updated(old, queries.chunks_in(work.db, [path]), by_file[path])

    if by_file:
        update(work, by_file, updated, [] if folder is None else [folder])


def update(
    work: Workspace,
    paths: Collection[str],
    updated: Callable[[str, View | None], View],
    folders: Collection[str],
    since: str = "",
) -> None:
    """Replace the views of these files. What comes into the `folders` later is not taken on trust.
    A change has views of its own, under the commit that it is `since`."""
    # If they cannot be written, nobody can mark anything here either.
    with suppress(apsw.ReadOnlyError, apsw.CantOpenError), opened(work) as db, db.writing():
        old = _load(work, db, paths, since)
        new = {path: updated(path, old.get(path)) for path in paths}
        for path, view in (new | {f"{each}/": View([], {}, []) for each in folders}).items():
            stored = as_json([list(map(tuple, view.placed)), view.known, view.unshown])
            db.execute("REPLACE INTO views VALUES (?, ?, ?)", (_viewer(work, since), path, stored))


def _updated(old: View | None, current: list[Chunk], parts: Parts) -> View:
    old = old or View([], {}, [chunk.symbol for chunk in current])
    known = dict(old.known)
    for chunk in current:
        if old.allows(chunk, _whole(chunk)) or _whole(chunk) in parts.get(chunk, ()):
            known[_text_of(chunk)] = [_WHOLE]
        elif chunk in parts:
            known[_text_of(chunk)] = [*known.get(_text_of(chunk), []), *map(list, parts[chunk])]
    symbols = {chunk.symbol for chunk in parts}
    here = {_Placed(c.start_line, c.end_line, c.symbol, _text_of(c)): c for c in current}
    placed = [place for place, chunk in here.items() if chunk in parts]
    lines = {line for each in placed for line in range(each.start_line, each.end_line + 1)}
    for each in old.placed if len(placed) < len(here) else ():
        outdated = each.symbol in symbols and each not in here
        if not outdated and lines.isdisjoint(range(each.start_line, each.end_line + 1)):
            placed.append(each)
    return View(placed, known, sorted(set(old.unshown) - symbols))


def unseen(work: Workspace, parts: Parts) -> set[Chunk]:
    """The chunks that changed, or came, after the session was shown their place."""
    seen = views(work, {chunk.path for chunk in parts})
    return {
        chunk
        for chunk, spans in parts.items()
        if (view := seen.get(chunk.path)) and not all(view.allows(chunk, span) for span in spans)
    }


def warn_if_unseen(work: Workspace, chunk: Chunk) -> None:
    if unseen(work, whole([chunk])):
        work.warn(
            f"{chunk.path}:{chunk.start_line} changed after you were shown it, and the finding is "
            f"on the new text; `auwai show {chunk.id}` prints that"
        )


def require_same_lines(work: Workspace, path: str, lines: Span) -> None:
    """Refuse line numbers that held other code when the session was shown them."""
    if not (view := views(work, [path]).get(path)):
        return
    current = list(queries.chunks(work.db, "c.path = ?", path))
    here = {(chunk.start_line, _text_of(chunk)) for chunk in current}
    for each in view.placed:
        is_named = each.start_line <= lines[1] and lines[0] <= each.end_line
        if is_named and (each.start_line, each.text) not in here:
            moved = [chunk for chunk in current if _text_of(chunk) == each.text]
            fate = f"starts at line {moved[0].start_line} now" if len(moved) == 1 else "has changed"
            raise TargetError(
                f"{path} was edited after you were shown it: {each.symbol or 'the code'} at lines "
                f"{each.start_line}-{each.end_line} {fate}. "
                f"`auwai show {path}` gives the new numbers",
                "changed",
            )


def _viewer(work: Workspace, since: str) -> str:
    return (work.actor.session or "") + (since and f"\n{since}")


def views(work: Workspace, paths: Collection[str], since: str = "") -> dict[str, View]:
    if not paths or not work.repo.file(NAME).exists():
        return {}
    with opened(work) as db:
        return _load(work, db, paths, since)


def _load(work: Workspace, db: Database, paths: Collection[str], since: str) -> dict[str, View]:
    session = _viewer(work, since)

    def stored(chosen: Collection[str]) -> dict[str, View]:
        query = """SELECT path, view FROM views
                   WHERE session = ? AND path IN (SELECT value FROM json_each(?))"""
        found = {}
        for path, view in db.rows(query, session, among(chosen)):
            placed, *rest = orjson.loads(view)
            found[path] = View(list(map(_Placed._make, placed)), *rest)
        return found

    views = stored(paths)
    if len(views) < len(paths):
        viewed = db.column("SELECT path FROM views WHERE session = ?", session)
        folders = tuple(path.removeprefix("/") for path in viewed if path.endswith("/"))
        gone = stored([path for path in viewed if not path.endswith("/") and _is_gone(work, path)])
        for path in set(paths) - views.keys():
            if view := _before_a_rename(work, path, gone):
                views[path] = view
            elif path.startswith(folders):  # it is new in a folder that was shown
                views[path] = View([], {}, [])
    return views


def _is_gone(work: Workspace, path: str) -> bool:
    """Our index may not have noticed yet; another producer's needs no source on disk."""
    if os.path.lexists(os.path.join(work.repo.root, path)):
        return False
    return is_own_index(work.db) or not work.db.row("SELECT 1 FROM files WHERE path = ?", path)


def _before_a_rename(work: Workspace, path: str, gone: dict[str, View]) -> View | None:
    """The view of the vanished file that this one most resembles. It may have been edited too."""
    current = list(queries.chunks(work.db, "c.path = ?", path)) if gone else []
    symbols = {chunk.symbol for chunk in current}

    def likeness(old: str) -> int:
        shown = {each.symbol for each in gone[old].placed} - {""}
        return (
            sum(_text_of(chunk) in gone[old].known for chunk in current)
            + (posixpath.basename(old) == posixpath.basename(path))
            + bool(shown and shown <= symbols)
        )

    best = max(gone, key=likeness, default=None)
    return gone[best] if best and likeness(best) else None


@contextmanager
def opened(work: Workspace) -> Iterator[Database]:
    path, flags = work.repo.file(NAME), apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    try:
        with closing(Database(path, flags, _PATIENCE)) as db:
            db.execute(
                """PRAGMA synchronous = OFF;
                   CREATE TABLE IF NOT EXISTS views
                       (session, path, view, PRIMARY KEY (session, path))"""
            )
            yield db
    except (apsw.CorruptError, apsw.NotADBError):
        raise LedgerError(
            f"{path} is damaged; delete it, as it holds no part of the record"
        ) from None
