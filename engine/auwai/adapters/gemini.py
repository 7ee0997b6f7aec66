"""Gemini CLI. It cuts a long result after the hook has seen it, so we make the same cuts."""

import os
import re
from contextlib import suppress
from pathlib import Path

from auwai.adapters.adapter import Adapter, Call, Command, FileText, Json, Output, Recipient, Shown
from auwai.adapters.payloads import as_object, field, first_lines, text_of
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup

_SETTINGS = ".gemini/settings.json"
_PART = (
    r"\A(?:.*\n){0,3}(?>.*Showing lines (\d{1,9})-)"
    r"(?:.*\n){1,5}?--- FILE CONTENT \(truncated\) ---\n"
)
_STORED_BYTES = 64 * 1024
_NOTE_BYTES = 250  # at most, of a note that a result was cut, beside the folder that it names
_THRESHOLD = rb'"truncateToolOutputThreshold"\s*:\s*(\d{1,9})'
_APPENDIX = "\n\n--- Newly Discovered Project Context ---\n"
_WRAPPING = (
    r"\A(<untrusted_context>\n)?Output: "
    r"|(\n(Exit Code: |Signal: |Background PIDs: |Process Group PGID: ).*){0,4}"
    r"\n</untrusted_context>\Z"
)


def _of_payload(payload: Json) -> list[Call] | None:
    if payload.get("hook_event_name") != "AfterTool":
        return None
    cwd, given = field(payload, "cwd"), as_object(payload.get("tool_input"))
    text = text_of(as_object(payload.get("tool_response")).get("llmContent"))
    shown: list[Shown] = []
    match payload.get("tool_name"):
        case "read_file":
            text = _stored(text, payload).partition(_APPENDIX)[0]
            part = re.match(_PART, text)
            first, start = (int(part[1]), part.end()) if part else (1, 0)
            shown = [FileText(field(given, "file_path"), first, text[start:])]
        case "run_shell_command":
            command = Command(field(given, "command"), field(given, "dir_path"))
            text = _stored(_cut(text, _limit(cwd)), payload)
            shown = [Output([command], re.sub(_WRAPPING, "", text), is_stripped=True)]
    return [Call(field(payload, "session_id"), "", cwd, shown, time=field(payload, "timestamp"))]


def _stored(text: str, payload: Json) -> str:
    """The whole lines that it keeps of any result. It ends them with a note that names a file,
    near its transcript."""
    room = _STORED_BYTES - _NOTE_BYTES - len(field(payload, "transcript_path").encode())
    encoded = text.encode()
    return text if len(encoded) <= room else encoded[:room].rpartition(b"\n")[0].decode()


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
    calls=_of_payload,
    client="gemini-cli",
    variable="GEMINI_CLI",
    recipient=lambda _meta: Recipient(_limit(os.getcwd())),
    setup=Setup(
        # It withholds a variable with AUTH in its name, unless that is listed.
        Server(_SETTINGS, more={"env": {name: f"${{{name}}}" for name in VARIABLES}}),
        Hooks(
            _SETTINGS,
            ("AfterTool",),
            {"type": "command", "timeout": 30_000},  # milliseconds
            matchers={"AfterTool": "read_file|run_shell_command"},
        ),
        ".gemini/skills",
        "start Gemini CLI here, and trust the folder when it asks",
        home_variable="GEMINI_CLI_HOME",
    ),
)
