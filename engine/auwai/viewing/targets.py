"""What a TARGET names."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from auwai.errors import TargetError
from auwai.formats.fields import inside
from auwai.formats.files import EXCLUDED
from auwai.ledger.db.database import Database, under
from auwai.ledger.index import partitions, queries
from auwai.ledger.index.partitions import Size
from auwai.ledger.index.producer import Producer, is_own_index, producer_of
from auwai.ledger.index.queries import Chunk
from auwai.ledger.log.event_types import Version
from auwai.repo import SETTINGS
from auwai.workspace import Workspace

_LINES = r"(.+):(\d{1,15})(?:-(\d{1,15}))?"
_LAST = "\U0010ffff"


class Selection(NamedTuple):
    target: str
    chunks: list[Chunk]  # never empty
    line: int | None = None
    span: tuple[int, int] | None = None
    folder: str | None = None  # if the target is one
    is_id: bool = False


class Named(NamedTuple):
    """A target by its spelling alone, for code that the index may not have."""

    path: str
    symbol: str = ""
    line: int | None = None
    last_line: int | None = None

    def holds(self, path: str, symbol: str) -> bool:
        """For code that has no lines any more."""
        is_named = not self.symbol or self.holds_symbol(symbol)
        is_inside = not self.path or path == self.path or path.startswith(f"{self.path}/")
        return self.line is None and is_inside and is_named

    def holds_symbol(self, symbol: str) -> bool:
        """The definition or one of its members. A name will do without its qualifier."""
        return _dotted(self.symbol) in _dotted(symbol)


def parse(work: Workspace, target: str) -> Named:
    def spelt(written: str) -> str:
        if not (spellings := _spellings(work, written)):
            raise TargetError(f"{target or 'an empty target'} names nothing in the repository")
        return _place(work, written) or spellings[0]

    written, _, symbol = target.partition("::")
    if os.path.lexists(os.path.join(work.base, target)):
        return Named(spelt(target))
    if not symbol and (match := re.fullmatch(_LINES, target)):
        return Named(spelt(match[1]), "", int(match[2]), int(match[3]) if match[3] else None)
    return Named(spelt(written), symbol)


def paths(work: Workspace, targets: Sequence[str]) -> set[str]:
    """The files and folders that these targets rely on."""
    found: set[str] = set()
    for target in [] if producer_of(work.db) is Producer.OTHER else targets:
        written = [target, target.partition("::")[0], re.sub(_LINES, r"\1", target)]
        spellings = [path for each in dict.fromkeys(written) for path in _spellings(work, each)]
        known = [path for path in spellings if _is_known(work.db, path)]
        present = [path for path in spellings if (work.repo.root / path).exists()]
        found.update(known[:1] + present[:1] or _paths_by_id(work.db, target))
    return found


def _paths_by_id(db: Database, target: str) -> list[str]:
    """Failing that it may be a definition's name, which any file could have gained or lost."""
    if "\0" not in target and definitions(target, queries.chunks_named(db, [target])):
        return [""]
    if chunks := _by_prefix(db, target):
        return [chunk.path for chunk in chunks]
    is_finding = db.row("SELECT 1 FROM findings WHERE id >= ? AND id < ?", target, target + _LAST)
    return [] if is_finding or "/" in target else [""]


def place(work: Workspace, written: str) -> str:
    """The file or folder that a PATH argument names; "" for the whole repository."""
    path = _place(work, written)
    if path is None:
        raise _nothing(work, written)
    if excluded := _excluded(work.db, path):
        work.warn(str(excluded))
    return path


def unindexed(work: Workspace, written: Sequence[str]) -> set[str]:
    """Of these PATH arguments, those that may be new."""
    unknown = (each for each in written if _place(work, each) is None)
    return {path for each in unknown for path in _spellings(work, each)}


def _excluded(db: Database, path: str) -> TargetError | None:
    inside, bounds = under("path", path)
    other = f"SELECT 1 FROM files WHERE {inside} AND skip_reason IS NOT ? LIMIT 1"
    if path and _is_known(db, path) and not db.row(other, *bounds, EXCLUDED):
        return TargetError(f"{path} is excluded, by [index] in {SETTINGS}", "excluded")
    return None


def whole_files(work: Workspace, target: str) -> dict[str, Size]:
    """The files that have chunks, if the target is a file or a folder."""
    path = _place(work, target)
    return {} if path is None else partitions.files_under(work.db, path)


def select(work: Workspace, target: str) -> Selection:
    db = work.db
    if not target or "\0" in target:
        raise TargetError("the target is empty; name a chunk id, a path or a folder")
    if (path := _place(work, target)) is not None:
        if chunks := list(queries.chunks_under(db, path)):
            return Selection(target, chunks, folder=None if chunks[0].path == path else path)
        raise _nothing(work, target)
    if chunks := queries.chunks_by_id(db, [target]):
        return Selection(target, chunks, is_id=True)
    written, separator, symbol = target.partition("::")
    match = re.fullmatch(_LINES, target)
    if path := _place(work, written if separator or not match else match[1]):
        if not partitions.files_under(db, path):
            raise _nothing(work, path)
        if separator or not match:
            return Selection(target, _by_symbol(db, path, symbol))
        return _by_lines(db, target, path, int(match[2]), int(match[3]) if match[3] else None)
    if chunks := _by_name(work, target):
        return Selection(target, chunks)
    chunks = _by_prefix(db, target)
    if len(chunks) > 1:
        raise TargetError(
            f"more than one chunk id starts with {target}; give more of it", "ambiguous"
        )
    if not chunks:
        raise _nothing(work, match[1] if match else written)
    return Selection(target, chunks, is_id=True)


def to_mark(work: Workspace, target: str) -> Selection:
    """As `select`, but line numbers must still mean what this session was shown."""
    match = re.fullmatch(_LINES, target)
    if match and _place(work, target) is None and (path := _place(work, match[1])):
        from auwai.viewing import shown

        shown.require_same_lines(work, path, (int(match[2]), int(match[3] or match[2])))
    return select(work, target)


def one_chunk(work: Workspace, target: str) -> tuple[Chunk, int]:
    """The chunk and the line that a finding or a label goes on: the first that is named."""
    selection = to_mark(work, target)
    if selection.folder is not None:
        raise TargetError(f"{target} is a folder; name a file, a line or a symbol in it")
    chunk = selection.chunks[0]
    if selection.span:
        chunk = queries.chunk_at(work.db, chunk.path, selection.line) or chunk
    return chunk, max(selection.line or 0, chunk.start_line)


def _spellings(work: Workspace, written: str) -> list[str]:
    """A path counts from the folder that the user is in, else from the root."""
    found = []
    written = written.replace("\\", "/")
    for path in (str(work.base / written), written) if written and "\0" not in written else ():
        with suppress(ValueError):
            found.append(_as_stored(work, inside(work.repo.root, path)))
    return list(dict.fromkeys(found))


def _as_stored(work: Workspace, path: str) -> str:
    """A disk may keep an accent as a character of its own, where a keyboard types one with it."""
    if path.isascii():
        return path
    from unicodedata import normalize

    def is_there(form: str) -> bool:
        return _is_known(work.db, form) or os.path.lexists(work.repo.root / form)

    stored = ""
    for name in path.split("/"):
        forms = [stored + each for each in (name, normalize("NFC", name), normalize("NFD", name))]
        stored = next(filter(is_there, forms), forms[0]) + "/"
    return stored.removesuffix("/")


def _is_known(db: Database, path: str) -> bool:
    condition, bounds = under("path", path)
    return not path or bool(db.row(f"SELECT 1 FROM files WHERE {condition} LIMIT 1", *bounds))


def _place(work: Workspace, written: str) -> str | None:
    spellings = _spellings(work, written)
    # A file beside the user that is not indexed must not stand for its namesake at the root.
    if spellings and (work.repo.root / spellings[0]).exists():
        del spellings[1:]
    return next((path for path in spellings if _is_known(work.db, path)), None)


def _by_prefix(db: Database, prefix: str) -> list[Chunk]:
    query = "SELECT id FROM chunks WHERE id >= ? AND id < ? LIMIT 2"
    return queries.chunks_by_id(db, db.column(query, prefix, prefix + _LAST))


def definitions(name: str, among: Iterable[Chunk | Version]) -> list[Named]:
    """Those that have this name, with or without a qualifier before it."""
    found, dotted = set(), _dotted(name)
    for each in among:
        qualifier, is_there, _ = _dotted(each.symbol).partition(dotted)
        if is_there and name:
            found.add(Named(each.path, (qualifier + dotted)[1:-1]))
    return sorted(found)


def only_one(name: str, found: Sequence[Named]) -> Named | None:
    if len(found) > 1:
        names = " or ".join(f"{each.path}::{each.symbol}" for each in found[:5])
        raise TargetError(f"{name} could be {names}; say which", "ambiguous")
    return found[0] if found else None


def _dotted(symbol: str) -> str:
    return f".{symbol}.".replace("::", ".")


def _members(chunks: Iterable[Chunk], named: Named) -> list[Chunk]:
    return [chunk for chunk in chunks if _dotted(chunk.symbol).startswith(_dotted(named.symbol))]


def _by_name(work: Workspace, name: str) -> list[Chunk]:
    """The only definition of that name in the repository. A file of that name goes first, and so
    does a finding with that number, which a report has as a heading."""
    from auwai.ledger.marks.finding_queries import with_number

    if os.path.lexists(os.path.join(work.base, name)) or with_number(work.db, name):
        return []
    named = only_one(name, definitions(name, queries.chunks_named(work.db, [name])))
    return _members(queries.chunks_in(work.db, [named.path]), named) if named else []


def _by_symbol(db: Database, path: str, symbol: str) -> list[Chunk]:
    """The definition with all that is inside it. A name will do without its qualifier."""
    chunks = queries.chunks_in(db, [path])
    found = definitions(symbol, chunks)
    exact = [each for each in found if _dotted(each.symbol) == _dotted(symbol)]
    if named := only_one(symbol, exact or found):
        return _members(chunks, named)
    from difflib import get_close_matches

    close = get_close_matches(symbol, {chunk.symbol for chunk in chunks} - {""}, 1)
    advice = f"did you mean {close[0]}?" if close else f"`auwai chunks {path}` lists them"
    raise TargetError(f"{path} has no symbol {symbol}; {advice}")


def _by_lines(db: Database, target: str, path: str, first: int, last: int | None) -> Selection:
    if first < 1 or (last is not None and last < first):
        raise TargetError(f"{target}: lines count from 1, and a range goes from low to high")
    if last is None:
        chunks = [chunk for chunk in [queries.chunk_at(db, path, first)] if chunk]
    else:
        chunks = queries.overlapping(db, path, first, last)
    if not chunks:
        raise TargetError(
            f"no chunk is at {target}: it is blank, past the end, or not indexed; "
            f"`auwai chunks {path}` lists the chunks"
        )
    return Selection(target, chunks, first, None if last is None else (first, last))


def _nothing(work: Workspace, written: str) -> TargetError:
    db, spellings = work.db, _spellings(work, written)
    if not db.row("SELECT 1 FROM files LIMIT 1"):
        return TargetError("nothing is indexed yet; run `auwai index`", "not_indexed")
    if not spellings:
        return TargetError(f"{written} is outside the repository")
    for path in spellings:
        if excluded := _excluded(db, path):
            return excluded
        for reason in db.column("SELECT skip_reason FROM files WHERE path = ?", path):
            return TargetError(f"{path} has no chunks ({reason or 'it is empty'})")
        if _is_known(db, path):
            return TargetError(f"{written} has no chunks; `auwai files {written}` says why")
    if is_own_index(db) and os.path.isfile(work.repo.root / spellings[0]):
        return TargetError(f"{written} is excluded, as git ignores it", "excluded")
    if gone := db.value("SELECT path FROM anchors WHERE id = ?", written):
        return TargetError(f"the chunk {written} of {gone} has changed, moved or gone", "changed")
    return TargetError(
        f"{written} is not an indexed file, folder, definition or chunk id; "
        "try `auwai search` or `auwai map`"
    )
