"""Reading what agents write, in which any field may be missing or of another type."""

import re

import orjson

from auwai.adapters.adapter import Call, FileText, Json, Shown


def field(fields: Json, *keys: str) -> str:
    """The first of these that holds text; else ""."""
    return next((value for key in keys if isinstance(value := fields.get(key), str) and value), "")


def text_of(content: object) -> str:
    """A tool's result, given as text or as a list of blocks."""
    if isinstance(content, list):
        return "\n".join(field(block, "text") for block in content if isinstance(block, dict))
    return content if isinstance(content, str) else ""


def as_object(value: object) -> Json:
    """An object, given as such or as JSON text; else an empty one."""
    try:
        value = orjson.loads(value) if isinstance(value, str) else value
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def first_lines(text: str, length: int) -> str:
    """The whole lines within `length`. Agents written in JavaScript count UTF-16 units."""
    return text.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore").rpartition("\n")[0]


def numbered(name: str, text: str, row: str) -> list[FileText]:
    """The rows that `text` begins with, while their numbers run on. `row` is a pattern for a
    line's number and text."""
    first, lines = 0, list[str]()
    for match in map(re.compile(row).fullmatch, text.split("\n")):
        if not match or (lines and int(match[1]) != first + len(lines)):
            break
        first = first if lines else int(match[1])
        lines.append(match[2] or "")
    return [FileText(name, first, "\n".join(lines))] if first else []


def local_path(url_path: str) -> str:
    """In a URL, a Windows path has a slash before its drive."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", url_path)


def session_of(id: str, subagent: str) -> str:
    return "/".join(filter(None, (id, subagent)))


def call_from(payload: Json, *shown: Shown) -> Call:
    """By the names that Claude Code and Codex give a hook's fields."""
    session = session_of(field(payload, "session_id"), field(payload, "agent_id"))
    turn = field(payload, "turn_id", "prompt_id")
    return Call(session, field(payload, "tool_use_id"), field(payload, "cwd"), shown, turn)
