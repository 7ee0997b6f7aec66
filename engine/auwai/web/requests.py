"""Reading a request, and checking it against the function that will answer it."""

import inspect
from collections.abc import Callable
from types import UnionType
from typing import Any, get_args, get_origin

import orjson
from starlette.requests import Request

from auwai.errors import InputError

_MOST_BYTES = 4 * 1024 * 1024


async def body_of(request: Request) -> Any:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _MOST_BYTES:
            raise InputError(f"a request has at most {_MOST_BYTES:,} bytes")
    try:
        return orjson.loads(body)
    except ValueError as error:
        raise InputError(f"the request is not JSON: {error}") from None


def checked(method: Callable[..., object], arguments: Any) -> Any:
    """The same arguments, if they fit its annotations."""
    signature = inspect.signature(method)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"the request is not understood: {error}") from None
    for name, value in arguments.items():
        if not _is_a(value, signature.parameters[name].annotation):
            raise InputError(f"the request's {name} is of the wrong type")
    return arguments


def _is_a(value: Any, kind: Any) -> bool:
    if isinstance(kind, UnionType) or not (outer := get_origin(kind)):
        return isinstance(value, kind)
    if not isinstance(value, outer):
        return False
    return all(_is_a(v, get_args(kind)[-1]) for v in (value.values() if outer is dict else value))
