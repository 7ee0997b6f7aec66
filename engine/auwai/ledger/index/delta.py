"""What a producer tells the ledger: the files and chunks that were added, changed and removed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from auwai.formats.chunks import Columns
from auwai.formats.files import Entry


class Step(NamedTuple):
    """Chunks that take the place of others. An id on both sides is one chunk, changed or not."""

    chunks: Columns
    replaces: Sequence[int] = ()  # chunks.key


class Delta(NamedTuple):
    steps: Iterable[Step] = ()  # may be a stream: a million rows do not fit in memory
    replaces_all: bool = False  # every chunk there is, whatever the steps name
    files: Sequence[Entry] = ()  # added or changed
    removed_files: Sequence[str] = ()


class RepeatedId(Exception):
    """Two chunks have this id."""
