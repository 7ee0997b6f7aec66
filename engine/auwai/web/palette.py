"""Colours for the live page, which never waits long for them."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future

from auwai.formats import colours, source
from auwai.formats.blanked import Blanked
from auwai.formats.colours import Word
from auwai.reports.page_room import Refusal, Room
from auwai.web.aside import Aside

_AT_ONCE = 60_000  # characters, which take a fifth of a second
_MOST = 2_000_000
_KEPT = 8_000_000
_LARGEST_SHOWN = source.MAX_SHOWN_BYTES // 16

Lines = list[list[Word]] | None


class Palette:
    """What is too long to colour at once is coloured on the side; `ready` then says so."""

    def __init__(self, ready: Callable[[], None]) -> None:
        self._ready, self._aside = ready, Aside()
        self._known: OrderedDict[tuple[str, str], Lines] = OrderedDict()
        self._arrived: dict[tuple[str, str], Lines] = {}  # another thread fills it
        self._size = 0

    def room(self) -> "LiveRoom":
        while self._arrived:
            key, lines = self._arrived.popitem()
            if key in self._known:
                self._known[key] = lines
        return LiveRoom(self)

    def has(self, path: str, text: str) -> bool:
        return (path, text) in self._known

    def get(self, path: str, text: str) -> Lines:
        if not self.has(path, text):
            self._keep(path, text, colours.coloured(path, text))
        self._known.move_to_end((path, text))
        return self._known[path, text]

    def later(self, path: str, texts: list[str]) -> None:
        def take(done: Future[list[Lines]]) -> None:
            self._arrived.update(zip(((path, text) for text in texts), done.result(), strict=True))
            self._ready()

        for text in texts:
            self._keep(path, text, None)
        self._aside.run(_all_coloured, path, texts).add_done_callback(take)

    def _keep(self, path: str, text: str, lines: Lines) -> None:
        self._known[path, text] = lines
        self._size += len(text)
        while self._size > _KEPT and len(self._known) > 1:
            self._size -= len(self._known.popitem(last=False)[0][1])

    def close(self) -> None:
        self._aside.close()


def _all_coloured(path: str, texts: list[str]) -> list[Lines]:
    return [colours.coloured(path, text) for text in texts]


class LiveRoom(Room):
    """For one answer. Unlike a report, it hides nothing, and has room for long files."""

    def __init__(self, palette: Palette) -> None:
        super().__init__(Blanked(frozenset()))
        self._palette, self._to_colour = palette, _AT_ONCE
        self._put_off: dict[str, list[str]] = {}

    def refusal(self, size: int, lines: int = 0) -> Refusal | None:
        return "large" if size > _LARGEST_SHOWN else None

    def colours(self, path: str, text: str) -> Lines:
        if not self._palette.has(path, text):
            if len(text) > self._to_colour:
                self._put_off.setdefault(path, []).extend([text] * (len(text) <= _MOST))
                return None
            self._to_colour -= len(text)
        return self._palette.get(path, text)

    def __enter__(self) -> "LiveRoom":
        return self

    def __exit__(self, *error: object) -> None:
        for path, texts in self._put_off.items():
            if texts:
                self._palette.later(path, texts)
