"""Finding the named pipe that git is stuck on. It opens files without looking at their kind."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from threading import Event

from auwai.git.folders import around, common_folder, own_folder

_IN_THE_TREE = (".gitignore", ".gitattributes", ".gitmodules", ".mailmap")


def waited_on(folder: Path, done: Event, *, in_tree: bool) -> str | None:
    for path in _candidates(folder, done, in_tree):
        with suppress(OSError):
            if stat.S_ISFIFO(os.stat(path).st_mode):
                # This succeeds only if someone is waiting to read, who then goes on.
                os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
                return path
    return None


def _candidates(folder: Path, done: Event, in_tree: bool) -> Iterator[str]:
    if not (top := around(folder)):
        return
    for own in {own_folder(top), common_folder(top)}:
        for pattern in ("*", "info/*", "objects/info/*", "refs/**/*"):
            yield from map(str, own.glob(pattern))
    for parent, folders, files in os.walk(top) if in_tree else ():
        if done.is_set():
            return
        folders[:] = [name for name in folders if name != ".git"]
        yield from (os.path.join(parent, name) for name in _IN_THE_TREE if name in files)
