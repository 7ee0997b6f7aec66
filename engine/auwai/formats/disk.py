"""Telling whether a file changed, and writing one so that a crash leaves it whole."""

import errno
import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import xxhash

MISSING = "missing"

Undo = Callable[[], None]


def stamp_of(stat: os.stat_result) -> str:
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"


def stamp(path: str | Path) -> str:
    try:
        return stamp_of(os.lstat(path))
    except (FileNotFoundError, NotADirectoryError):
        return MISSING


def age(stat: os.stat_result) -> float:
    """Seconds since the last change. On Windows, ctime is the time of creation."""
    return time.time() - (stat.st_mtime if os.name == "nt" else stat.st_ctime)


def trusted_stamp(stat: os.stat_result) -> str | None:
    """The stamp, unless another write in the same tick of the file clock would leave it as is.

    Take it before reading the content.
    """
    tick = 0.03 if stat.st_ctime_ns % 1_000_000_000 else 2.0
    return stamp_of(stat) if age(stat) > tick else None


def digest_of(content: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def digest_file(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def require_regular(path: str | Path) -> None:
    """Call it before opening a file: a named pipe would wait for ever."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "not a regular file; move it away", str(path))


def open_regular(path: str | Path, mode: str = "rb", buffering: int = -1) -> BinaryIO:
    require_regular(path)
    return cast(BinaryIO, open(path, mode, buffering))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside `path`, then fsync and rename. One writer at a time: the draft's name is
    fixed, so that a killed writer leaves no litter for long."""
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    try:
        with open_regular(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(path.parent)


def replace(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def append(path: Path, content: bytes) -> None:
    """Durably, and all of it or none. The caller holds the lock."""
    with open_regular(path, "ab", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while content:
                content = content[file.write(content) :]
            os.fsync(file.fileno())
            if not size:
                sync_folder(path.parent)
        except BaseException:
            file.truncate(size)
            raise


def append_lines(path: Path, lines: bytes, note_undo: Callable[[Undo], None] | None = None) -> None:
    """As `append`, from the start of a line. `note_undo` is first told how to take them back."""
    with open_regular(path, "a+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            lines = b"\n" + lines
    if note_undo:
        note_undo(partial(_take_back, path, size, lines))
    append(path, lines)


def _take_back(path: Path, offset: int, content: bytes) -> None:
    """Unless someone else has written to the file since."""
    with open_regular(path, "r+b") as file:
        file.seek(offset)
        if file.read() == content:
            file.truncate(offset)
            os.fsync(file.fileno())


def overwrite(path: Path, content: bytes) -> None:
    """Quick, but not durable, and a reader may see it torn. For content of a fixed length."""
    with open_regular(path, "r+b" if path.exists() else "wb", buffering=0) as file:
        file.write(content)
        file.truncate()


def sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
