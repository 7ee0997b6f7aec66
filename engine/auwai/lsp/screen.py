"""The editor's text, and which of its lines have been on the screen."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from auwai.formats import source
from auwai.lineage import diffs


@dataclass(frozen=True)
class Buffer:
    """A file as the editor holds it, saved or not."""

    file: Path  # with no symbolic link in it
    lines: list[bytes]

    @staticmethod
    def of(file: Path, text: str) -> "Buffer":
        return Buffer(file, source.split_lines(text.encode(errors="surrogatepass")))

    def digest(self) -> str:
        return source.digest(b"\n".join(self.lines))

    def text(self, first: int, last: int) -> list[str]:
        return list(map(source.as_text, self.lines[max(first, 1) - 1 : last]))


class Screen:
    """The protocol does not say what is on the screen, so an editor must report that itself."""

    def __init__(self) -> None:
        self.is_reported = False
        self._shown: dict[Path, tuple[Buffer, set[int]]] = {}

    def note(self, buffer: Buffer, numbers: Iterable[int]) -> None:
        self._shown[buffer.file] = buffer, self._shown_of(buffer).union(numbers)

    def first_unseen(self, buffer: Buffer, first: int, last: int) -> int | None:
        """Blank lines need not be seen."""
        shown, lines = self._shown_of(buffer), enumerate(buffer.lines[first - 1 : last], first)
        return next(
            (number for number, line in lines if line.strip() and number not in shown), None
        )

    def _shown_of(self, buffer: Buffer) -> set[int]:
        """What has changed since must be seen again, and so must the lines around a deletion."""
        before, shown = self._shown.get(buffer.file, (buffer, set()))
        if before == buffer:
            return shown
        old, new = _filled(before), _filled(buffer)
        same = {(-1, -1), (len(old), len(new))}
        same.update(diffs.equal_pairs(list(old.values()), list(new.values())))
        was, now = list(old), list(new)
        kept = ((a, b) for a, b in same if (a - 1, b - 1) in same and (a + 1, b + 1) in same)
        return {now[b] for a, b in kept if was[a] in shown}


def _filled(buffer: Buffer) -> dict[int, bytes]:
    return {number: line for number, line in enumerate(buffer.lines, 1) if line.strip()}
