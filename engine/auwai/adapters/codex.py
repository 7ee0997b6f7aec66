"""Codex.

In code mode the model sends a script, which makes inner calls and prints what it likes of their
results. Only the transcript has what was printed, so the hook looks there: before the next script's
calls, and at the end of the turn.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import orjson

from auwai.adapters import json_lines
from auwai.adapters.adapter import (
    Adapter,
    Call,
    Command,
    Json,
    Output,
    Recipient,
    Script,
    Transcripts,
)
from auwai.adapters.payloads import as_object, call_from, field, local_path
from auwai.adapters.printed import Printed
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup

_INNER = "exec-"  # begins the id of an inner call
_SHELLS = ("exec_command", "shell", "shell_command")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
# The first leads to the transcripts; the others lead git to the user's settings, and so the author.
_VARIABLES = [*VARIABLES, "CODEX_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"]
_HEADER = r"\A(?:.+\n){1,8}?Output:\n"
_AS_JSON = r'^"|"(output|exit_code)":'
_ESCAPE_OR_QUOTE = r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+|"'
_DIRECT_BYTES = 10_000  # some models that call their tools directly get no more
_KEPT_TOKENS = 12_000  # of an output, if the transcript does not say
_BYTES_PER_TOKEN = 4
_RECENT_BYTES = 4 * 1024 * 1024  # of a transcript


def _of_payload(payload: Json) -> list[Call] | None:
    is_inner = field(payload, "tool_use_id").startswith(_INNER)
    match payload:
        case {"hook_event_name": "Stop" | "SubagentStop", "turn_id": str()}:
            return _scripts(payload, None)
        case {"hook_event_name": "PreToolUse", "turn_id": str()}:
            return _scripts(payload, _RECENT_BYTES)[-1:] if is_inner else []
        case _ if is_inner:
            return []
        case {"tool_name": "Bash", "tool_input": {"command": str(script)}, "tool_response": str()}:
            return [call_from(payload, Output([Command(script)], payload["tool_response"]))]
    return None


def _scripts(payload: Json, last_bytes: int | None) -> list[Call]:
    """Those of this turn that ran commands, and have ended."""
    file, now = Path(field(payload, "agent_transcript_path", "transcript_path")), call_from(payload)
    if not os.path.isfile(file):
        return []
    calls = _of_transcript(json_lines.objects(file, last_bytes), file)
    return [
        call._replace(session=call.session or now.session, cwd=call.cwd or now.cwd)
        for call in calls
        if call.inner and call.turn in ("", now.turn)
    ]


def _recipient(meta: Json) -> Recipient:
    call = field(meta, "callId") if meta else os.environ.get("CODEX_TOOL_CALL_ID", "")
    thread = field(meta, "threadId") if meta else os.environ.get("CODEX_THREAD_ID", "")
    if not call.startswith(_INNER):
        return Recipient(_DIRECT_BYTES)
    printed = cache(lambda: Printed(_recent_outputs(thread)))
    script = Script(field(meta, "itemId") or call, lambda text: printed().holds(text))
    return Recipient(ADAPTER.max_bytes, script)


def _recent_outputs(thread: str) -> Iterator[str]:
    if not re.fullmatch(r"[\w-]+", thread):
        return
    for file in _folders()[0].glob(f"*/*/*/rollout-*-{thread}*.jsonl"):
        for line in json_lines.objects(file, _RECENT_BYTES):
            if as_object(line.get("payload")).get("type") in _OUTPUTS:
                yield _kept(line)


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
    inner: dict[str, Command] = {}  # of the scripts that ran last
    has_printed, waits = False, set[str]()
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
                output = Output([asked.pop(id)], _printed(line))
                yield Call(session, id, cwd, [output], turn, time)
            case "response_item", {"type": "custom_tool_call", "name": "exec"} if has_printed:
                inner, has_printed = {}, False
            case "event_msg", {"item": {"type": "CommandExecution", "id": str(own)} as ran}:
                if own.startswith(_INNER):
                    inner[own] = _command(dict(ran))
            case "response_item", {"type": "function_call", "name": "wait"}:
                waits.add(id)  # for more from a script that is slow
            case "response_item", {"type": type} if type == _OUTPUTS[1] or id in waits:
                has_printed = True
                if inner:
                    output = Output(list(inner.values()), _unescaped(_printed(line)))
                    yield Call(session, id, cwd, [output], turn, time, list(inner))


def _command(given: Json) -> Command:
    words, folder = given.get("command"), field(given, "workdir", "cwd")
    if folder.startswith("file://"):
        folder = local_path(unquote(folder.removeprefix("file://")))
    script = shlex.join(map(str, words)) if isinstance(words, list) else ""
    return Command(script or field(given, "cmd", "command"), folder)


def _kept(line: Json) -> str:
    """What the model gets of an output: the transcript has it from before the last cut. Its parts
    use up the limit in turn, and the one that passes it loses its middle."""
    output = as_object(line.get("payload")).get("output")
    parts = output if isinstance(output, list) else [{"text": output}]
    limit = as_object(line.get("metadata")).get("fallback_token_limit_override")
    left, kept = limit if isinstance(limit, int) else _KEPT_TOKENS, []
    for text in (field(as_object(part), "text") for part in parts):
        encoded, half = text.encode(), max(left, 0) * _BYTES_PER_TOKEN // 2
        if len(encoded) > 2 * half:
            ends = encoded[:half], encoded[len(encoded) - half :]
            kept.append("…1 tokens truncated…".join(end.decode(errors="ignore") for end in ends))
            break
        kept.append(text)
        left -= -(-len(encoded) // _BYTES_PER_TOKEN)
    return "\n".join(kept)


def _printed(line: Json) -> str:
    text = _kept(line)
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


ADAPTER: Adapter = Adapter(
    "codex",
    max_bytes=40_000,
    calls=_of_payload,
    client="codex",
    variable="CODEX_THREAD_ID",
    recipient=_recipient,
    setup=Setup(
        Server(
            ".codex/config.toml",
            "mcp_servers",
            # Unless it is required, the first turns go ahead without its tools.
            {"env_vars": _VARIABLES, "required": True, "startup_timeout_sec": 60},
        ),
        Hooks(
            ".codex/hooks.json",
            ("PreToolUse", "PostToolUse", "Stop", "SubagentStop"),
            {"type": "command", "timeout": 30},
            matchers={"PreToolUse": "Bash|apply_patch|mcp__auwai__.*", "PostToolUse": "Bash"},
        ),
        ".agents/skills",
        "start Codex here, trust the project, and approve the hook under /hooks",
    ),
    transcripts=Transcripts(_folders, _cwd, _of_transcript),
)
