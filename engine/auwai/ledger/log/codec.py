"""Between an event's body, a named tuple, and the JSON that the log holds.

A field with its default value is left out. The fields of one named `at` stand among its owner's.
Keys that the type does not have are ignored, so a later release may add some.
"""

from collections.abc import Callable, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

from auwai.formats.fields import MAX_COUNT

Body = TypeVar("Body")
_INLINE = "at"
# A tuple has a method of this name, so the field needs another.
_KEYS = {"times": "count"}
_UNLOGGED = "chunk_key"  # it holds in one transaction, so is neither written nor read
_REQUIRED = object()


class _Field(NamedTuple):
    key: str
    default: Any
    plain: type | None  # a value of this type needs no check, which spares most calls
    check: Callable[[Any], Any]


def encode(value: Any) -> Any:
    if not isinstance(value, list):
        return _as_objects([value])[0] if hasattr(value, "_fields") else value
    # A list holds one type.
    if value and hasattr(value[0], "_fields"):
        return _as_objects(value)
    return list(map(encode, value) if value and isinstance(value[0], list) else value)


def _as_objects(values: Sequence[Any]) -> list[dict[str, Any]]:
    objects: list[dict[str, Any]] = [{} for _ in values]
    _fill(objects, values)
    return objects


def _fill(objects: list[dict[str, Any]], values: Sequence[Any]) -> None:
    """Field by field: in a large read, most fields have their default throughout."""
    for field, column in zip(_fields(values[0].__class__), zip(*values, strict=True), strict=True):
        key, default = field.key, field.default
        if key == _INLINE:
            _fill(objects, column)
        elif key != _UNLOGGED and column.count(default) < len(column):
            for data, each in zip(objects, column, strict=True):
                if each != default:
                    data[key] = each if field.plain or type(each) is int else encode(each)


def decode(kind: type[Body], data: Any) -> Body:
    """Raises ValueError, naming the field, unless `data` has the shape of `kind`."""
    if type(data) is not dict:
        raise ValueError("expected an object")
    values = []
    for key, default, plain, check in _fields(kind):  # type: ignore[arg-type]
        value = data if key == _INLINE else default if key == _UNLOGGED else data.get(key, default)
        if value is _REQUIRED:
            raise ValueError(f"{key}: it is missing")
        if type(value) is not plain and value is not default:
            try:
                value = check(value)
            except ValueError as error:
                raise ValueError(str(error) if key == _INLINE else f"{key}: {error}") from None
        values.append(value)
    return kind(*values)


@cache
def _fields(kind: Any) -> list[_Field]:
    return [
        _Field(
            _KEYS.get(name, name),
            kind._field_defaults.get(name, _REQUIRED),
            {str: str, str | None: str, bool: bool}.get(hint),
            _checker(hint),
        )
        for name, hint in kind.__annotations__.items()
    ]


def _checker(hint: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hasattr(hint, "_fields"):
        return lambda value: decode(hint, value)
    if origin is UnionType and arguments[1] is NoneType:
        present = _checker(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is list:
        item = _checker(arguments[0])
        return lambda value: list(map(item, _exactly(list, value)))
    if origin is tuple:
        items = list(map(_checker, arguments))
        return lambda value: tuple(
            check(each) for check, each in zip(items, _exactly(list, value), strict=True)
        )
    return lambda value: _exactly(origin, value)


def _exactly(kind: type, value: Any) -> Any:
    fits = type(value) is kind
    if not fits or (kind is int and not 0 <= value <= MAX_COUNT):
        raise ValueError(f"expected {'a count' if kind is int else kind.__name__}")
    return value
