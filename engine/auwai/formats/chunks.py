"""Lines of `chunks.jsonl`."""

import posixpath
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import repeat
from operator import countOf, itemgetter, le
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from auwai.errors import InputError
from auwai.formats import fields as f
from auwai.formats.source import digest, split_lines
from auwai.repo import SCOPES

NAME = "chunks.jsonl"


class Row(NamedTuple):
    """A chunk, as the index has it."""

    id: str
    path: str
    start_line: int
    end_line: int
    symbol: str
    kind: str
    language: str
    tokens: int
    scope: str
    hash: str | None


class Columns(NamedTuple):
    """Many rows, field by field. A large load checks, sums and sends them quickest in this form."""

    ids: Sequence[str] = ()
    paths: Sequence[str] = ()
    start_lines: Sequence[int] = ()
    end_lines: Sequence[int] = ()
    symbols: Sequence[str] = ()
    kinds: Sequence[str] = ()
    languages: Sequence[str] = ()
    tokens: Sequence[int] = ()
    scopes: Sequence[str] = ()
    hashes: Sequence[str | None] = ()

    @staticmethod
    def of(rows: Iterable[Iterable[Any]]) -> "Columns":
        return Columns(*zip(*rows, strict=True))

    def rows(self) -> list[Row]:
        return list(map(tuple.__new__, repeat(Row), zip(*self, strict=True)))


class Marks(NamedTuple):
    """The `read_count` and `label` on a chunk's line."""

    id: str
    read_count: int
    label: str


COLUMNS = Row._fields
# orjson reuses the objects that it makes for keys, and a dict finds those by identity.
_VALUES = itemgetter(*orjson.loads(orjson.dumps(dict.fromkeys(COLUMNS))))


class BadIndex(InputError):
    """`chunks.jsonl` cannot be taken in."""


class Parser:
    """Parses runs of lines, and remembers the paths that it has checked."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._paths: dict[str, str] = {}

    def parse(self, content: bytes, first_line: int) -> tuple[Columns, list[Marks]]:
        with suppress(ValueError, KeyError, TypeError, OverflowError):
            return self._parse_usual(content)
        rows, marks = [], []
        for number, line in enumerate(content.split(b"\n"), first_line):
            if not f.is_blank(line):
                try:
                    fields = f.parse_object(line)
                    rows.append(self._row(fields))
                    marks += _marks([rows[-1].id], [fields])
                except ValueError as error:
                    raise BadIndex(f"{NAME}:{number}: {error}") from None
        return Columns.of(rows), marks

    def _parse_usual(self, content: bytes) -> tuple[Columns, list[Marks]]:
        """Lines spelt as we would spell them need only checking, which is quickest by column.

        Raises at anything else, for `parse` to convert it or to name the cause.
        """
        if len(content) > f.MAX_LINE_BYTES or (b"\\" in content and b"\\u0000" in content):
            raise ValueError
        lines = content.rstrip()
        with_commas = lines.replace(b"\n", b",\n")
        objects = orjson.loads(b"[%b]" % with_commas)
        columns: list[Any] = list(zip(*map(_VALUES, objects), strict=True))
        ids, paths, starts, ends, symbols, kinds, languages, tokens, scopes, hashes = columns
        for texts in (ids, symbols, kinds, languages, hashes):
            "".join(texts)  # raises unless all are strings
        numbers = starts + ends + tokens
        if not (
            len(objects) == len(with_commas) - len(lines) + 1  # one on each line
            and countOf(map(type, numbers), int) == len(numbers)
            and array("I", numbers)  # raises unless all are small counts
            and all(map(le, starts, ends))
            and all(ids)
            and all(hashes)
            and set(scopes).issubset(SCOPES)
            and all(type(path) is str and self._path(path) == path for path in set(paths))
        ):
            raise ValueError
        has_more = max(map(len, objects)) > len(COLUMNS)
        return Columns(*columns), _marks(ids, objects) if has_more else []

    def _path(self, written: str) -> str:
        if written not in self._paths:
            self._paths[written] = f.file_path(self._root, written)
        return self._paths[written]

    def _row(self, fields: f.Fields) -> Row:
        if not any(map(fields.get, f.PATH_KEYS)):
            _lift_metadata(fields)
        path = f.take_path(fields, self._path)
        if not path:
            raise ValueError('path is missing; add "path", counted from the root of the repository')
        id, hash = f.take_name(fields, "id", "chunk_id"), f.take_name(fields, "hash")
        start, end = f.take_count(fields, "start_line"), f.take_count(fields, "end_line")
        tokens = f.take_count(fields, "tokens")
        length = 1
        if fields.get("text") is not None or fields.get("content") is not None:
            lines = split_lines(f.take_text(fields, "text", "content").encode())
            length = max(len(lines), 1)
            hash = hash or digest(b"\n".join(lines))
            if tokens is None:
                from auwai.formats.tokens import estimate_tokens

                tokens = estimate_tokens(b"\n".join(lines))
        if not (id or hash):
            raise ValueError("one of id, hash and text is needed; for an empty file, omit the line")
        if (start, end) == (1, 0):  # an empty file
            start = 0
        if start is None:
            start = 1 if end else 0
        if end is None:
            end = min(start + length - 1, f.MAX_COUNT) if start else 0
        if end < start:
            raise ValueError(f"end_line {end} is before start_line {start}")
        id = id or derive_id(path, start, end, hash)
        symbol, kind, language = (f.take_name(fields, n) for n in ("symbol", "kind", "language"))
        scope = f.take_choice(fields, "scope", SCOPES)
        return Row(id, path, start, end, symbol, kind, language, tokens or 0, scope, hash or None)


def _lift_metadata(fields: f.Fields) -> None:
    """Vector stores keep the text at the top, and all that is known about it under `metadata`."""
    if isinstance(metadata := fields.get("metadata") or fields.get("meta"), dict):
        fields.update((key, value) for key, value in metadata.items() if fields.get(key) is None)
    if not any(map(fields.get, f.PATH_KEYS)):
        # A file's name may be bare, so the keys that hold whole paths come first.
        whole = (fields.get(key) for key in ("filepath", "relative_path", "source"))
        name = fields.get("filename") or fields.get("file_name")
        folder = fields.get("file_directory")
        if isinstance(name, str) and isinstance(folder, str):
            name = posixpath.join(folder, name)
        fields["path"] = next(filter(None, whole), name)
    fields.setdefault("content", fields.get("page_content"))


def _marks(ids: Sequence[str], objects: list[f.Fields]) -> list[Marks]:
    found = (
        Marks(id, f.take_count(fields, "read_count") or 0, f.take_text(fields, "label"))
        for id, fields in zip(ids, objects, strict=True)
        if "read_count" in fields or "label" in fields
    )
    return [marks for marks in found if marks.read_count or marks.label]


def derive_id(*parts: object) -> str:
    return digest(orjson.dumps(parts))[:16]


def own_id(path: str, symbol: str, hash: str | None, position: int) -> str:
    """The id that our indexer gives a chunk. `position` counts the twins before it."""
    return derive_id(path, symbol, hash, position)


def format_line(row: Iterable[object], read_count: int = 0, label: str | None = None) -> bytes:
    fields: f.Fields = dict(zip(COLUMNS, row, strict=True))
    if label:
        fields["label"] = label
    if read_count:
        fields["read_count"] = read_count
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)
