"""Making the `chunks` table equal `chunks.jsonl`: by patching it, or by loading it afresh."""

from pathlib import Path

from auwai.formats.chunks import NAME, BadIndex, Parser
from auwai.ledger.journal import Journal
from auwai.sync import blocks, imported_marks
from auwai.sync.change import Change, RepeatedId

_MEGABYTE = 1024 * 1024


def take(journal: Journal, root: Path, file: blocks.Reader, size: int, *, full: bool) -> Change:
    """Apply the file. What its lines claim waits for `imported_marks.take`."""
    db = journal.db
    imported_marks.prepare(db)
    # Past this much change a fresh load is quicker, and it holds nothing in memory.
    budget = min(24 * _MEGABYTE, max(_MEGABYTE, size // 3))
    patchable = not full and db.row("SELECT 1 FROM blocks LIMIT 1")
    try:
        if patchable and (difference := blocks.compare(db, file, budget)):
            from auwai.sync.patch import patch

            return patch(journal, Parser(root), difference)
        from auwai.sync.load import load

        file.seek(0)
        return load(journal, Parser(root), blocks.split(file, size))
    except RepeatedId as repeated:
        file.seek(0)
        raise _name_the_lines(Parser(root), file, repeated.args[0]) from None


def _name_the_lines(parser: Parser, file: blocks.Reader, id: str) -> BadIndex:
    numbers = (
        number
        for number, line in enumerate(file, 1)
        if any(row[0] == id for row in parser.parse(line, number)[0])
    )
    first, second = next(numbers, 0), next(numbers, 0)
    return BadIndex(f"{NAME}:{second}: the id {id} is on line {first} too; ids must differ")
