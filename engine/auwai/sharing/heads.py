"""The head of a published log: how far its marks go, and which findings must come with them.

It is a line of JSON, and then perhaps a signature of that line. As each log is a hash chain, that
one signature covers all that is in them.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.formats import disk
from auwai.git import signing
from auwai.git.signing import Key, Signed
from auwai.ledger.log import codec
from auwai.ledger.log.events import STREAMS
from auwai.sharing import lines
from auwai.sharing.folder import Folder, Log, Position

NAME = "head"  # of its file in a commit
MAX_BYTES = 64 * 1024


class End(NamedTuple):
    """How far one log must go."""

    stream: str
    id: str
    size: int
    hash: str  # of its last line

    def log(self, place: Folder) -> Log:
        return place.log(self.stream, self.id)

    def is_in(self, place: Folder) -> bool:
        """Whether the folder has all of that."""
        with suppress(OSError), disk.open_regular(self.log(place).path) as file:
            reached = Position(size=self.size, hash=self.hash)
            return lines.continues(file, reached)
        return not self.size


class _Ends(NamedTuple):
    logs: list[End]


class Head(NamedTuple):
    ends: list[End]
    signed: Signed | None


def written(ends: list[End], key: Key | None) -> bytes:
    line = orjson.dumps(codec.encode(_Ends(ends)), option=orjson.OPT_APPEND_NEWLINE)
    return line + signing.sign(key, line) if key else line


def parse(content: bytes) -> Head:
    """Raises ValueError. The signature is not looked at."""
    line, end, signature = content.partition(b"\n")
    try:
        ends = codec.decode(_Ends, orjson.loads(line)).logs
    except ValueError:
        raise ValueError("its head is malformed") from None
    if not all(each.stream in STREAMS and each.id.isalnum() for each in ends):
        raise ValueError("its head names something other than logs")
    return Head(ends, Signed(line + end, signature) if signature else None)


def path_of(marks: Log) -> Path:
    return Path(marks.path).with_suffix(".head")


def load(marks: Log) -> Head | None:
    with suppress(OSError, ValueError), disk.open_regular(path_of(marks)) as file:
        return parse(file.read(MAX_BYTES))
    return None
