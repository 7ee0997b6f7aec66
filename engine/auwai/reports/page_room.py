"""How much source the HTML page holds."""

from typing import Literal

MAX_SOURCE_BYTES = 16 * 1024 * 1024
MAX_FILE_BYTES = 512 * 1024
MAX_FILE_LINES = 20_000
MAX_FINDINGS_WITH_CODE = 500  # the old code of each may cost a search of git's history

Refusal = Literal["large", "full"]


class Room:
    """Files, diffs and the code of findings share it, in the order in which they ask."""

    def __init__(self) -> None:
        self._left = MAX_SOURCE_BYTES

    def refusal(self, size: int, lines: int = 0) -> Refusal | None:
        if size > MAX_FILE_BYTES or lines > MAX_FILE_LINES:
            return "large"
        return "full" if size > self._left else None

    def take(self, text: str) -> Refusal | None:
        """None if it fits."""
        size = len(text.encode())
        if not (refused := self.refusal(size, text.count("\n") + 1)):
            self._left -= size
        return refused
