"""Where an agent keeps its settings, and what `auwai install` writes there."""

from collections.abc import Mapping
from typing import Any, NamedTuple

# Our server reads these. Agents that start it in a reduced environment are told to pass them on.
VARIABLES = ("AUWAI_SESSION", "AUWAI_AUTHOR", "AOUO_HOME")


class Server(NamedTuple):
    file: str
    key: str = "mcpServers"
    more: Mapping[str, Any] = {}  # beside the command and its arguments


class Hooks(NamedTuple):
    file: str
    events: tuple[str, ...]
    handler: Mapping[str, Any]  # beside the command
    # By event, if handlers stand in groups. The groups of other events have no matcher.
    matchers: Mapping[str, str] | None = None
    header: Mapping[str, Any] = {}  # beside "hooks"
    earlier_matchers: tuple[str, ...] = ()  # which `install` wrote once, and now replaces
    personal_file: str | None = None  # that gets them too, and stays out of git


class Setup(NamedTuple):
    server: Server
    hooks: Hooks
    skills: str  # the folder
    approval: str  # what the user does next
    # If a start in a subfolder finds only the settings in the home folder: what may name that.
    home_variable: str | None = None
