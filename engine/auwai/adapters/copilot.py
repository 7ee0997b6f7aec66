"""Copilot CLI. It runs Claude Code's hooks too, with the same call under other field names."""

import os
import re

from auwai.adapters.adapter import Adapter, Call, Command, FileText, Json, Output, Shown
from auwai.adapters.payloads import as_object, field, first_lines, numbered
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup

_PREVIEW = 500  # characters, of an output that was saved to a file
_SAVED = "Output too large to read at once"
_EXIT = r"\n?<(exited|shellId: \S+ completed) with exit code -?\d+>\s*\Z"
_ROW = r" *(\d{1,9})\.(?: (.*))?"


def _of_payload(payload: Json) -> Call | None:
    if "toolName" not in payload and "tool_result" not in payload:
        return None
    given = as_object(payload.get("toolArgs") or payload.get("tool_input"))
    result = as_object(payload.get("toolResult") or payload.get("tool_result"))
    text = _kept(field(result, "textResultForLlm", "text_result_for_llm"))
    shown: list[Shown] = []
    match tool := field(payload, "toolName", "tool_name").lower():
        case "view" | "read":
            # Some releases number the rows. Only the right reading can match the file.
            name = field(given, "path", "file_path")
            shown = [FileText(name, _first_line(given), text), *numbered(name, text, _ROW)]
        case "bash" | "powershell":
            powershell = tool == "powershell" or os.name == "nt"
            command = Command(field(given, "command"), powershell=powershell)
            shown = [Output([command], re.sub(_EXIT, "", text))]
    return Call(field(payload, "sessionId", "session_id"), "", field(payload, "cwd"), shown)


def _first_line(given: Json) -> int:
    match given:
        case {"view_range": [int(first), *_]}:
            return first
    return 1


def _kept(text: str) -> str:
    """What the model gets of a long result, whether or not it was cut before the hook."""
    if text.startswith(_SAVED):
        preview = re.search(r"(?s)\nPreview[^\n]*\n(.*)", text)
        return first_lines(preview[1], _PREVIEW) if preview else ""
    setting = os.environ.get("COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES", "")
    limit = int(setting) if setting.isdecimal() else ADAPTER.max_bytes
    return text if len(text.encode()) <= limit else first_lines(text, _PREVIEW)


ADAPTER: Adapter = Adapter(
    "copilot",
    max_bytes=20_480,
    call=_of_payload,
    setup=Setup(
        Server(
            ".github/mcp.json",
            more={
                "type": "stdio",
                "tools": ["*"],
                # The last two lead git to the user's settings, which name the author.
                "env": {name: f"${{{name}:-}}" for name in (*VARIABLES, "HOME", "XDG_CONFIG_HOME")},
            },
        ),
        Hooks(
            ".github/hooks/auwai.json",
            ("postToolUse",),
            {"type": "command", "timeoutSec": 30},
            header={"version": 1},
        ),
        ".github/skills",
        "start Copilot CLI here, and trust the folder when it asks",
    ),
)
