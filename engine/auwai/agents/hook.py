"""Crediting what an agent's tool call showed it, from a post-tool-use payload."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from auwai.errors import BusyError, InputError
from auwai.repo import FOLDER, find_root, repo_at

# The hook runs after most tool calls, and most earn nothing: those never import the ledger.
if TYPE_CHECKING:
    from auwai.ledger.credit import Sighting

_PATIENCE = 0.2
_PREVIEW = 2000  # characters that Claude Code shows of an output that it saved to a file
_NOTHING = {"chunks": 0, "tokens": 0, "partial": 0, "spooled": False}


def credit(content: bytes, session: str | None = None) -> dict[str, int]:
    """Record the read, or spool it if the ledger is busy."""
    try:
        payload = orjson.loads(content.decode("utf-8-sig", "replace").encode())
    except ValueError as error:
        raise InputError(f"standard input is not a JSON payload: {error}") from None
    if not isinstance(payload, dict):
        raise InputError("the payload must be a JSON object")
    if (event := payload.get("hook_event_name") or "PostToolUse") != "PostToolUse":
        raise InputError(f"it belongs on the event PostToolUse, not {event!a}")
    cwd = Path(os.path.abspath(_text(payload, "cwd") or "."))
    root = find_root(cwd)
    if not (root / FOLDER).is_dir() or not (seen := _sightings(payload, root, cwd)):
        return _NOTHING

    from auwai.formats.disk import digest_of
    from auwai.store import Ledger

    agent = "/".join(filter(None, (_text(payload, "session_id"), _text(payload, "agent_id"))))
    use = _text(payload, "tool_use_id") or digest_of(
        orjson.dumps(payload, option=orjson.OPT_SORT_KEYS)
    )
    call, session = f"{agent}:{use}", session or agent or None
    turn = _text(payload, "turn_id") or _text(payload, "prompt_id")
    try:
        with Ledger(
            root, session=session, turn=turn, agent=True, create=False, timeout=_PATIENCE, warn=None
        ) as ledger:
            read = ledger.read_seen(seen, call=call)
            return _NOTHING | {
                "chunks": read.chunks,
                "tokens": read.tokens,
                "partial": read.partial,
            }
    except BusyError:
        from auwai.ledger.events import Actor
        from auwai.sync import spool

        spool.put(repo_at(root), Actor(session, turn), call, seen)
        return _NOTHING | {"spooled": True}


def _text(payload: dict[str, Any], key: str) -> str | None:
    value = payload.get(key)
    return value if isinstance(value, str) else None


def _sightings(payload: dict[str, Any], root: Path, cwd: Path) -> list[Sighting]:
    match payload:
        case {"tool_name": "Read", "tool_response": {"type": "text", "file": dict(file)}}:
            return _of_read(file, root, cwd)
        case {"tool_name": "Bash", "tool_input": {"command": str(command)}} if re.search(
            r"\b(cat|sed|head|tail|nl)\b", command
        ):
            from auwai.agents import shell

            output = _shown(payload.get("tool_response"))
            if output and any(blocks := shell.expected(command, root, cwd)):
                from auwai.agents import matching

                return matching.sightings(blocks, output)
    return []


def _of_read(file: dict[str, Any], root: Path, cwd: Path) -> list[Sighting]:
    match file:
        case {"filePath": str(name), "content": str(content), "startLine": int(first)}:
            from auwai.agents.shell import relative
            from auwai.ledger.credit import Sighting

            path = relative(root, cwd / name)
            text = content.removeprefix("\ufeff").removesuffix("\n")
            lines = [line.removesuffix("\r") for line in text.split("\n")]
            return [Sighting(path, max(first, 1), lines)] if path and text else []
    raise InputError("the Read response needs filePath and content as text, startLine as a number")


def _shown(response: object) -> str:
    """The part of a command's output that reached the model."""
    match response:
        case str(output):
            return output
        case {"isImage": True} | {"structuredContent": [_, *_]}:
            return ""  # the model got that instead of the text
        case {"stdout": str(output), "persistedOutputPath": str()}:
            # The preview ends at a line end, and is counted in UTF-16 units.
            preview = output.encode("utf-16-le")[: 2 * _PREVIEW].decode("utf-16-le", "ignore")
            return preview.rpartition("\n")[0]
        case {"stdout": str(output)} | {"output": str(output)}:
            return output
    return ""
