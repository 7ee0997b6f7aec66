"""Copilot CLI. It runs Claude Code's hooks too, with the same call under other field names."""

import os
import re

from auwai.adapters.adapter import Adapter, Call, Command, FileText, Json, Output, Recipient, Shown
from auwai.adapters.payloads import as_object, field, first_lines, numbered
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup

_THRESHOLD = "COPILOT_LARGE_OUTPUT_THRESHOLD_BYTES"
# The last two lead git to the user's settings, which name the author.
_VARIABLES = (*VARIABLES, _THRESHOLD, "HOME", "XDG_CONFIG_HOME")
_PREVIEW = 500  # characters, of an output that was saved to a file
_SAVED = "Output too large to read at once"
_VIEW_CUT = "\n\n[Output truncated. Use view_range="
_EXIT = r"\n?<(exited|shellId: \S+ completed) with exit code -?\d+>\s*\Z"
_ROW = r" *(\d{1,9})\.(?: (.*))?"


def _of_payload(payload: Json) -> list[Call] | None:
    if "toolName" not in payload and "tool_result" not in payload:
        return None
    given = as_object(payload.get("toolArgs") or payload.get("tool_input"))
    result = as_object(payload.get("toolResult") or payload.get("tool_result"))
    text = field(result, "textResultForLlm", "text_result_for_llm")
    shown: list[Shown] = []
    match tool := field(payload, "toolName", "tool_name").lower():
        case "view" | "read":
            # Some releases number the rows, and a cut may go through the last line or follow it.
            # Only a right reading can match the file.
            name, (text, cut, _) = field(given, "path", "file_path"), text.partition(_VIEW_CUT)
            for each in [text, text.rpartition("\n")[0]] if cut else [text]:
                shown += [FileText(name, _first_line(given), each), *numbered(name, each, _ROW)]
        case "bash" | "powershell":
            powershell = tool == "powershell" or os.name == "nt"
            command = Command(field(given, "command"), powershell=powershell)
            shown = [Output([command], re.sub(_EXIT, "", _kept(text)), is_stripped=True)]
    return [Call(field(payload, "sessionId", "session_id"), "", field(payload, "cwd"), shown)]


def _first_line(given: Json) -> int:
    match given:
        case {"view_range": [int(first), *_]}:
            return first
    return 1


def _kept(text: str) -> str:
    """What the model gets of a long output, whether or not it was cut before the hook."""
    if text.startswith(_SAVED):
        preview = re.search(r"(?s)\nPreview[^\n]*\n(.*)", text)
        return first_lines(preview[1], _PREVIEW) if preview else ""
    return text if len(text.encode()) <= _limit() else first_lines(text, _PREVIEW)


def _limit() -> int:
    setting = os.environ.get(_THRESHOLD, "")
    return int(setting) if setting.isdecimal() else ADAPTER.max_bytes


ADAPTER: Adapter = Adapter(
    "copilot",
    max_bytes=20_480,
    calls=_of_payload,
    client="copilot-cli",
    variable="COPILOT_CLI",
    recipient=lambda _meta: Recipient(_limit()),
    setup=Setup(
        Server(
            ".github/mcp.json",
            more={
                "type": "stdio",
                "tools": ["*"],
                "env": {name: f"${{{name}:-}}" for name in _VARIABLES},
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
