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


class Adapter(NamedTuple):
    name: str
    max_bytes: int  # the largest tool result that the agent shows its model whole, by default
    call: Callable[[Json], Call | None]  # of a hook's payload; None for another agent's
    setup: Setup | None = None
    transcripts: Transcripts | None = None
