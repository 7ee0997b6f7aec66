"""A report about a change is no part of it, for as long as nobody has added it to git.

Its header would not do here, since a change can give any file that header.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from auwai.formats import source
from auwai.git.change import Changed
from auwai.git.commits import PLAIN
from auwai.workspace import Workspace

_REMEMBERED = 50


def _written(work: Workspace) -> list[str]:
    """Each is a size and a digest."""
    return str(work.db.meta("written_reports") or "").split()


def _mark(content: bytes) -> str:
    return f"{len(content)}:{source.digest(content)}"


def remember(work: Workspace, report: bytes) -> None:
    with work.if_convenient(), work.db.writing():
        marks = list(dict.fromkeys([_mark(report), *_written(work)]))
        work.db.set_meta(written_reports=" ".join(marks[:_REMEMBERED]))


def without(work: Workspace, changed: Sequence[Changed]) -> list[Changed]:
    marks = _written(work)
    sizes = {int(mark.partition(":")[0]) for mark in marks}

    def is_ours(file: Path) -> bool:
        with suppress(OSError):
            status = file.stat()
            if not status.st_size:  # the shell has just made it, for `auwai report > FILE`
                return os.path.samestat(status, os.fstat(1))
            return status.st_size in sizes and _mark(file.read_bytes()) in marks
        return False

    return [
        each
        for each in changed
        if each.old
        or not (each.new and each.new.stamp and each.new.mode == PLAIN)
        or not is_ours(work.repo.root / each.name)
    ]
