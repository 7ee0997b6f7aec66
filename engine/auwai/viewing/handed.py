"""What a reader is handed: a chunk, or a unit of a change."""

from dataclasses import dataclass

from auwai.formats.source import is_utf8
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks.finding_queries import Finding

NOT_UTF8 = "not UTF-8, so partly garbled"


@dataclass(frozen=True)
class Handed:
    id: str
    path: str
    start_line: int  # for a removal, in the old file; 0 for a whole file
    end_line: int
    symbol: str
    tokens: int
    label: str | None
    changed: bool  # since it was read, or reviewed
    text: str | None  # None if the source is not at hand
    is_diff: bool  # `text` is a diff
    findings: list[Finding]
    kind: str | None = None  # only for a unit
    note: str | None = None  # what its text does not say
    is_note: bool = False  # `text` is only that
    # Only for a part of a text that is too long for one result; the lines are then the part's:
    chars_before: int = 0
    chars_after: int = 0

    @staticmethod
    def of_chunk(
        chunk: Chunk, text: str | None, findings: list[Finding], note: str | None
    ) -> "Handed":
        place = chunk.id, chunk.path, chunk.start_line, chunk.end_line, chunk.symbol
        return Handed(
            *place, chunk.tokens, chunk.label, chunk.changed, text, False, findings, note=note
        )


def encoding_note(*texts: bytes | None) -> str | None:
    """It stands beside the text, since a result may have no room for a warning about each file."""
    return None if all(is_utf8(text) for text in texts if text) else NOT_UTF8


def joined_notes(*notes: str | None) -> str | None:
    return "; ".join(filter(None, notes)) or None
