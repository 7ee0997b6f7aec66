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
    matcher: str | None = None  # if handlers stand in groups, each under a matcher
    header: Mapping[str, Any] = {}  # beside "hooks"
    earlier_matchers: tuple[str, ...] = ()  # which `install` wrote once, and now replaces


class Setup(NamedTuple):
    server: Server
    hooks: Hooks
    skills: str  # the folder
    approval: str  # what the user does next
