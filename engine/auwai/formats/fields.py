"""The values in a line of JSON. A wrong one raises ValueError, with the cause for the user."""

import os
import posixpath
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

BOM = b"\xef\xbb\xbf"
MAX_COUNT = 2**53
MAX_LINE_BYTES = 16 * 1024 * 1024

PATH_KEYS = ("path", "file", "file_path", "rel_path")

Fields = dict[str, Any]


def parse_object(line: bytes) -> Fields:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError("the line is over 16 MiB")
    try:
        value = orjson.loads(line.removeprefix(BOM))
    except orjson.JSONDecodeError as error:
        raise ValueError(_why_not_json(line, error)) from None
    if not isinstance(value, dict):
        raise ValueError("expected one JSON object per line")
    return value


def _why_not_json(line: bytes, error: orjson.JSONDecodeError) -> str:
    if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
        return "a merge conflict marker; delete this line"
    if line.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in line[:2]:
        return "the text is UTF-16 or binary; save the file as UTF-8"
    if "UTF-8" in error.msg:
        return "the text is not UTF-8; save the file as UTF-8"
    if b"}\r{" in line:
        return "lines end in CR alone; save the file with LF or CRLF"
    if line.lstrip().startswith((b"#", b"//", b"```", b"[")):
        return "a comment, fence or array; JSON Lines has one object per line and nothing else"
    return f"not JSON ({error.msg}, column {error.colno}); expected one object per line"


def is_blank(line: bytes) -> bool:
    return not line.removeprefix(BOM).strip()


def take_text(fields: Fields, *names: str) -> str:
    """Remove and return the first of `names` that has a value; "" if none has."""
    for name in names:
        value = fields.pop(name, None)
        if type(value) is int:
            return str(value)
        if value is not None and not isinstance(value, str):
            raise ValueError(f"{name} must be a string")
        if value:
            return value
    return ""


def take_name(fields: Fields, *names: str) -> str:
    """As `take_text`, for a value that is looked up: SQLite ends such text at a NUL."""
    value = take_text(fields, *names)
    if "\0" in value:
        raise ValueError(f"{names[0]} holds a NUL character")
    return value


def take_count(fields: Fields, *names: str) -> int | None:
    for name in names:
        value = fields.pop(name, None)
        if value is None or value == "":
            continue
        if isinstance(value, str):
            try:
                value = int(value) if value.isdecimal() else float(value)
            except ValueError:
                raise ValueError(f"{name} must be a whole number") from None
        if type(value) not in (int, float) or not 0 <= value <= MAX_COUNT or value != int(value):
            raise ValueError(f"{name} must be a whole number from 0 to 2^53")
        return int(value)
    return None


def take_choice(fields: Fields, name: str, choices: tuple[str, ...]) -> str:
    """One of `choices`; the first is the default."""
    value = take_text(fields, name).strip().lower() or choices[0]
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not '{value[:40]}'")
    return value


def inside(root: Path, written: str) -> str:
    """A path as the ledger spells it: from the root, which is "", with forward slashes."""
    path = written.replace("\\", "/")
    if os.path.isabs(path):
        path = os.path.normpath(path)
        if not Path(path).is_relative_to(root):
            path = os.path.realpath(path)  # the root may have been reached through a symlink
        if Path(path).is_relative_to(root):
            path = Path(path).relative_to(root).as_posix()
    path = posixpath.normpath(path)
    if path == ".." or path.startswith(("/", "../")) or path[1:3] == ":/":
        raise ValueError(
            f"the path {written[:200]} is outside the repository; write it from the root"
        )
    return "" if path == "." else path


def file_path(root: Path, written: str) -> str:
    if len(written) > 4096:
        raise ValueError("the path is over 4,096 characters")
    if "\0" in written:
        raise ValueError("path holds a NUL character")
    path = inside(root, written)
    if not path:
        raise ValueError("path must name a file")
    return path


def take_path(fields: Fields, spell: Callable[[str], str]) -> str:
    """The first of a line's paths that `spell` accepts; "" if it has none.

    Producers often write their own machine's absolute path beside a relative one.
    """
    refusal = None
    for key in PATH_KEYS:
        try:
            if written := take_name(fields, key):
                return spell(written)
        except ValueError as error:
            refusal = refusal or error
    if refusal:
        raise refusal
    return ""


def format_time(moment: datetime) -> str:
    precision = "microseconds" if moment.microsecond % 1000 else "milliseconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def now() -> str:
    moment = datetime.now(UTC)
    return format_time(moment.replace(microsecond=moment.microsecond // 1000 * 1000))


def seconds_after(time: str, seconds: float) -> str:
    return format_time(datetime.fromisoformat(time) + timedelta(seconds=seconds))


def time_order(time: str) -> str:
    """A key that sorts times of either precision, and no time first."""
    return time.removesuffix("Z").ljust(26, "0") if time else ""


def later_than(time: str) -> str:
    """Now, unless a clock that ran ahead wrote `time`."""
    return max(now(), seconds_after(time, 0.001), key=time_order) if time else now()


def take_time(fields: Fields) -> str:
    value = fields.pop("time", None)
    if value is None or value == "":
        return ""
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
            moment = datetime.fromisoformat(value.strip().upper())
        elif isinstance(value, bool):
            raise TypeError
        else:
            moment = datetime.fromtimestamp(float(value), UTC)
        if moment.year > 9998:  # leave room to stamp a later revision
            raise ValueError
        return format_time(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, TypeError, OverflowError, OSError):
        raise ValueError("time must be ISO 8601 or seconds since 1970") from None
