"""Gemini CLI. It cuts a command's output after the hook has seen it, so we make the same cut."""

import os
import re
from contextlib import suppress
from pathlib import Path

from auwai.adapters.adapter import Adapter, Call, Command, FileText, Json, Output, Shown
from auwai.adapters.payloads import as_object, field, first_lines, text_of
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup

_SETTINGS = ".gemini/settings.json"
_PART = (
    r"\A(?:.*\n){0,3}(?>.*Showing lines (\d{1,9})-)"
    r"(?:.*\n){1,5}?--- FILE CONTENT \(truncated\) ---\n"
)
_THRESHOLD = rb'"truncateToolOutputThreshold"\s*:\s*(\d{1,9})'
_APPENDIX = "\n\n--- Newly Discovered Project Context ---\n"
_WRAPPING = (
    r"\A(<untrusted_context>\n)?Output: "
    r"|(\n(Exit Code: |Signal: |Background PIDs: |Process Group PGID: ).*){0,4}"
    r"\n</untrusted_context>\Z"
)


def _of_payload(payload: Json) -> Call | None:
    if payload.get("hook_event_name") != "AfterTool":
        return None
    cwd, given = field(payload, "cwd"), as_object(payload.get("tool_input"))
    text = text_of(as_object(payload.get("tool_response")).get("llmContent"))
    shown: list[Shown] = []
    match payload.get("tool_name"):
        case "read_file":
            text = text.partition(_APPENDIX)[0]
            part = re.match(_PART, text)
            first, start = (int(part[1]), part.end()) if part else (1, 0)
            shown = [FileText(field(given, "file_path"), first, text[start:])]
        case "run_shell_command":
            command = Command(field(given, "command"), field(given, "dir_path"))
            shown = [Output([command], re.sub(_WRAPPING, "", _cut(text, _limit(cwd))))]
    return Call(field(payload, "session_id"), "", cwd, shown, time=field(payload, "timestamp"))


def _limit(cwd: str) -> int:
    """The default, unless the user's or the project's settings lower it."""
    limits = [ADAPTER.max_bytes]
    for folder in (os.path.expanduser("~"), cwd):
        if os.path.isfile(file := Path(folder, _SETTINGS)):
            # The file may have comments, so it is not parsed as JSON.
            with suppress(OSError):
                limits += map(int, re.findall(_THRESHOLD, file.read_bytes()))
    return min(filter(None, limits))


def _cut(text: str, limit: int) -> str:
    """The whole lines in the first fifth and the last four fifths of `limit`."""
    if len(text.encode("utf-16-le")) <= 2 * limit:
        return text
    head, tail = first_lines(text, limit // 5), first_lines(text[::-1], limit - limit // 5)[::-1]
    return f"{head}\n[{len(text) - len(head) - len(tail)} characters omitted]\n{tail}"


ADAPTER: Adapter = Adapter(
    "gemini",
    max_bytes=40_000,
    call=_of_payload,
    setup=Setup(
        # It withholds a variable with AUTH in its name, unless that is listed.
        Server(_SETTINGS, more={"env": {name: f"${{{name}}}" for name in VARIABLES}}),
        Hooks(
            _SETTINGS,
            ("AfterTool",),
            {"type": "command", "timeout": 30_000},  # milliseconds
            matcher="read_file|run_shell_command",
        ),
        ".gemini/skills",
        "start Gemini CLI here, and trust the folder when it asks",
    ),
)
