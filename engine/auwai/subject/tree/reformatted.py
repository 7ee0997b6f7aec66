"""Chunks that changed only in layout since they were read, or since a finding was made on them.

No commit has the file as it was then. So it is made again, by putting each old text in the place
of the chunk that has the same words.
"""

from collections.abc import Mapping, Sequence

from auwai import freshness
from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.git.change import Entry
from auwai.indexer import layout
from auwai.indexer.languages import language_of
from auwai.ledger.db.database import among
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import anchors
from auwai.lineage import old_text
from auwai.lineage.differences import Difference, Side, is_layout
from auwai.lineage.files import File
from auwai.subject.change import marking
from auwai.subject.tree.reading import ReadResult
from auwai.viewing import targets
from auwai.workspace import Workspace

Earlier = tuple[Row, bytes]  # a chunk that is gone, and its text


def accept(work: Workspace, names: Sequence[str]) -> ReadResult:
    freshness.ensure(work, targets.paths(work, names))
    with work.db.snapshot():
        ids = {
            chunk.id: chunk.path for name in names for chunk in targets.to_mark(work, name).chunks
        }
        marked = set(queries.marked_files(work.db))
        paths = [p for p in dict.fromkeys(ids.values()) if not marked.isdisjoint(_names(work, p))]
        found = [each for path in paths for each in in_file(work, path)]
    return marking.accept_layout(work, [each for each in found if each.new.chunks[0].id in ids])


def _names(work: Workspace, path: str) -> list[str]:
    return work.db.column(anchors.EARLIER_PATHS, among([path]))


def in_file(work: Workspace, path: str) -> list[Difference]:
    """One `layout` for each earlier text that still has a read or a finding to bring along."""
    lines = source.read_lines(work.repo.root, path)
    chunks = list(queries.chunks(work.db, "c.path = ?", path))
    sources = work.sources()
    by_words = {_words(c.symbol, text): c for c in chunks if (text := sources.text(c)) is not None}
    if lines is None or len(by_words) == 0:
        return []
    versions: dict[Chunk, list[tuple[Earlier, bool]]] = {}
    for row, has_finding in _gone(work, path):
        text = old_text.find(work, row.hash)
        if text is not None and (chunk := by_words.get(_words(row.symbol, text))):
            versions.setdefault(chunk, []).append(((row, text), has_finding))
    found: list[Difference] = []
    # Mostly there is one round: a chunk has several only after runs that nobody accepted.
    for round in range(max(map(len, versions.values()), default=0)):
        chosen = {chunk: each[min(round, len(each) - 1)] for chunk, each in versions.items()}
        compared = _compared(path, lines, {chunk: each[0] for chunk, each in chosen.items()})
        found += (
            difference
            for chunk, difference in compared.items()
            if round < len(versions[chunk]) and (chosen[chunk][1] or not chunk.read)
        )
    return found


def _words(symbol: str, text: bytes) -> tuple[str, bytes]:
    return symbol.rpartition(".")[2], layout.words([text])


def _gone(work: Workspace, path: str) -> list[tuple[Row, bool]]:
    """The file's marked chunks that are no longer there, the latest first, and whether each has
    an open finding."""
    rows = work.db.rows(
        f"""SELECT id, path, symbol, hash, max(found) FROM (
                SELECT *, EXISTS (SELECT 1 FROM findings
                                  WHERE anchor = a.key AND status = 'open' AND stale
                                  UNION ALL SELECT 1 FROM finding_places p JOIN findings f
                                  ON f.id = finding
                                  WHERE p.anchor = a.key AND status = 'open') AS found
                FROM anchors a INDEXED BY anchors_path
                WHERE path IN ({anchors.EARLIER_PATHS}) AND chunk IS NULL) a
            WHERE found OR EXISTS (SELECT 1 FROM reads WHERE anchor = a.key AND NOT undone)
            GROUP BY id, hash ORDER BY max(key) DESC""",
        among([path]),
    )
    return [
        (Row(id, its_path, 0, 0, symbol, "", "", 0, "", hash), bool(found))
        for id, its_path, symbol, hash, found in rows
    ]


def _compared(
    path: str, lines: list[bytes], earlier: Mapping[Chunk, Earlier]
) -> dict[Chunk, Difference]:
    before: list[bytes] = []
    rows, taken = {}, 0
    for chunk in sorted(earlier, key=lambda chunk: chunk.start_line):
        row, text = earlier[chunk]
        before += lines[taken : chunk.start_line - 1]
        start, taken = len(before) + 1, chunk.end_line
        before += text.split(b"\n")
        rows[chunk] = row._replace(start_line=start, end_line=len(before))
    before += lines[taken:]
    old, new = (File(path, Entry("", ""), b"\n".join([*each, b""])) for each in (before, lines))
    found = {}
    for chunk, row in rows.items():
        now = Row._make(getattr(chunk, name) for name in Row._fields)
        sides = Side.of(old, [row]), Side.of(new, [now])
        is_same_text = sides[0].version.hash == chunk.hash  # a twin, which nobody saw in its place
        if sides[1].version.hash == chunk.hash and not is_same_text and _is_layout(*sides):
            found[chunk] = Difference("layout", path, *sides)
    return found


def _is_layout(old: Side, new: Side) -> bool:
    # Python's grammar passes over an indent that has no block, as the old text may have here.
    indented = {side.text.lines[0][:1].isspace() for side in (old, new)}
    return is_layout(old, new) and (len(indented) == 1 or language_of(new.version.path) != "python")
