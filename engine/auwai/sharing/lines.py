"""The lines of a log. They are those of `auwai events --json`, in a chain of their own."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import orjson

from auwai.formats import fields, finding_lines
from auwai.ledger.db.database import as_json
from auwai.ledger.log import events
from auwai.ledger.log.event_types import FindingLine, type_of
from auwai.ledger.log.events import Event, Row
from auwai.sharing.folder import Position

MAX_LOG_BYTES = 256 * 1024 * 1024
FULL_LOG_BYTES = 64 * 1024 * 1024  # then a new log starts, well under the limit for taking one in
_TEXT = (str, type(None))


class Entry(NamedTuple):
    row: Row
    event: Event


def format_line(row: Row) -> bytes:
    line = row._asdict() | {"data": orjson.Fragment(row.data)}
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


def parse_line(line: bytes) -> Entry:
    """Raises ValueError unless it has the shape of an event."""
    match orjson.loads(line.removeprefix(fields.BOM)):
        case {
            "seq": int(seq),
            "time": str(time),
            "kind": str(kind),
            "action": str(action),
            "data": dict(data),
            "hash": str(hash),
            **rest,
        }:
            session, origin = rest.get("session"), rest.get("origin")
            if isinstance(session, _TEXT) and isinstance(origin, _TEXT):
                row = Row(seq, time, kind, action, session, as_json(data), origin, hash)
                return Entry(row, events.from_row(row, data))
    raise ValueError("not an event")


def check(root: Path, event: Event) -> None:
    """Raises ValueError at what its type's shape cannot catch in another ledger's event."""
    if not event.time or fields.take_time({"time": event.time}) != event.time:
        raise ValueError(f"event {event.seq} has a bad time")
    if not (
        isinstance(event.author, _TEXT)
        and isinstance(event.commit, _TEXT)
        and isinstance(event.agent, bool | None)
        and isinstance(event.data.get("turn"), int | str | None)
        and [] not in map(event.data.get, ("chunks", "files", "units"))
    ):
        raise ValueError(f"event {event.seq} has a bad field")
    if not (type := type_of(event)):
        return
    # The ledger names a folder so, and its totals would go wrong.
    if any(isinstance(path, str) and path.endswith("/") for path in _paths(event)):
        raise ValueError(f"event {event.seq} has a folder in place of a file")
    if type.body is FindingLine:
        line = type.decode(event).finding
        spelt = finding_lines.parse_line(root, orjson.dumps(line))
        if any(as_json(spelt.get(key)) != as_json(line.get(key)) for key in finding_lines.KEYS):
            raise ValueError(f"event {event.seq} has a bad finding")


def _paths(event: Event) -> Iterator[object]:
    """Those of its anchors and renames. Its shape is not checked yet."""
    for entries in (event.data.get("chunks"), event.data.get("files"), [event.data.get("anchor")]):
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict):
                yield entry.get("path")
            elif isinstance(entry, list):
                yield from entry


def chained(reached: Position, drafts: Iterable[Row]) -> tuple[bytes, Position]:
    """The lines that follow `reached`, and where they end."""
    seq, hash, formatted = reached.seq, reached.hash, []
    for draft in drafts:
        row = events.chained((seq, hash), draft)
        seq, hash = row.seq, row.hash
        formatted.append(format_line(row))
    content = b"".join(formatted)
    return content, Position(None, reached.size + len(content), seq, hash)


def end_of(content: bytes) -> Position:
    """Of these whole lines."""
    if not content:
        return Position()
    last = parse_line(content[content.rfind(b"\n", 0, -1) + 1 :]).row
    return Position(None, len(content), last.seq, last.hash)


def with_identities(content: bytes) -> Iterator[tuple[str, bytes]]:
    """Each line, after the identity that it claims. Far quicker than parsing them."""
    for line in content.split(b"\n")[:-1]:
        origin = line[line.rfind(b',"origin":"') + len(b',"origin":"') :].partition(b'"')[0]
        yield origin.decode(errors="replace"), line


class Reader:
    """The entries of a log after `position`, which moves with them. A line that is still being
    written ends it. Raises ValueError, with the cause, at one that is not what the log may hold."""

    def __init__(self, root: Path, file: BinaryIO, position: Position, stream: str | None) -> None:
        self._root, self._file, self._stream = root, file, stream
        self.position = position

    def __iter__(self) -> Iterator[Entry]:
        while line := self._file.readline(fields.MAX_LINE_BYTES):
            _, size, seq, hash, _ = self.position
            if len(line) == fields.MAX_LINE_BYTES:
                raise ValueError(f"line {seq + 1} is over 16 MiB")
            if not line.endswith(b"\n"):
                return
            try:
                entry = parse_line(line)
            except (ValueError, TypeError):
                raise ValueError(f"line {seq + 1} is not an event") from None
            for fault in events.broken_links([entry.row], (seq, hash)):
                raise ValueError(fault)
            if self._stream:
                self._check(entry.event)
            self.position = Position(None, size + len(line), entry.row.seq, entry.row.hash)
            yield entry

    def _check(self, event: Event) -> None:
        if (type := type_of(event)) is None:
            raise ValueError(f"event {event.seq} is from a later release; upgrade auwai")
        if type.stream != self._stream:
            raise ValueError(f"event {event.seq} does not belong in a log of {self._stream}")
        check(self._root, event)


def continues(file: BinaryIO, position: Position) -> bool:
    """Whether the file has, just before `position`, the line that it had. Leaves it there."""
    ending = b'"hash":"%s"}\n' % position.hash.encode() if position.size else b""
    file.seek(position.size - len(ending))
    return file.read(len(ending)) == ending
