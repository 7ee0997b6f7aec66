"""Chunks that changed only in layout since they were read, or since a finding was made on them.

No commit has the file as it was then. So it is made again, by putting each old text in the place
of its successor.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.git.change import Entry
from auwai.indexer import layout
from auwai.indexer.languages import language_of
from auwai.ledger.db.database import among
from auwai.ledger.index.queries import Chunk
from auwai.lineage.differences import Difference, is_layout
from auwai.lineage.file import File
from auwai.lineage.passage import Passage
from auwai.lineage.since_marked import Earlier, Lineage


def in_file(lineage: Lineage, path: str) -> list[Difference]:
    """One `layout` for each earlier text that still has a read or a finding to bring along."""
    work, sources, earlier = lineage.work, lineage.sources, lineage.earlier_in(path)
    with_finding = set(
        work.db.column(
            """SELECT a.hash FROM json_each(?) CROSS JOIN anchors a ON a.hash = value WHERE EXISTS (
                   SELECT 1 FROM findings WHERE anchor = a.key AND status = 'open' AND stale
                   UNION ALL SELECT 1 FROM finding_places p JOIN findings f ON f.id = finding
                   WHERE p.anchor = a.key AND status = 'open')""",
            among({old.version.hash for old in earlier}),
        )
    )
    versions: dict[Chunk, dict[str, Earlier]] = defaultdict(dict)
    for old in earlier:
        hash = old.version.hash
        if (old.reads or hash in with_finding) and (chunk := lineage.successor(old)):
            before, now = lineage.text_of(old) or b"", sources.text(chunk) or b""
            is_same = now and layout.words([before]) == layout.words([now])
            # The same text is a twin, which nobody saw in its place.
            if is_same and chunk.path == path and hash != chunk.hash:
                versions[chunk].setdefault(hash, old)
    lines = source.read_lines(work.repo.root, path) if versions else None
    # Mostly there is one round: a chunk has several only after runs that nobody accepted.
    rounds = zip_longest(*(each.values() for each in versions.values()))
    found = {}
    chosen: dict[Chunk, Earlier] = {}
    for round in rounds if lines else ():
        chosen |= {chunk: old for chunk, old in zip(versions, round, strict=True) if old}
        for chunk, difference in _compared(lineage, path, lines or [], chosen):
            if (hash := chosen[chunk].version.hash) in with_finding or not chunk.read:
                found[chunk, hash] = difference
    return list(found.values())


def _compared(
    lineage: Lineage, path: str, lines: list[bytes], earlier: Mapping[Chunk, Earlier]
) -> Iterator[tuple[Chunk, Difference]]:
    before: list[bytes] = []
    rows, taken = {}, 0
    for chunk in sorted(earlier, key=lambda chunk: chunk.start_line):
        was = earlier[chunk]
        before += lines[taken : chunk.start_line - 1]
        start, taken = len(before) + 1, chunk.end_line
        before += (lineage.text_of(was) or b"").split(b"\n")
        place = was.version.path, start, len(before), was.version.symbol
        rows[chunk] = Row(was.id, *place, "", "", 0, "", was.version.hash)
    old_file, new_file = (
        File(path, Entry("", source.digest(content)), content)
        for content in (b"\n".join([*each, b""]) for each in (before + lines[taken:], lines))
    )
    for chunk, row in rows.items():
        old, new = Passage.in_file(old_file, [row]), Passage.in_file(new_file, [chunk])
        is_as_indexed = source.digest(new.text.joined()) == chunk.hash
        # Python's grammar passes over an indent that has no block, as the old text may have here.
        indented = {side.text.lines[0][:1].isspace() for side in (old, new)}
        is_clear = len(indented) == 1 or language_of(path) != "python"
        if is_as_indexed and is_clear and is_layout(old, new, lineage.work.cache):
            yield chunk, Difference("layout", path, old, new)
