"""Turning one source file into chunks, or into the reason why it has none."""

import marshal
import os
import stat
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from auwai.formats import disk, files, source
from auwai.formats.chunks import Row, own_id
from auwai.formats.files import Entry
from auwai.indexer.chunker import chunk_source
from auwai.indexer.languages import language_of, set_of
from auwai.indexer.scopes import scope_of
from auwai.indexer.settings import CHUNKER_VERSION
from auwai.indexer.survey import Job
from auwai.ledger.db.cache import Cache
from auwai.repo import Config, Repo

_SAMPLE_BYTES = 8000
_NOTEBOOK_BYTES = 32 * 1024 * 1024
# Formats whose first bytes can be mostly text.
_BINARY_ENDINGS = tuple(set_of(".pdf .tar .a .ar .deb .mo .wasm .pyc .class .png .jpg"))
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])


class Task(NamedTuple):
    job: Job
    known: Entry | None  # what the index has, if that can be trusted


class Scanned(NamedTuple):
    entry: Entry | None  # None: the file is gone
    rows: bytes = b""  # marshalled, which is quick to pass on; empty unless it was parsed
    stamp: str | None = disk.MISSING  # the file's, just before it was read
    trusted: bool = True  # whether any later write will change the stamp


def scan(repo: Repo, task: Task) -> Scanned:
    job, config = task.job, repo.config
    if job.name is None:
        return Scanned(None)
    if job.skip_reason:
        return Scanned(_skipped(job.path, job.skip_reason, config), stamp=job.skip_reason)
    file, stamp, trusted = repo.root / job.name, files.UNREADABLE, True
    most = most_bytes(job.path, config)
    try:
        status = os.lstat(file)
        stamp, trusted = disk.stamp_of(status), bool(disk.trusted_stamp(status))
        if stat.S_ISLNK(status.st_mode) or os.path.realpath(file.parent) != str(file.parent):
            return Scanned(_skipped(job.path, files.SYMLINK, config), b"", stamp, trusted)
        if not stat.S_ISREG(status.st_mode):
            return Scanned(_skipped(job.path, files.UNREADABLE, config), b"", stamp, trusted)
        with open(file, "rb") as opened:
            is_large = os.fstat(opened.fileno()).st_size > most
            content = opened.read(_SAMPLE_BYTES) if is_large else opened.read()
    except (FileNotFoundError, NotADirectoryError):
        return Scanned(None)
    except OSError:
        return Scanned(_skipped(job.path, files.UNREADABLE, config), b"", stamp, trusted)

    reason = why_not_text(job.path, content)
    if not reason and job.name != job.path:
        reason = files.BACKSLASH if "\\" in job.name else files.NAME_NOT_UTF_8
    elif not reason and (is_large or is_too_large(job.path, content, config)):
        reason = files.TOO_LARGE
    if reason:
        return Scanned(_skipped(job.path, reason, config, content), b"", stamp, trusted)
    lines = source.split_lines(content)
    scope, language = scope_of(job.path, lines, config), language_of(job.path)
    entry = Entry(job.path, source.digest(content), len(content) or None, scope, language or None)
    if entry == task.known:
        return Scanned(entry, b"", stamp, trusted)
    rows = marshal.dumps(list(map(tuple, chunk_rows(job.path, lines, scope))))
    return Scanned(entry, rows, stamp, trusted)


def _skipped(path: str, reason: str, config: Config, start: bytes = b"") -> Entry:
    """Its scope decides whether it is a hole."""
    inside = f"{path}/" if reason == files.ABSENT_SUBMODULE else path
    header = source.split_lines(start[:_SAMPLE_BYTES])[:-1]
    return Entry(path, scope=scope_of(inside, header, config), skip_reason=reason)


def most_bytes(path: str, config: Config) -> int:
    """The largest file that is worth opening. A notebook is mostly outputs, which do not count."""
    room = _NOTEBOOK_BYTES if source.is_notebook(path) else 0
    return max(config.max_file_bytes, room)


def is_too_large(path: str, content: bytes, config: Config) -> bool:
    if len(content) <= config.max_file_bytes:
        return False
    if len(content) > most_bytes(path, config):
        return True
    lines = source.counted(path, source.split_lines(content))
    return sum(len(line) + 1 for line in lines if line) > config.max_file_bytes


def why_not_text(path: str, content: bytes) -> str | None:
    """A skip reason. In doubt, a file with a NUL byte is source that cannot be read."""
    sample = content[:_SAMPLE_BYTES]
    if sample[:2] in (b"\xff\xfe", b"\xfe\xff") and (b"\0" in sample or language_of(path)):
        return files.UTF_16
    if b"\0" not in sample:
        return None
    halves = sorted((sample[::2], sample[1::2]), key=lambda half: half.count(0))
    is_wide = len(sample) > 16 and b"\0" not in halves[0] and not any(halves[1])
    if is_wide and _is_textual(halves[0]):
        return files.UTF_16
    if language_of(path) or sample.startswith(b"#!"):
        return files.NUL_BYTE
    textual = _is_textual(sample) and not path.lower().endswith(_BINARY_ENDINGS)
    return files.NUL_BYTE if textual else files.BINARY


def _is_textual(sample: bytes) -> bool:
    odd = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    return odd + source.as_text(sample).count("\ufffd") <= len(sample) / 10


def cached_rows(
    cache: Cache,
    path: str,
    lines: list[bytes],
    scope: str,
    known: Callable[[], list[Row]] | None = None,
) -> list[Row]:
    """As `chunk_rows`, for a text that git keeps and may be asked about again. `known` is a quicker
    way to its rows than parsing."""
    text, rows = source.digest(b"\n".join(lines)), known or partial(chunk_rows, path, lines, scope)
    key = f"chunks {CHUNKER_VERSION} {text} {scope} {path}"
    return list(map(Row._make, cache.get(key, lambda: list(map(tuple, rows())))))


def chunk_rows(path: str, lines: list[bytes], scope: str) -> list[Row]:
    """The chunks of a file with these lines, whether it is on disk or in a commit."""
    language, lines = language_of(path), source.counted(path, lines)
    rows: list[Row] = []
    twins: Counter[tuple[str, str]] = Counter()
    for cut in chunk_source(path, lines):
        start, end, symbol = cut.start_line, cut.end_line, cut.symbol.replace("\0", "")
        hash = source.digest(b"\n".join(lines[start - 1 : end]))
        id = own_id(path, symbol, hash, twins[symbol, hash])
        twins[symbol, hash] += 1
        rows.append(Row(id, path, start, end, symbol, cut.kind, language, cut.tokens, scope, hash))
    return rows
