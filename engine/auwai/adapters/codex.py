"""Codex.

In code mode the model sends a script, which makes inner calls and prints what it likes of their
results. The hook is told of the inner calls alone; only the transcript has what was printed.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

import orjson

from auwai.adapters.adapter import Adapter, Call, Command, Json, Output, Transcripts
from auwai.adapters.payloads import as_object, call_from, field, local_path, text_of
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup

_INNER = "exec-"  # begins the id of an inner call
_SHELLS = ("exec_command", "shell", "shell_command")
# The last two lead git to the user's settings, which name the author.
_VARIABLES = [*VARIABLES, "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"]
_HEADER = r"\A(?:.+\n){1,8}?Output:\n"
_AS_JSON = r'^"|"(output|exit_code)":'
_ESCAPE_OR_QUOTE = r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+|"'


def _of_payload(payload: Json) -> Call | None:
    match payload:
        case {"tool_use_id": str(id)} if id.startswith(_INNER):
            return call_from(payload)
        case {"tool_name": "Bash", "tool_input": {"command": str(script)}, "tool_response": str()}:
            return call_from(payload, Output([Command(script)], payload["tool_response"]))
    return None


def _folders() -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()
    return [home / "sessions", home / "archived_sessions"]


def _cwd(line: Json) -> str:
    is_opening = line.get("type") == "session_meta"
    return field(as_object(line.get("payload")), "cwd") if is_opening else ""


def _of_transcript(lines: Iterable[Json], file: Path) -> Iterator[Call]:
    session = cwd = turn = ""
    start = 0  # a subagent's lines before this are copies of its parent's
    asked: dict[str, Command] = {}
    inner: dict[str, Command] = {}  # of the script that is running
    for line in lines:
        item, ordinal = as_object(line.get("payload")), line.get("ordinal")
        if isinstance(ordinal, int) and ordinal < start:
            continue
        id, time = field(item, "call_id"), field(line, "timestamp")
        match line.get("type"), item:
            case "session_meta", _ if not cwd:
                session, cwd = field(item, "id"), field(item, "cwd")
                first = item.get("subagent_history_start_ordinal")
                start = first if isinstance(first, int) else 0
            case "turn_context", _:
                turn, cwd = field(item, "turn_id"), field(item, "cwd") or cwd
            case "response_item", {"type": "function_call", "name": name} if name in _SHELLS:
                asked[id] = _command(as_object(item.get("arguments")))
            case "response_item", {"type": "function_call_output"} if id in asked:
                output = Output([asked.pop(id)], _printed(item))
                yield Call(session, id, cwd, [output], turn, time)
            case "response_item", {"type": "custom_tool_call", "name": "exec"}:
                inner = {}
            case "event_msg", {"item": {"type": "CommandExecution", "id": str(own)} as ran}:
                if own.startswith(_INNER):
                    inner[own] = _command(dict(ran))
            case "response_item", {"type": "custom_tool_call_output"} if inner:
                output = Output(list(inner.values()), _unescaped(_printed(item)))
                yield Call(session, id, cwd, [output], turn, time, list(inner))
                inner = {}


def _command(given: Json) -> Command:
    words, folder = given.get("command"), field(given, "workdir", "cwd")
    if folder.startswith("file://"):
        folder = local_path(unquote(folder.removeprefix("file://")))
    script = shlex.join(map(str, words)) if isinstance(words, list) else ""
    return Command(script or field(given, "cmd", "command"), folder)


def _printed(item: Json) -> str:
    text = text_of(item.get("output"))
    if text.startswith('{"output":'):  # as the older `shell` tool answers
        return field(as_object(text), "output")
    return re.sub(_HEADER, "", text)


def _unescaped(printed: str) -> str:
    """A script may print a result as JSON, which a cut may have left unparsable. So put each
    string on lines of its own, and undo its escapes."""

    def plain(match: re.Match[str]) -> str:
        try:
            return "\n" if match[0] == '"' else str(orjson.loads(f'"{match[0]}"'))
        except ValueError:  # half of a surrogate pair
            return match[0]

    lines = printed.split("\n")
    for number, line in enumerate(lines):
        if "\\n" in line and re.search(_AS_JSON, line):
            lines[number] = re.sub(_ESCAPE_OR_QUOTE, plain, line)
    return "\n".join(lines)


ADAPTER = Adapter(
    "codex",
    max_bytes=40_000,
    call=_of_payload,
    setup=Setup(
        Server(".codex/config.toml", "mcp_servers", {"env_vars": _VARIABLES}),
        Hooks(".codex/hooks.json", ("PostToolUse",), {"type": "command", "timeout": 30}, "Bash"),
        ".agents/skills",
        "start Codex here, trust the project, and approve the hook under /hooks",
    ),
    transcripts=Transcripts(_folders, _cwd, _of_transcript),
)
