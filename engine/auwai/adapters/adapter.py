"""What an adapter declares about its agent, and the tool calls that it reports."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from auwai.adapters.setup import Setup

Json = dict[str, Any]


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
    is_stripped: bool = False  # of the indentation of its first line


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


class Script(NamedTuple):
    """A program that the model wrote, and that makes its calls. The model gets only what that
    prints, and only once it has ended."""

    id: str
    has_shown: Callable[[str], bool]  # whether this text has reached the model by now


class Recipient(NamedTuple):
    """The agent that has run a command of ours, or called a tool."""

    max_bytes: int  # the largest result that it shows its model whole
    script: Script | None = None


class Adapter(NamedTuple):
    name: str
    max_bytes: int  # the largest tool result that the agent shows its model whole, by default
    # What a hook's payload tells of; None for another agent's.
    calls: Callable[[Json], Sequence[Call] | None]
    client: str = ""  # begins the name that it gives an MCP server
    variable: str = ""  # that it sets in its shell
    # If `max_bytes` does not say it all. It is given a request's `_meta`, or in a shell nothing.
    recipient: Callable[[Json], Recipient] | None = None
    setup: Setup | None = None
    transcripts: Transcripts | None = None
