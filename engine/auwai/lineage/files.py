"""The files of a change, before and after, judged by the settings of its base."""

import posixpath
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from auwai.errors import InputError
from auwai.formats import files as reasons
from auwai.formats import source
from auwai.formats.chunks import COLUMNS, Row
from auwai.git import change, commits
from auwai.git.change import Changed, Entry
from auwai.indexer import settings
from auwai.indexer.discovery import is_excluded
from auwai.indexer.scan import cached_rows, is_too_large, why_not_text
from auwai.indexer.scopes import is_code, scope_of
from auwai.indexer.survey import spelling
from auwai.ledger.index.producer import is_own_index
from auwai.lineage import likeness
from auwai.lineage.file import File
from auwai.repo import FOLDER, SETTINGS, Config, parse_config
from auwai.workspace import Workspace

SUBMODULE = "submodule"
_MOST_BYTES = 32 * 1024 * 1024  # of a notebook, or of a file that is only compared
_RENAMED = 1 / 3  # of two files' lines in common, which is git's "half of each"


class Pair(NamedTuple):
    old: File | None
    new: File | None


def base_config(root: Path, commit: str) -> Config:
    try:
        return parse_config(commits.file_at(root, commit, f"./{SETTINGS}"))
    except InputError as error:
        raise InputError(f"in the base, {commit[:12]}, {error}; mend it there first") from None


def load(work: Workspace, changed: Sequence[Changed], config: Config) -> list[Pair]:
    """They have no chunks yet: see `cut`."""
    contents = change.contents(work.repo.root, changed, max(config.max_file_bytes, _MOST_BYTES))

    def side(name: str, entry: Entry | None) -> File | None:
        if entry is None:
            return None
        content = contents.get(f"{entry.id}:{name}")
        reason = _why_unreadable(name, entry, content, config)
        return File(spelling(name), entry, content, reason, name=name)

    pairs = _with_renames([Pair(side(name, old), side(name, new)) for name, old, new in changed])
    for pair in pairs:
        _leave_out(pair, config)
    return pairs


def cut(work: Workspace, files: Iterable[File | None], *, only_indexed: bool = False) -> None:
    """Give them their chunks. A text that is in the index, or was cut before, is not parsed."""
    db, trust = work.db, settings.trust(work.db, work.repo.config)
    is_usable = is_own_index(db) and trust is not settings.Trust.NOTHING
    query = f"SELECT {', '.join(COLUMNS)} FROM chunks WHERE path = ? ORDER BY start_line"
    same = "SELECT 1 FROM files WHERE (path, hash, scope) = (?, ?, ?)"

    def indexed(path: str) -> list[Row]:
        return list(map(Row._make, db.rows(query, path)))

    for file in files:
        if file and not file.reason and not file.chunks:
            text = file.path, source.digest(file.content or b""), file.scope
            known = partial(indexed, file.path) if is_usable and db.row(same, *text) else None
            if known or not only_indexed:
                file.chunks = cached_rows(work.cache, file.path, file.lines, file.scope, known)


def _why_unreadable(name: str, entry: Entry, content: bytes | None, config: Config) -> str | None:
    if entry.mode in (commits.SYMLINK, commits.SUBMODULE):
        return reasons.SYMLINK if entry.mode == commits.SYMLINK else SUBMODULE
    if content is None:
        return reasons.TOO_LARGE
    # One NUL byte must not take a file's edits out of sight, and its lines can be shown.
    if (reason := why_not_text(name, content)) not in (None, reasons.NUL_BYTE):
        return reason
    return reasons.TOO_LARGE if is_too_large(name, content, config) else None


def _leave_out(pair: Pair, config: Config) -> None:
    """Only if the file is left out of the count both before and after."""
    old, new = pair
    before = _why_left_out(old, old.lines, config) if old else None
    # A header that says "generated" is believed only where the base's file was left out too.
    after = _why_left_out(new, new.lines if before else [], config) if new else None
    for file, reason in ((old, before), (new, after)):
        if file and (before or not old) and (after or not new):
            file.reason, file.is_left_out = file.reason or reason, True


def _why_left_out(file: File, lines: list[bytes], config: Config) -> str | None:
    file.scope = scope_of(file.path, lines, config)
    if file.path.startswith(f"{FOLDER}/") and not is_code(file.path):
        return reasons.IN_OUR_FOLDER
    if is_excluded(config, file.path, None):
        return reasons.EXCLUDED
    return None if file.scope in config.counted_scopes else f"scope {file.scope}"


def _with_renames(pairs: list[Pair]) -> list[Pair]:
    """Git's own detection does not see a file that is not added yet."""
    renames = likeness.Pairs(
        (old for old, new in pairs if old and not new and _may_move(old)),
        (new for old, new in pairs if new and not old and _may_move(new)),
    )
    renames.by_key(lambda file: (file.entry.id, posixpath.basename(file.path)))
    renames.by_key(lambda file: file.entry.id)
    lines = cache(lambda file: {*map(bytes.strip, file.lines)} - {b""})
    renames.by_likeness(lines, lambda a, b: likeness.likeness(lines(a), lines(b)) - _RENAMED)
    later, taken = renames.found, set(renames.found.values())
    return [
        Pair(old, later.get(old, new) if old else new) for old, new in pairs if new not in taken
    ]


def _may_move(file: File) -> bool:
    """An empty file is like any other, and our own files mean something only where they are."""
    return file.content != b"" and not file.path.startswith(f"{FOLDER}/")
