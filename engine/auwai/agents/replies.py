"""Replies that fit. A client cuts a long result short, and cut-off code must not count as read."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import orjson

from auwai.agents import numbered
from auwai.viewing import fitting
from auwai.viewing.handed import Handed

Json = dict[str, Any]
Reply = Json | str
Row = TypeVar("Row")

_CUT = " [cut short]"


class Client(NamedTuple):
    """How the client takes its results."""

    max_bytes: int
    numbered: bool  # source comes as text with line numbers, unless a call says otherwise

    @property
    def room(self) -> int:
        """The rest is kept for warnings, and for what the client puts around a result."""
        return self.max_bytes - self.max_bytes // 20


class Page(NamedTuple):
    total: int
    next_offset: int | None


def size(reply: Reply) -> int:
    """Text too is measured with JSON's escapes, since a script may print it so."""
    return len(orjson.dumps(reply))


def as_text(reply: Reply) -> str:
    return reply if isinstance(reply, str) else orjson.dumps(reply).decode()


def page(client: Client, name: str, rows: Sequence[Json], offset: int, **summary: Any) -> Json:
    """The rows from `offset` that fit after the `summary`; one at least."""

    def render(chosen: Sequence[Json], page: Page) -> Json:
        return summary | page._asdict() | {name: chosen}

    return render(*_chosen(client, rows, offset, render))


def page_of_texts(
    client: Client, name: str, pieces: Sequence[Handed], offset: int, row: Callable[[Handed], Json]
) -> tuple[Sequence[Handed], Reply]:
    """As `page`, where each part of a long text is a row. Returns the parts that it took, too."""

    def render(chosen: Sequence[Handed], page: Page) -> Reply:
        if not client.numbered:
            return page._asdict() | {name: [row(each) for each in chosen]}
        more = f"More follows: call again with offset {page.next_offset}."
        opening = more if page.next_offset else "This is the last page."
        return numbered.text(opening, chosen, with_ids=True)

    widest = Page(2**32, 2**32)
    limit = fitting.Limit(client.room, lambda chosen: size(render(chosen, widest)))
    rows = [part for piece in pieces for part in fitting.split(piece, limit)]
    chosen, page = _chosen(client, rows, offset, render)
    return chosen, render(chosen, page)


def _chosen(
    client: Client, rows: Sequence[Row], offset: int, render: Callable[[Sequence[Row], Page], Reply]
) -> tuple[Sequence[Row], Page]:
    def taking(count: int) -> tuple[Sequence[Row], Page]:
        end = offset + count
        return rows[offset:end], Page(len(rows), end if end < len(rows) else None)

    left = max(len(rows) - offset, 0)
    return taking(
        fitting.most(left, lambda count: size(render(*taking(count))) <= client.room) or 1
    )


def within(reply: Reply, max_bytes: int) -> Reply:
    """For what no paging could fit, such as one finding with a long history."""
    if size(reply) <= max_bytes:
        return reply

    def cut(length: int) -> Reply:
        shorter: Reply = shortened(reply, length, items=length // 40 + 1)
        return shorter if isinstance(shorter, str) else shorter | {"cut_short": True}

    return cut(fitting.most(max_bytes, lambda length: size(cut(length)) <= max_bytes))


def shortened(value: Any, length: int, items: int | None = None) -> Any:
    """With no text over `length` characters, and no list over `items`."""
    if isinstance(value, dict):
        return {key: shortened(each, length, items) for key, each in value.items()}
    if isinstance(value, list):
        return [shortened(each, length, items) for each in value[:items]]
    is_long = isinstance(value, str) and len(value) > length + len(_CUT)
    return value[:length] + _CUT if is_long else value


def with_warnings(reply: Reply, warnings: list[str], max_bytes: int) -> Reply:
    """As many as there is room for."""

    def adding(count: int) -> Reply:
        if isinstance(reply, str):
            return "\n".join([reply, *(f"warning: {each}" for each in warnings[:count])])
        return reply | {"warnings": warnings[:count]} if count else reply

    return adding(fitting.most(min(len(warnings), 10), lambda n: size(adding(n)) <= max_bytes))
