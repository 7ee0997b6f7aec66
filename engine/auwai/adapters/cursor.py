"""Cursor. The payload of its Read tool has no text, so only commands earn credit."""

from auwai.adapters.adapter import Adapter, Call, Command, Json, Output
from auwai.adapters.payloads import as_object, field, local_path
from auwai.adapters.setup import VARIABLES, Hooks, Server, Setup


def _of_payload(payload: Json) -> list[Call] | None:
    if not {"cursor_version", "conversation_id"} & payload.keys():
        return None
    cwd, given = field(payload, "cwd"), as_object(payload.get("tool_input"))
    match payload.get("workspace_roots"):
        case [str(root), *_] if not cwd:
            cwd = root
    command = Command(field(given, "command"), local_path(field(given, "cwd")))
    text = field(as_object(payload.get("tool_output")), "output")
    is_shell = payload.get("tool_name") in ("Shell", "Bash")
    # Longer output goes to a file, and nothing says how much of it the model gets.
    is_shown = is_shell and len(text.encode()) <= ADAPTER.max_bytes
    session, id = field(payload, "conversation_id", "session_id"), field(payload, "tool_use_id")
    shown = [Output([command], text)] if is_shown else []
    turn = field(payload, "generation_id")
    return [Call(session, id, local_path(cwd) or command.folder, shown, turn)]


ADAPTER: Adapter = Adapter(
    "cursor",
    max_bytes=40_000,
    calls=_of_payload,
    client="cursor",
    variable="CURSOR_AGENT",
    setup=Setup(
        Server(".cursor/mcp.json", more={"env": {name: f"${{env:{name}}}" for name in VARIABLES}}),
        Hooks(
            ".cursor/hooks.json",
            ("postToolUse",),
            {"matcher": "Shell", "timeout": 30},
            header={"version": 1},
        ),
        ".cursor/skills",
        "open this folder in Cursor, and switch the auwai server on in its MCP settings",
    ),
)
