"""The tree of folders and files, with coverage summed at every level."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from operator import add, sub
from typing import NamedTuple

from auwai.formats.chunks import Columns
from auwai.formats.fields import MAX_COUNT
from auwai.ledger.db.database import Database, among, pages, under, unpacked
from auwai.ledger.index.queries import Chunk

ROOT = "/"
SUMS = (
    *("chunks", "tokens", "read_chunks", "read_tokens"),
    *("changed_chunks", "changed_tokens", "imported_reads", "lines", "read_lines"),
    *("human_tokens", "agent_tokens"),
)
_FILES_AT_ONCE = 1000
_ZEROS = (0,) * len(SUMS)
# Counts may each be 2^53; capping them keeps every sum within SQLite's integers.
_CAP = MAX_COUNT >> 21
TOKENS = f"min(c.tokens, {_CAP})"
LINES = f"min(c.end_line - c.start_line + (c.start_line > 0), {_CAP})"

Sums = tuple[int, ...]


class _Node(NamedTuple):
    """A row of `partitions`, but for its tokens."""

    id: str
    parent: str | None
    path: str
    kind: str
    language: str | None


class Size(NamedTuple):
    chunks: int
    tokens: int


NOTHING = Size(0, 0)


class Change(NamedTuple):
    """What to add to the totals. It is JSON, which a load makes while SQLite is busy."""

    sums: str  # rows of `totals`, of folders too
    nodes: str  # each `_Node` that this touches
    shrunk: str  # the ids of those that gain no chunk, and so may be empty


class Sizes:
    """The sums of unread chunks, gathered as they pass. Reading them back costs a page for each,
    if the producer scatters a file's lines."""

    def __init__(self) -> None:
        self.chunks = 0
        self._files: dict[tuple[str, str, str], list[int]] = defaultdict(lambda: [0, 0, 0])

    def add(self, chunks: Columns) -> None:
        self.chunks += len(chunks.ids)
        last_path = last_scope = last_language = None
        for path, scope, language, start, end, tokens in zip(
            *(chunks.paths, chunks.scopes, chunks.languages),
            *(chunks.start_lines, chunks.end_lines, chunks.tokens),
            strict=True,
        ):
            if path != last_path or scope != last_scope or language != last_language:
                sums = self._files[path, scope, language]
                last_path, last_scope, last_language = path, scope, language
            lines = end - start + 1 if start else end
            sums[0] += 1
            sums[1] += tokens if tokens < _CAP else _CAP
            sums[2] += lines if lines < _CAP else _CAP

    def as_change(self) -> Change:
        sums: dict[tuple[str, str], Sums] = {}
        languages: dict[str, str] = {}
        for (path, scope, language), (chunks, tokens, lines) in sorted(self._files.items()):
            own = (chunks, tokens, 0, 0, 0, 0, 0, lines, 0, 0, 0)
            sums[path, scope] = tuple(map(add, own, sums.get((path, scope), _ZEROS)))
            languages[path] = max(language, languages.get(path, ""))
        return _change(sums, languages)


def tokens_of(chunk: Chunk) -> int:
    """As they go into the sums."""
    return min(chunk.tokens, _CAP)


def files_under(db: Database, path: str) -> dict[str, Size]:
    place, bounds = under("partition", path)
    query = f"""SELECT partition, sum(chunks), sum(tokens) FROM totals
                WHERE {place} AND partition NOT LIKE '%/' GROUP BY partition"""
    return {file: Size(*sums) for file, *sums in db.rows(query, *bounds)}


def parent_of(id: str) -> str | None:
    return None if id == ROOT else id.removesuffix("/").rpartition("/")[0] + "/"


def ancestors(id: str) -> Iterator[str]:
    while parent := parent_of(id):
        yield (id := parent)


def update(db: Database, paths: Collection[str]) -> None:
    """Sum these files again, and pass the differences up the tree."""
    for files in pages(sorted(paths), _FILES_AT_ONCE):
        _update(db, among(files))


def _update(db: Database, files: str) -> None:
    changes: dict[tuple[str, str], Sums] = {}
    languages: dict[str, str] = {}
    query = f"""SELECT c.path, c.scope, max(c.language), count(*), sum({TOKENS}),
                       sum(v.read), sum(v.read * {TOKENS}), sum(v.stale), sum(v.stale * {TOKENS}),
                       sum(min(v.imported, {_CAP})), sum({LINES}), sum(v.read * {LINES}),
                       sum((v.read_by IS 'person') * {TOKENS}),
                       sum((v.read_by IS 'agent') * {TOKENS})
                FROM chunks c JOIN coverage v ON v.chunk = c.key
                WHERE c.path IN (SELECT value FROM json_each(?)) GROUP BY c.path, c.scope"""
    for path, scope, language, *sums in db.execute(query, (files,)):
        changes[path, scope] = tuple(sums)
        languages[path] = max(language, languages.get(path, ""))
    stored = "SELECT * FROM totals WHERE partition IN (SELECT value FROM json_each(?))"
    for path, scope, *sums in db.rows(stored, files):
        changes[path, scope] = tuple(map(sub, changes.get((path, scope), _ZEROS), sums))
    changes = {key: sums for key, sums in changes.items() if any(sums)}
    apply(db, _change(changes, languages))


def apply(db: Database, change: Change) -> None:
    db.execute(
        f"""INSERT INTO totals SELECT {unpacked(2 + len(SUMS))} FROM jsonb_each(jsonb(?)) WHERE 1
            ON CONFLICT DO UPDATE SET {", ".join(f"{s} = {s} + excluded.{s}" for s in SUMS)}""",
        (change.sums,),
    )
    db.execute(
        """DELETE FROM totals WHERE partition IN (SELECT value FROM json_each(?)) AND chunks = 0;
           DELETE FROM partitions WHERE id IN (SELECT value FROM json_each(?))
               AND NOT EXISTS (SELECT 1 FROM totals WHERE partition = id)""",
        (change.shrunk, change.shrunk),
    )
    insert = f"""INSERT INTO partitions SELECT {unpacked(len(_Node._fields))}, sum(tokens)
                 FROM jsonb_each(jsonb(?)) n CROSS JOIN totals ON partition = value ->> 0
                 GROUP BY n.rowid
                 ON CONFLICT DO UPDATE SET (language, tokens) = (excluded.language, excluded.tokens)
                 WHERE (language, tokens) IS NOT (excluded.language, excluded.tokens)"""
    db.execute(insert, (change.nodes,))


def _change(of_files: dict[tuple[str, str], Sums], languages: dict[str, str]) -> Change:
    sums, nodes = of_files | passed_up(of_files), []
    for id in sorted({id for id, _ in sums} | languages.keys()):
        kind = "folder" if id.endswith("/") else "file"
        language = languages.get(id) or None
        nodes.append(_Node(id, parent_of(id), id.removesuffix("/"), kind, language))
    return Change(
        among(key + each for key, each in sums.items()),
        among(map(tuple, nodes)),
        among(id for (id, _), (chunks, *_) in sums.items() if chunks <= 0),
    )


def passed_up(changes: dict[tuple[str, str], Sums]) -> dict[tuple[str, str], Sums]:
    """The sums of the folders, from those of their files; each by path and scope."""
    direct: dict[tuple[str, str], Sums] = defaultdict(lambda: _ZEROS)
    for (path, scope), sums in changes.items():
        key = (parent_of(path) or ROOT, scope)
        direct[key] = tuple(map(add, direct[key], sums))
    folders = direct.copy()
    for (folder, scope), sums in direct.items():
        for ancestor in ancestors(folder):
            folders[ancestor, scope] = tuple(map(add, folders[ancestor, scope], sums))
    return folders
