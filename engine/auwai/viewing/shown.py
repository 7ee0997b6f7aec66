"""What each session was last shown, so that it cannot mark what changed behind its back.

This is no part of the record. It lives in a database of its own, so that showing code never waits
for the ledger's lock.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import apsw
import orjson

from auwai.errors import LedgerError, TargetError
from auwai.ledger.credit import Span
from auwai.ledger.db.database import Database, among, as_json
from auwai.ledger.index import queries
from auwai.ledger.index.producer import is_own_index
from auwai.ledger.index.queries import Chunk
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


class _View(NamedTuple):
    """One session's knowledge of one file."""

    placed: list[_Placed]
    # Texts that were there when the session looked, with the offsets that it may mark:
    known: dict[str, list[list[int]]]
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
    if not by_file:
        return
    try:
        with opened(work) as db, db.writing():
            views = _load(work, db, by_file)
            for path, in_file in by_file.items():
                current = list(queries.chunks(work.db, "c.path = ?", path))
                _save(work, db, path, _updated(views.get(path), current, in_file))
            if folder is not None:
                _save(work, db, f"{folder}/", _View([], {}, []))
    except (apsw.ReadOnlyError, apsw.CantOpenError):
        pass  # then nobody can mark anything here either


def _updated(old: _View | None, current: list[Chunk], parts: Parts) -> _View:
    old = old or _View([], {}, [chunk.symbol for chunk in current])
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
    return _View(placed, known, sorted(set(old.unshown) - symbols))


def viewed(work: Workspace, paths: Collection[str]) -> Collection[str]:
    """Those of the files in which a chunk could be unseen."""
    return _views(work, paths).keys()


def unseen(work: Workspace, parts: Parts) -> set[Chunk]:
    """The chunks that changed, or came, after the session was shown their place."""
    views = _views(work, {chunk.path for chunk in parts})
    return {
        chunk
        for chunk, spans in parts.items()
        if (view := views.get(chunk.path)) and not all(view.allows(chunk, span) for span in spans)
    }


def warn_if_unseen(work: Workspace, chunk: Chunk) -> None:
    if unseen(work, whole([chunk])):
        work.warn(
            f"{chunk.path}:{chunk.start_line} changed after you were shown it, and the finding is "
            f"on the new text; `auwai show {chunk.id}` prints that"
        )


def require_same_lines(work: Workspace, path: str, lines: Span) -> None:
    """Refuse line numbers that held other code when the session was shown them."""
    if not (view := _views(work, [path]).get(path)):
        return
    current = list(queries.chunks(work.db, "c.path = ?", path))
    here = {(chunk.start_line, _text_of(chunk)) for chunk in current}
    for each in view.placed:
        if (
            each.start_line <= lines[1]
            and lines[0] <= each.end_line
            and (each.start_line, each.text) not in here
        ):
            moved = [chunk for chunk in current if _text_of(chunk) == each.text]
            fate = f"starts at line {moved[0].start_line} now" if len(moved) == 1 else "has changed"
            raise TargetError(
                f"{path} was edited after you were shown it: {each.symbol or 'the code'} at lines "
                f"{each.start_line}-{each.end_line} {fate}. "
                f"`auwai show {path}` gives the new numbers"
            )


def _views(work: Workspace, paths: Collection[str]) -> dict[str, _View]:
    if not paths or not work.repo.file(NAME).exists():
        return {}
    with opened(work) as db:
        return _load(work, db, paths)


def _load(work: Workspace, db: Database, paths: Collection[str]) -> dict[str, _View]:
    session = work.actor.session or ""

    def stored(chosen: Collection[str]) -> dict[str, _View]:
        query = """SELECT path, view FROM views
                   WHERE session = ? AND path IN (SELECT value FROM json_each(?))"""
        rows = (
            (path, *orjson.loads(view)) for path, view in db.rows(query, session, among(chosen))
        )
        return {
            path: _View(list(map(_Placed._make, placed)), *rest) for path, placed, *rest in rows
        }

    views = stored(paths)
    if len(views) < len(paths):
        viewed = db.column("SELECT path FROM views WHERE session = ?", session)
        folders = tuple(path.removeprefix("/") for path in viewed if path.endswith("/"))
        gone = stored([path for path in viewed if not path.endswith("/") and _is_gone(work, path)])
        for path in set(paths) - views.keys():
            if view := _before_a_rename(work, path, gone):
                views[path] = view
            elif path.startswith(folders):  # it is new in a folder that was shown
                views[path] = _View([], {}, [])
    return views


def _is_gone(work: Workspace, path: str) -> bool:
    """Our index may not have noticed yet; another producer's needs no source on disk."""
    if os.path.lexists(os.path.join(work.repo.root, path)):
        return False
    return is_own_index(work.db) or not work.db.row("SELECT 1 FROM files WHERE path = ?", path)


def _before_a_rename(work: Workspace, path: str, gone: dict[str, _View]) -> _View | None:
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


def _save(work: Workspace, db: Database, path: str, view: _View) -> None:
    stored = as_json([list(map(tuple, view.placed)), view.known, view.unshown])
    db.execute("REPLACE INTO views VALUES (?, ?, ?)", (work.actor.session or "", path, stored))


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
