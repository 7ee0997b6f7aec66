"""An event may be published in parts, as each of its marks may have to wait. Every part has the
identity of the whole, and some of its entries."""

from collections.abc import Iterable, Iterator

import orjson

from auwai.ledger.db.database import as_json
from auwai.ledger.log.events import SECONDHAND, Data, Event, Row

LISTS = ("units", "chunks", "files")


def entries(event: Event) -> Iterator[tuple[str, Data]]:
    """Each with the name of its list."""
    return ((name, each) for name in LISTS for each in event.data.get(name, ()))


def _key(name: str, entry: Data) -> bytes:
    if name == "chunks":  # an earlier release made the same event without the sizes
        entry = entry | {"tokens": None, "lines": None}
    return orjson.dumps(entry, option=orjson.OPT_SORT_KEYS)


def lacking(event: Event, others: Iterable[Event]) -> list[tuple[str, Data]]:
    """Its entries that none of these other parts has."""
    alike = [each for each in others if (each.kind, each.action) == (event.kind, event.action)]
    if any(each.data == event.data for each in alike):
        return []
    known = {_key(*entry) for each in alike for entry in entries(each)}
    return [entry for entry in entries(event) if not known or _key(*entry) not in known]


def with_only(row: Row, data: Data, chosen: Iterable[tuple[str, Data]]) -> Row:
    part = {key: value for key, value in data.items() if key not in LISTS}
    for name, entry in chosen:
        part.setdefault(name, []).append(entry)
    return row._replace(data=as_json(part))


def heading(event: Event) -> object:
    """What all the parts of an event have in common."""
    rest = {key: value for key, value in event.data.items() if key not in (*LISTS, SECONDHAND)}
    return event.identity, event.time, event.kind, event.action, event.session, rest
