"""What auwai checks, waits for and skips: debug messages of the `auwai` logger."""

import sys
from collections.abc import Callable

Progress = Callable[[int, int], None]  # how much is done, and how much there is


def trace(message: str) -> None:
    # Nobody listens unless `logging` was imported, and importing it would slow every command.
    if logging := sys.modules.get("logging"):
        logging.getLogger("auwai").debug(message)
