"""Lines of `findings.jsonl`. A parsed line is a dict, spelt one way, without empty fields."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.formats import fields as f
from auwai.formats import revisions
from auwai.formats.source import digest

NAME = "findings.jsonl"
STATUSES = ("open", "fixed", "dismissed", "acknowledged")
UNFINISHED = "left as unfinished, for now"
MAX_BYTES = 1024 * 1024
KEYS = (
    *("id", "chunk_id", "hash", "unique", "path", "symbol", "line", "offset"),
    *("text", "purpose", "tags", "severity", "status", "time", "session"),
)
# Ours too, but younger than lines in which other programs may have used these names freely.
_WRITTEN_KEYS = (
    *("end_line", "also", "title", "recommendation", "comments", "gone", "unit"),
    *("blanked", "numbered", "callees", "fixed_in"),
)
LATER_KEYS = (
    "twins",
    "after",
    "author",
    "commit",
    "imported",
    *_WRITTEN_KEYS,
    "stamps",
    "brought",
    "sketch",
)

Line = f.Fields


class Parsed(NamedTuple):
    winners: dict[str, Line]
    problems: list[str]
    warnings: list[str]
    unfinished: bool


def parse(root: Path, content: bytes, first_line: int = 1) -> Parsed:
    parsed = Parsed({}, [], [], False)
    lines = content.split(b"\n")
    several: dict[str, list[Line]] = {}
    for number, raw in enumerate(lines, first_line):
        if f.is_blank(raw):
            continue
        try:
            line = parse_line(root, raw)
        except ValueError as error:
            if number == first_line + len(lines) - 1 and _is_unfinished(raw):
                parsed = parsed._replace(unfinished=True)
                parsed.warnings.append(f"{NAME}:{number}: {UNFINISHED}: {error}")
            else:
                parsed.problems.append(f"{NAME}:{number}: {error}")
            continue
        if _has_loose_place(line):
            parsed.warnings.append(
                f"{NAME}:{number}: a place in `also` is tied to no code, and does not count; "
                f"give it with `auwai edit {line['id']} --also PATH:LINE`"
            )
        rival = parsed.winners.get(line["id"])
        if rival:
            parsed.warnings.extend(clash(rival, line))
            several.setdefault(line["id"], [rival]).append(line)
        if not rival or rank(line) > rank(rival):
            parsed.winners[line["id"]] = line
    parsed.winners.update((id, merged(*each)) for id, each in several.items())
    return parsed


def _has_loose_place(line: Line) -> bool:
    others = line["also"] if isinstance(line.get("also"), list) else []
    return any(isinstance(each, dict) and "path" in each and "hash" not in each for each in others)


def _is_unfinished(raw: bytes) -> bool:
    try:
        orjson.loads(raw.removeprefix(f.BOM)[:MAX_BYTES])
    except ValueError:
        return len(raw) <= MAX_BYTES
    return False


def parse_line(root: Path, raw: bytes) -> Line:
    if len(raw) > MAX_BYTES:
        raise ValueError("the finding is over 1 MiB")
    return normalise(root, f.parse_object(raw))


def normalise(root: Path, fields: f.Fields) -> Line:
    title = fields.get("title")
    line = {
        "id": f.take_name(fields, "id"),
        "chunk_id": f.take_name(fields, "chunk_id"),
        "hash": f.take_name(fields, "hash"),
        "unique": _take_flag(fields, "unique"),
        "path": f.take_path(fields, partial(f.file_path, root)),
        "symbol": f.take_name(fields, "symbol"),
        "line": f.take_count(fields, "line", "start_line"),
        "offset": f.take_count(fields, "offset"),
        "text": f.take_text(fields, "text", "message", "description", "title"),
        "purpose": f.take_text(fields, "purpose"),
        "tags": _take_tags(fields),
        "severity": f.take_text(fields, "severity"),
        "status": f.take_choice(fields, "status", STATUSES),
        "time": f.take_time(fields),
        "session": f.take_text(fields, "session"),
    }
    if not (line["text"] or line["purpose"]):
        raise ValueError("text is missing")
    if not (line["chunk_id"] or line["path"]):
        raise ValueError("one of chunk_id and path is needed")
    if isinstance(title, str) and title:
        fields["title"] = title  # though it may have had to stand in for the text
    _spell_numbers(fields)
    for other in fields["also"] if isinstance(fields.get("also"), list) else ():
        if isinstance(other, dict) and "hash" in other:
            _spell_numbers(other)
    if not line["hash"]:
        del line["unique"]
    if not line["id"]:
        identity = [line[key] for key in ("chunk_id", "path", "line", "text")]
        line["id"] = digest(orjson.dumps([*identity, "" if line["text"] else line["purpose"]]))[:12]
    known = {key: value for key, value in line.items() if value not in (None, "", [])}
    return known | {key: value for key, value in fields.items() if _can_keep(value)}


def _spell_numbers(place: f.Fields) -> None:
    """Such as "4" or 4.0. What is no count at all may be another program's field, and stays."""
    for key in ("line", "end_line", "offset", "twins"):
        if isinstance(place.get(key), (str, float)) and place[key] != "":
            with suppress(ValueError):
                place[key] = f.take_count({key: place[key]}, key)


def _can_keep(value: object) -> bool:
    """Other programs' fields travel with a finding, unless nested too deep to write again."""
    try:
        orjson.dumps([[[[value]]]])
    except orjson.JSONEncodeError:
        return False
    return True


def _take_flag(fields: f.Fields, name: str) -> bool:
    value = str(fields.pop(name, None) or False).lower()
    if value not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} must be true or false")
    return value in ("true", "1")


def _take_tags(fields: f.Fields) -> list[str]:
    tags = fields.pop("tags", None) or []
    if isinstance(tags, str):
        tags = tags.split(",")
    if not isinstance(tags, list) or not all(type(tag) in (str, int) for tag in tags):
        raise ValueError("tags must be a list of strings, or one string with commas")
    return list(dict.fromkeys(filter(None, (str(tag).strip() for tag in tags))))


def merged(*lines: Line) -> Line:
    """What these revisions come to, in whichever order."""
    return revisions.merged(sorted(lines, key=rank))


def rank(line: Line) -> tuple[str, bool, str, bytes]:
    """Settles what the times of revisions do not."""
    content = digest(orjson.dumps([line.get(key) for key in KEYS]))
    rest = orjson.dumps([line.get(key) for key in LATER_KEYS], option=orjson.OPT_SORT_KEYS)
    return f.time_order(line.get("time", "")), line["status"] == "open", content, rest


def includes(one: Line, other: Line) -> bool:
    """Whether `other` has nothing to add to `one`."""
    return same(merged(one, other), one)


def same(one: Line, other: Line) -> bool:
    return one == other or all(one.get(key) == other.get(key) for key in (*KEYS, *_WRITTEN_KEYS))


def place(line: Line) -> tuple[object, ...]:
    return line.get("chunk_id"), line.get("path"), line.get("line")


def binding_key(line: Line) -> str:
    """A binding holds for the revisions that agree in this."""
    return digest(orjson.dumps([*place(line), line.get("hash")]))[:12]


def clash(one: Line, other: Line) -> list[str]:
    if place(one) == place(other) or one.get("text") == other.get("text"):
        return []
    has_stamps = "stamps" in one or "stamps" in other
    if has_stamps and revisions.created(one) == revisions.created(other):
        return []  # they began as one
    if "imported" in one and "imported" in other:
        return []  # as did these, though an import's first line has no time to show it
    return [
        f"{NAME}: lines with the id {one['id']} share neither place nor text, and only one "
        "counts; if they are two findings, give each an id"
    ]


def own_fields(line: Line) -> Line:
    """Without those of other programs, which may hold source text."""
    return {key: value for key, value in line.items() if key in KEYS or key in LATER_KEYS}


def format_line(line: Line) -> bytes:
    ordered = {key: line[key] for key in (*KEYS, *LATER_KEYS) if key in line} | line
    for key in ordered.keys() & {
        "also",
        "comments",
        "stamps",
        "callees",
        "fixed_in",
    }:  # as they come back from a log
        ordered[key] = orjson.Fragment(orjson.dumps(ordered[key], option=orjson.OPT_SORT_KEYS))
    return orjson.dumps(ordered, option=orjson.OPT_APPEND_NEWLINE)
