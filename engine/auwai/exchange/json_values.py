"""Values of other tools' JSON. A wrong one raises ValueError, with the cause for the user."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from auwai.formats.fields import Fields, take_count, take_name, take_text

Parsed = TypeVar("Parsed")


def text(fields: Fields, name: str) -> str:
    value = take_text({name: fields.get(name)}, name)
    return value.encode(errors="replace").decode().replace("\r\n", "\n").strip()


def name(fields: Fields, key: str) -> str:
    """As `text`, for a value that is looked up."""
    return take_name({key: text(fields, key)}, key)


def number(fields: Fields, name: str) -> int | None:
    return take_count({name: fields.get(name)}, name)


def child(fields: Fields, *names: str) -> Fields:
    """The object at the end of this chain of keys; empty if there is none."""
    for name in names:
        fields = fields.get(name) or {}
        if not isinstance(fields, dict):
            raise ValueError(f"{name} must be an object")
    return fields


def children(fields: Fields, name: str) -> list[Fields]:
    values = fields.get(name) or []
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise ValueError(f"{name} must be a list of objects")
    return values


def objects(fields: Fields, name: str) -> list[Fields]:
    """As `children`, but what is not one is passed over."""
    values = fields.get(name)
    return [each for each in values if isinstance(each, dict)] if isinstance(values, list) else []


def strings(fields: Fields, name: str) -> tuple[str, ...]:
    values = fields.get(name)
    return tuple(v for v in values if v and isinstance(v, str)) if isinstance(values, list) else ()


def position(fields: Fields, name: str) -> int | None:
    """A line, an offset or an index. SARIF writes -1 for none, and tools other things."""
    try:
        return number(fields, name)
    except ValueError:
        return None


def indexed(owner: Fields, name: str, index: object) -> Fields:
    """That object of a list; empty if there is none."""
    at, values = position({name: index}, name), owner.get(name)
    found = values[at : at + 1] if at is not None and isinstance(values, list) else []
    return found[0] if found and isinstance(found[0], dict) else {}


def each(fields: Fields, name: str, parse: Callable[[Fields], Parsed]) -> Iterator[Parsed]:
    """Parse the objects of a list. An error says which one is at fault."""
    for index, value in enumerate(children(fields, name)):
        try:
            yield parse(value)
        except ValueError as error:
            raise ValueError(f"{name}[{index}]: {error}") from None
