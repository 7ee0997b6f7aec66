"""The files of a change, before and after, judged by the settings of its base."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from auwai.errors import InputError
from auwai.formats import files as reasons
from auwai.formats import source
from auwai.formats.chunks import Row
from auwai.git import change, commits
from auwai.git.change import Changed, Entry
from auwai.indexer import layout
from auwai.indexer.discovery import is_excluded
from auwai.indexer.scan import chunk_rows, is_too_large, why_not_text
from auwai.indexer.scopes import is_code, scope_of
from auwai.indexer.survey import spelling
from auwai.lineage import likeness
from auwai.repo import FOLDER, SETTINGS, Config, parse_config

SUBMODULE = "submodule"
_MOST_BYTES = 32 * 1024 * 1024  # of a notebook, or of a file that is only compared
_RENAMED = 1 / 3  # of two files' lines in common, which is git's "half of each"


@dataclass(eq=False)
class File:
    """One side of a changed file."""

    path: str
    entry: Entry
    content: bytes | None  # None: a submodule, or too large
    reason: str | None = None  # why it is not cut into chunks
    scope: str = "source"
    chunks: list[Row] = field(default_factory=list)
    name: str = ""  # as git has it; two odd names may be spelt as one `path`

    @cached_property
    def lines(self) -> list[bytes]:
        """Those that its chunks are ranges of."""
        return source.counted(self.path, self.saved_lines)

    @cached_property
    def saved_lines(self) -> list[bytes]:
        """Empty unless it is text."""
        unreadable = self.reason in (reasons.BINARY, reasons.UTF_16)
        return [] if unreadable else source.split_lines(self.content or b"")

    @cached_property
    def unique_lines(self) -> dict[bytes, int]:
        """The numbers of the lines that it has only once, in order."""
        stripped = [line.strip() for line in self.lines]
        counts = Counter(stripped)
        return {line: n for n, line in enumerate(stripped, 1) if line and counts[line] == 1}

    @cached_property
    def copies(self) -> Counter[tuple[str, str | None]]:
        """How many chunks have each symbol and hash."""
        return Counter((row.symbol, row.hash) for row in self.chunks)

    @cached_property
    def definitions(self) -> Counter[str]:
        """How often each symbol is defined. The later chunks of a long one are indented further."""
        indents = defaultdict(list)
        for row in self.chunks:
            line = self.lines[row.start_line - 1]
            indents[row.symbol].append(len(line) - len(line.lstrip()))
        return Counter(
            {symbol: each.count(min(each)) for symbol, each in indents.items() if symbol}
        )

    @cached_property
    def layout(self) -> layout.Tokens:
        return layout.Tokens(self.path, self.lines)


class Pair(NamedTuple):
    old: File | None
    new: File | None


def base_config(root: Path, commit: str) -> Config:
    name = f"{commit}:./{SETTINGS}"
    content = commits.blobs(root, [name]).get(name)
    try:
        return Config() if content is None else parse_config(content)
    except InputError as error:
        raise InputError(f"in the base, {commit[:12]}, {error}; mend it there first") from None


def load(root: Path, changed: Sequence[Changed], config: Config) -> list[Pair]:
    contents = change.contents(root, changed, max(config.max_file_bytes, _MOST_BYTES))

    def side(name: str, entry: Entry | None) -> File | None:
        if entry is None:
            return None
        content = contents.get(entry.id)
        reason = _why_unreadable(name, entry, content, config)
        return File(spelling(name), entry, content, reason, name=name)

    pairs = _with_renames([Pair(side(name, old), side(name, new)) for name, old, new in changed])
    for pair in pairs:
        _judge(pair, config)
    return pairs


def _why_unreadable(name: str, entry: Entry, content: bytes | None, config: Config) -> str | None:
    if entry.mode in (commits.SYMLINK, commits.SUBMODULE):
        return reasons.SYMLINK if entry.mode == commits.SYMLINK else SUBMODULE
    if content is None:
        return reasons.TOO_LARGE
    # One NUL byte must not take a file's edits out of sight, and its lines can be shown.
    if (reason := why_not_text(name, content)) not in (None, reasons.NUL_BYTE):
        return reason
    return reasons.TOO_LARGE if is_too_large(name, content, config) else None


def _judge(pair: Pair, config: Config) -> None:
    """Cut the file into chunks, unless it is left out of the count both before and after."""
    old, new = pair
    before = _why_left_out(old, old.lines, config) if old else None
    # A header that says "generated" is believed only where the base's file was left out too.
    after = _why_left_out(new, new.lines if before else [], config) if new else None
    for file, reason in ((old, before), (new, after)):
        if file and (before or not old) and (after or not new):
            file.reason = file.reason or reason
        if file and not file.reason:
            file.chunks = chunk_rows(file.path, file.lines, file.scope)


def _why_left_out(file: File, lines: list[bytes], config: Config) -> str | None:
    file.scope = scope_of(file.path, lines, config)
    if file.path.startswith(f"{FOLDER}/") and not is_code(file.path):
        return reasons.IN_OUR_FOLDER
    if is_excluded(config, file.path, None):
        return reasons.EXCLUDED
    return None if file.scope in config.counted_scopes else f"scope {file.scope}"


def _with_renames(pairs: list[Pair]) -> list[Pair]:
    """Git's own detection does not see a file that is not added yet."""
    gone = [old for old, new in pairs if old and not new and _may_move(old)]
    come = [new for old, new in pairs if new and not old and _may_move(new)]
    renames: dict[File, File] = {}

    def pair_by(key: Callable[[File], Hashable]) -> None:
        waiting, taken = defaultdict(list), set(renames.values())
        for file in reversed(come):
            if file not in taken:
                waiting[key(file)].append(file)
        for file in gone:
            if file not in renames and waiting[key(file)]:
                renames[file] = waiting[key(file)].pop()

    pair_by(lambda file: (file.entry.id, posixpath.basename(file.path)))
    pair_by(lambda file: file.entry.id)
    taken = set(renames.values())
    gone, come = [f for f in gone if f not in renames], [f for f in come if f not in taken]
    if gone and come:
        old, new = ([{*map(bytes.strip, f.lines)} - {b""} for f in side] for side in (gone, come))
        found = likeness.best_pairs(old, new, lambda i, j: _RENAMED)
        renames.update((gone[i], come[j]) for i, j in found)
    taken = set(renames.values())
    return [
        Pair(old, renames.get(old, new) if old else new) for old, new in pairs if new not in taken
    ]


def _may_move(file: File) -> bool:
    """An empty file is like any other, and our own files mean something only where they are."""
    return file.content != b"" and not file.path.startswith(f"{FOLDER}/")
