"""Merging the revisions of a finding field by field, so that two people's edits both hold.

Each line is a whole finding. Ours also has `stamps`: when each field was last set, and a few digits
of a digest of each. A field that does not match its digits was edited by hand, and counts as set
just after the time of its line. A line whose `time` does not match was copied by a program that
knows no stamps, and sets every field, as such lines always did.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import orjson

from auwai.formats import blanked, finding_numbers
from auwai.formats.fields import Fields, time_order
from auwai.formats.source import digest

PLACE = (
    *("chunk_id", "hash", "unique", "path", "symbol", "line", "offset", "twins", "after"),
    *("end_line", "unit"),
)
_RUNS_ON = "also/first"  # in no line; see `_apart`
# What is merged as one. After the time's, the digits come in this order: a new field goes last.
_FIELDS: dict[str, tuple[str, ...]] = {
    "place": (*PLACE, _RUNS_ON),
    "status": ("status", "gone"),
    **{key: (key,) for key in ("also", "text", "title", "recommendation", "purpose", "tags")},
    **{key: (key,) for key in ("severity", "callees", "fixed_in")},
}
_DIGITS = 4
_BY_HAND = "*"  # after a time, and so sorting just after it


class _Value(NamedTuple):
    content: bytes
    stamp: str
    is_stamped: bool


def _stamps(line: Fields) -> dict[str, str]:
    """None at all if the name is another program's."""
    found = line.get("stamps")
    is_ours = isinstance(found, dict) and all(isinstance(each, str) for each in found.values())
    return found if is_ours and "digits" in found else {}  # type: ignore[operator,return-value]


def _time_digits(line: Fields) -> str:
    return digest(line.get("time", "").encode())[:_DIGITS]


def _current_stamps(line: Fields) -> dict[str, str]:
    stamps = _stamps(line)
    return stamps if stamps and stamps["digits"].startswith(_time_digits(line)) else {}


def created(line: Fields) -> str:
    return _stamps(line).get("created") or line.get("time", "")


def editor(line: Fields) -> str | None:
    """The author of this revision, if it is not the first."""
    return _current_stamps(line).get("by")


def _apart(line: Fields) -> Fields:
    """`also` starts with the rest of the first range, which must go where its start goes."""
    also = line.get("also")
    if not isinstance(also, list):
        return line
    rest = list(takewhile(lambda part: isinstance(part, dict) and part.get("continues"), also))
    return line | {_RUNS_ON: rest, "also": also[len(rest) :] or None} if rest else line


def _with_field(line: Fields, field: str, source: Fields) -> Fields:
    keys, source = _FIELDS[field], _apart(source)
    line = {key: value for key, value in _apart(line).items() if key not in keys}
    line |= {key: source[key] for key in keys if key in source}
    others = line.pop("also", None)
    if rest := line.pop(_RUNS_ON, None):
        others = rest + (others if isinstance(others, list) else [])
    return line if others is None else line | {"also": others}


def _content(line: Fields, field: str) -> bytes:
    values = list(map(_apart(line).get, _FIELDS[field]))
    return orjson.dumps(values, option=orjson.OPT_SORT_KEYS)


def _values(line: Fields) -> dict[str, _Value]:
    stamps = _current_stamps(line)
    time: str = line.get("time", "")
    found = {}
    for number, field in enumerate(_FIELDS, 1):
        content = _content(line, field)
        digits = stamps.get("digits", "")[number * _DIGITS :][:_DIGITS]
        if not digits:
            found[field] = _Value(content, time, False)
        elif digest(content).startswith(digits):
            found[field] = _Value(content, stamps.get(field, stamps.get("created", time)), True)
        else:
            found[field] = _Value(content, time + _BY_HAND, True)
    return found


def _order(stamp: str) -> tuple[str, bool]:
    return time_order(stamp.removesuffix(_BY_HAND)), stamp.endswith(_BY_HAND)


def set_at(line: Fields, field: str) -> str:
    return _values(line)[field].stamp.removesuffix(_BY_HAND)


def value_of(line: Fields, field: str) -> object:
    """Equal for revisions that only carry the field on. "places" stands for all of those."""
    values = _values(line)
    return tuple(
        values[each][:2] for each in (("place", "also") if field == "places" else (field,))
    )


def is_edited_by_hand(line: Fields) -> bool:
    return any(each.stamp.endswith(_BY_HAND) for each in _values(line).values())


def set_by(line: Fields, field: str) -> str | None:
    """Known only of a field that this very revision set."""
    return editor(line) if _values(line)[field].stamp == line.get("time") else None


def placed_as(line: Fields, other: Fields) -> Fields:
    return _taking(("place", "also", "callees"), line, other)


def worded_as(line: Fields, other: Fields, known: Sequence[Fields]) -> Fields:
    """It keeps only the words that one of the `known` revisions has."""
    words = {"text", "title", "recommendation", "purpose", "tags"}
    unknown = words.intersection(*(changed_fields(each, line) for each in (other, *known)))
    return _taking(sorted(filter(line.get, unknown)), line, other)


def with_value(line: Fields, field: str, value: object) -> Fields:
    """It is no new edit. An empty value takes the field out."""
    times = {name: each.stamp for name, each in _values(line).items()}
    rest = {key: each for key, each in line.items() if key != field}
    return _with_stamps(
        rest | {field: value} if value else rest, times, created(line), editor(line)
    )


def _taking(fields: Sequence[str], line: Fields, other: Fields) -> Fields:
    """With these fields of another revision, and their times: they are no new edit."""
    if set(fields).isdisjoint(changed_fields(line, other)):
        return line
    times = {field: each.stamp for field, each in _values(line).items()}
    for field in fields:
        line, times[field] = _with_field(line, field, other), _values(other)[field].stamp
    return _with_stamps(line, times, created(line), editor(line))


def changed_fields(before: Fields, after: Fields) -> list[str]:
    return [field for field in _FIELDS if _content(before, field) != _content(after, field)]


def stamped(
    line: Fields, before: Fields, by: str | None = None, touched: Sequence[str] = ()
) -> Fields:
    """`line` as the revision after `before`, which is empty for a new finding. A field that is
    `touched` counts as set now, though its value may be the same; but not `also`, which is written
    anew with every change of place."""
    times = dict.fromkeys(_FIELDS, str(line["time"]))
    if before:
        new = (set(touched) - {"also"}).union(changed_fields(before, line))
        times |= {field: each.stamp for field, each in _values(before).items() if field not in new}
    return _with_stamps(line, times, created(before) if before else line["time"], by)


def _with_stamps(line: Fields, times: dict[str, str], first: str, by: str | None) -> Fields:
    digits = (digest(_content(line, field))[:_DIGITS] for field in _FIELDS)
    stamps = {"digits": _time_digits(line) + "".join(digits)}
    stamps |= {field: time for field, time in times.items() if time != first}
    # `created` is spelt out even on the first line: an older release that revises it moves `time`.
    return line | {"stamps": stamps | {"created": first} | ({"by": by} if by else {})}


def comments(line: Fields) -> list[dict[str, Any]]:
    """Those of our shape."""
    found = line.get("comments")
    shaped = (each for each in found if isinstance(each, dict)) if isinstance(found, list) else ()
    return [each for each in shaped if isinstance(each.get("text"), str)]


def _lasting(lines: Sequence[Fields]) -> Fields:
    """What holds even if the latest revision was made without knowing of it."""
    digests = sorted(set().union(*map(blanked.in_finding, lines)))
    return {blanked.FIELD: digests, finding_numbers.FIELD: finding_numbers.latest(lines)}


def merged(lines: Sequence[Fields]) -> Fields:
    """Of two values that are as late, the one from the later of these lines holds."""
    latest = max(reversed(lines), key=lambda line: time_order(line.get("time", "")))
    if lasting := {k: v for k, v in _lasting(lines).items() if v and v != latest.get(k)}:
        return merged([line | lasting for line in lines])
    if len(lines) == 1 or not any(map(_current_stamps, lines)):
        return latest
    values = list(map(_values, lines))
    line, times = dict(latest), {}
    for field in _FIELDS:
        rivals = [each[field] for each in values]
        # Without stamps, a hand's edit shows by differing from what a stamped line carried on.
        carried = {each.stamp: each.content for each in rivals if each.is_stamped}
        stamps = []
        for each in rivals:
            by_hand = not each.is_stamped and carried.get(each.stamp, each.content) != each.content
            stamps.append(each.stamp + _BY_HAND * by_hand)
        best = max(reversed(range(len(lines))), key=lambda n: _order(stamps[n]))
        times[field] = stamps[best]
        if lines[best] is not latest:
            line = _with_field(line, field, lines[best])
    said = {orjson.dumps(c, option=orjson.OPT_SORT_KEYS): c for one in lines for c in comments(one)}
    if len(said) > len(comments(latest)):
        in_order = sorted(said, key=lambda key: (str(said[key].get("time")), key))
        line["comments"] = [said[key] for key in in_order]
    if not (line.get("text") or line.get("purpose")):
        return latest  # each of two people cleared one of them
    if line == latest and times == {field: each.stamp for field, each in _values(latest).items()}:
        return latest
    return _with_stamps(line, times, min(map(created, lines), key=time_order), editor(latest))
