"""What an adapter declares about its agent, and the tool calls that it reports."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

Json = dict[str, Any]

# Our server reads these. Agents that start it in a reduced environment are told to pass them on.
VARIABLES = ("AUWAI_SESSION", "AUWAI_AUTHOR", "AOUO_HOME")


class FileText(NamedTuple):
    """What a tool for reading files showed."""

    name: str
    first_line: int
    text: str


class Command(NamedTuple):
    script: str
    folder: str = ""  # where it ran, if not in the call's own
    powershell: bool = os.name == "nt"


class Output(NamedTuple):
    """What reached the model of all that some commands printed."""

    commands: Sequence[Command]
    text: str


Shown = FileText | Output


class Call(NamedTuple):
    session: str
    id: str  # "" if the agent gives none
    cwd: str
    shown: Sequence[Shown]
    turn: str = ""
    time: str = ""  # as the agent wrote it
    inner: Sequence[str] = ()  # the ids of the calls that a script made


class Transcripts(NamedTuple):
    folders: Callable[[], list[Path]]
    cwd: Callable[[Json], str]  # where the session began, if this line is the agent's and says
    calls: Callable[[Iterable[Json], Path], Iterator[Call]]


class Server(NamedTuple):
    file: str
    key: str = "mcpServers"
    more: Mapping[str, Any] = {}  # beside the command and its arguments


class Hooks(NamedTuple):
    file: str
    events: tuple[str, ...]
    handler: Mapping[str, Any]  # beside the command
    matcher: str | None = None  # if handlers stand in groups, each under a matcher
    header: Mapping[str, Any] = {}  # beside "hooks"
    earlier_matchers: tuple[str, ...] = ()  # which `install` wrote once, and now replaces


class Setup(NamedTuple):
    server: Server
    hooks: Hooks
    skills: str  # the folder
    approval: str  # what the user does next


class Adapter(NamedTuple):
    name: str
    max_bytes: int  # the largest tool result that the agent shows its model whole, by default
    call: Callable[[Json], Call | None]  # of a hook's payload; None for another agent's
    setup: Setup | None = None
    transcripts: Transcripts | None = None


def field(fields: Json, *keys: str) -> str:
    """The first of these that holds text; else ""."""
    return next((value for key in keys if isinstance(value := fields.get(key), str) and value), "")


def text_of(content: object) -> str:
    """A tool's result, given as text or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(field(block, "text") for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""


def as_object(value: object) -> Json:
    """An object, given as such or as JSON text; else an empty one."""

    try:
        value = orjson.loads(value) if isinstance(value, str) else value
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def first_lines(text: str, length: int) -> str:
    """The whole lines within `length`. Agents written in JavaScript count UTF-16 units."""
    return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore").rpartition("\n")[0]


def numbered(name: str, text: str, row: str) -> list[Shown]:
    """The rows that `text` begins with, while their numbers run on. `row` is a pattern for a
    line's number and text."""
    first, lines = 0, list[str]()
    for match in map(re.compile(row).fullmatch, text.split("\n")):
        if not match or (lines and int(match[1]) != first + len(lines)):
            break
        first = first if lines else int(match[1])
        lines.append(match[2] or "")
    return [FileText(name, first, "\n".join(lines))] if first else []


def local_path(url_path: str) -> str:
    """In a URL, a Windows path has a slash before its drive."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", url_path)
