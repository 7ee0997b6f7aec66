"""Claude Code."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from auwai.adapters.adapter import Adapter, Call, Command, FileText, Json, Output, Transcripts
from auwai.adapters.payloads import (
    as_object,
    call_from,
    field,
    first_lines,
    numbered,
    session_of,
    text_of,
)
from auwai.adapters.setup import Hooks, Server, Setup
from auwai.errors import InputError

_SHELLS = ("Bash", "PowerShell")
_EVENTS = ("PostToolUse", "PostToolUseFailure")
_PREVIEW = 2000  # characters, of an output that was saved to a file
_SAVED = r"(?s)<persisted-output>(?>.*?\nPreview [^\n]*\n)(.*?)\n(?:\.\.\.\n)?</persisted-output>"
_ROW = r" *(\d{1,9})[\t→](.*)"


def _of_payload(payload: Json) -> list[Call]:
    match payload:
        case {"tool_name": "Read", "tool_response": {"type": "text", "file": dict(file)}}:
            return [call_from(payload, _file_text(file))]
        case {"tool_name": tool, "tool_input": {"command": str(script)}} if tool in _SHELLS:
            printed = field(payload, "error") or _printed(payload.get("tool_response"))
            return [call_from(payload, _output(tool, script, printed))]
    return []


def _file_text(file: Json) -> FileText:
    match file:
        case {"filePath": str(name), "content": str(content), "startLine": int(first)}:
            return FileText(name, first, content)
    raise InputError("the Read response needs filePath and content as text, startLine as a number")


def _printed(response: object) -> str:
    """The part of a command's output that reached the model."""
    match response:
        case str(text):
            return text
        case {"isImage": True} | {"structuredContent": [_, *_]}:
            return ""  # the model got that instead of the text
        case {"stdout": str(text), "persistedOutputPath": str()}:
            return first_lines(text, _PREVIEW)
        case {"stdout": str(text)} | {"output": str(text)}:
            return text
    return ""


def _output(tool: str, script: str, text: str) -> Output:
    text = re.sub(r"\A(Error: )?Exit code \d+\n", "", text)
    return Output([Command(script, powershell=tool == "PowerShell")], _unwrapped(text))


def _unwrapped(text: str) -> str:
    """The preview, if the result says that it was saved to a file."""
    saved = re.match(_SAVED, text)
    return saved[1] if saved else text


def _folders() -> list[Path]:
    return [Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude", "projects").expanduser()]


def _cwd(line: Json) -> str:
    return field(line, "cwd") if line.get("type") in ("user", "assistant") else ""


def _of_transcript(lines: Iterable[Json], file: Path) -> Iterator[Call]:
    """From each result's `content`, which is what the model got. Its `toolUseResult` may hold
    more than that, and subagents' files often have none."""
    subagent = file.stem.removeprefix("agent-") if file.stem.startswith("agent-") else ""
    asked: dict[str, tuple[str, str, str]] = {}  # by id: the tool, its file or script, the folder
    turn = ""
    for line in lines:
        turn = field(line, "promptId") or turn
        content = as_object(line.get("message")).get("content")
        for block in content if isinstance(content, list) else ():
            match block:
                case {"type": "tool_use", "id": str(id), "name": tool, "input": dict(given)}:
                    if tool in ("Read", *_SHELLS):
                        asked[id] = tool, field(given, "file_path", "command"), field(line, "cwd")
                case {"type": "tool_result", "tool_use_id": str(id)} if id in asked:
                    tool, subject, cwd = asked.pop(id)
                    text = text_of(block.get("content"))
                    yield Call(
                        session_of(field(line, "sessionId"), field(line, "agentId") or subagent),
                        id,
                        cwd or field(line, "cwd"),
                        _rows(subject, text) if tool == "Read" else [_output(tool, subject, text)],
                        turn,
                        field(line, "timestamp"),
                    )


def _rows(name: str, text: str) -> list[FileText]:
    text = re.sub(r"(?s)\A<system-reminder>.*?</system-reminder>\n*", "", text)
    return numbered(name, _unwrapped(text), _ROW)


ADAPTER = Adapter(
    "claude",
    max_bytes=50_000,
    calls=_of_payload,
    client="claude-code",
    variable="CLAUDECODE",
    setup=Setup(
        Server(".mcp.json"),
        Hooks(
            ".claude/settings.json",
            _EVENTS,
            {"type": "command", "timeout": 30},
            matchers=dict.fromkeys(_EVENTS, "Read|Bash|PowerShell"),
            earlier_matchers=("Read|Bash",),
            # After a start in a subfolder, it reads this one alone.
            personal_file=".claude/settings.local.json",
        ),
        ".claude/skills",
        "start Claude Code here, and approve the auwai server when it asks",
    ),
    transcripts=Transcripts(_folders, _cwd, _of_transcript),
)
