"""What auwai checks, waits for and skips: debug messages of the `auwai` logger."""

import sys


def trace(message: str) -> None:
    # Nobody listens unless `logging` was imported, and importing it would slow every command.
    if logging := sys.modules.get("logging"):
        logging.getLogger("auwai").debug(message)
