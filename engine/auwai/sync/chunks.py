"""Another producer's `chunks.jsonl` as a delta: the blocks that changed, or all of it."""

import marshal
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from xxhash import xxh3_128

from auwai.formats.chunks import NAME, BadIndex, Columns, Marks, Parser
from auwai.ledger import index_update
from auwai.ledger.index.delta import Delta, RepeatedId, Step
from auwai.ledger.journal import Journal
from auwai.sync import blocks, imported_marks

_MEGABYTE = 1024 * 1024


def take(journal: Journal, root: Path, file: blocks.Reader, size: int) -> str:
    """Apply the file, and return its digest. Its marks wait for `imported_marks.take`."""
    db, parser, whole = journal.db, Parser(root), xxh3_128()
    fingerprints = []
    noted: list[bytes] = []  # the marks, packed: they must wait while a load has the connection

    def parsed(source: Iterable[blocks.Block]) -> Iterator[Step]:
        for block in source:
            chunks, marks = parser.parse(block.content, block.first_line)
            noted.append(marshal.dumps(list(map(tuple, marks))))
            fingerprints.append(blocks.fingerprint(block, len(chunks.ids)))
            whole.update(block.content)
            yield Step(chunks)

    imported_marks.prepare(db)
    # Past this much change a fresh load is quicker, and it holds nothing in memory.
    budget = min(24 * _MEGABYTE, max(_MEGABYTE, size // 3))
    difference = db.row("SELECT 1 FROM blocks LIMIT 1") and blocks.compare(db, file, budget)
    if difference:
        # One step, since a chunk may have moved from one block to another.
        rows = [row for step in parsed(difference.new) for row in step.chunks.rows()]
        delta = Delta([Step(Columns.of(rows), blocks.forget(db, difference.lost))])
    else:
        file.seek(0)
        blocks.forget_all(db)
        delta = Delta(parsed(blocks.split(file, size)), replaces_all=True)
    try:
        blocks.remember(db, fingerprints, index_update.apply(journal, delta))
    except RepeatedId as repeated:
        file.seek(0)
        raise _name_the_lines(parser, file, repeated.args[0]) from None
    imported_marks.note(db, map(Marks._make, chain.from_iterable(map(marshal.loads, noted))))
    return str(difference.digest if difference else whole.hexdigest())


def _name_the_lines(parser: Parser, file: blocks.Reader, id: str) -> BadIndex:
    numbers = (
        number for number, line in enumerate(file, 1) if id in parser.parse(line, number)[0].ids
    )
    first, second = next(numbers, 0), next(numbers, 0)
    return BadIndex(f"{NAME}:{second}: the id {id} is on line {first} too; ids must differ")
