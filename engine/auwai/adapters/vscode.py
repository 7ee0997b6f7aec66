"""Copilot in VS Code. It runs the hooks of Copilot CLI and Claude Code, so it has no set-up here.

The payload of its `read_file` has no text, so only commands earn credit.
"""

from auwai.adapters.adapter import Adapter, Call, Command, Json, Output
from auwai.adapters.payloads import as_object, field


def _of_payload(payload: Json) -> list[Call] | None:
    if payload.get("tool_name") != "run_in_terminal":
        return None
    command = Command(field(as_object(payload.get("tool_input")), "command"))
    text = field(payload, "tool_response")
    # After the hook, a longer result is replaced by the name of a file.
    is_shown = len(text.encode()) <= ADAPTER.max_bytes
    session, id = field(payload, "session_id", "sessionId"), field(payload, "tool_use_id")
    shown = [Output([command], text)] if is_shown else []
    return [Call(session, id, field(payload, "cwd"), shown)]


ADAPTER: Adapter = Adapter("vscode", max_bytes=8192, calls=_of_payload, client="visual studio code")
