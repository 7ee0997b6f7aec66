"""The differences that no chunk shows: a file's name, mode and line ends, and all of a file that
has no chunks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from auwai.formats import finding_lines, source
from auwai.formats.fields import BOM
from auwai.git import commits
from auwai.ledger.log.event_types import Version
from auwai.lineage.differences import Difference, Kind, Side
from auwai.lineage.diffs import Text
from auwai.lineage.files import File, Pair
from auwai.repo import FOLDER, SETTINGS

_FINDINGS = f"{FOLDER}/{finding_lines.NAME}"


def differences(pair: Pair) -> Iterator[Difference]:
    old, new = pair
    if old and new and old.name != new.name:
        yield _aspect(pair, "name", lambda file: "", f"renamed from {old.path}", kind="moved")
    if new and _is_regular(new) and _runs(new) != bool(old and _runs(old)):
        note = "made executable" if _runs(new) else "no longer executable"
        yield _aspect(pair, "mode", lambda file: file.entry.mode, note)
    if reason := (new and new.reason) or (old and old.reason):
        if _content_id(old) != _content_id(new) and not _only_adds_findings(pair):
            yield _content(pair, reason)
        return
    if _is_empty(new) and not _is_empty(old):
        yield _aspect(pair, "empty", lambda file: "", "emptied" if old else "added, and empty")
    elif _is_empty(old) and not new:
        yield _aspect(pair, "empty", lambda file: "", "deleted, and was empty")
    if _differs_outside_cells(pair):
        note = "a notebook's outputs or metadata"
        yield _aspect(pair, "notebook", _content_id, note, with_text=True)
    if old and new and _has_late_start(old) != _has_late_start(new):
        note = "blank lines before `#!` or `<?`"
        yield _aspect(pair, "start", lambda file: str(_has_late_start(file)), note, with_text=True)
    if new and new.chunks:
        before = _ends(old) if old and old.chunks else ""
        if before != (after := _ends(new)):
            was = f"{before or 'LF'} to " if old else ""
            note = f"line ends: {was}{after or 'LF'}"
            yield _aspect(pair, "ends", _ends, note, with_text=True)


def _aspect(
    pair: Pair,
    name: str,
    value: Callable[[File], str],
    note: str,
    *,
    kind: Kind = "file",
    with_text: bool = False,
) -> Difference:
    paths = [file.path for file in pair if file]

    def side(file: File | None) -> Side:
        if file is None:
            return Side(Version(paths[0], hash=f"{name}:no file"))
        version = Version(file.path, hash=f"{name}:{value(file)}")
        if not with_text:
            return Side(version, file)
        # A diff of the line ends needs the lines with theirs.
        lines = re.sub(rb"\n\Z", b"", file.content or b"").split(b"\n") if file.saved_lines else []
        return Side(version, file, (), Text(lines, range(1, len(lines) + 1)))

    return Difference(kind, paths[-1], side(pair.old), side(pair.new), note)


def _content(pair: Pair, reason: str) -> Difference:
    old, new = pair
    note = f"{'added' if not old else 'changed' if new else 'deleted'} ({reason})"
    if new and new.entry.mode == commits.SYMLINK:
        note += f", and points to {source.as_text(new.content or b'')}"
    elif new and new.entry.mode == commits.SUBMODULE:
        note += f", and is at {new.entry.id[:12]}"
    found = _aspect(pair, "content", _content_id, note, with_text=True)
    found.needs_diff = found.path in (SETTINGS, _FINDINGS)
    return found


def _is_regular(file: File) -> bool:
    return file.entry.mode in (commits.PLAIN, commits.EXECUTABLE)


def _runs(file: File) -> bool:
    return file.entry.mode == commits.EXECUTABLE


def _is_empty(file: File | None) -> bool:
    return file is not None and not file.chunks


def _has_late_start(file: File) -> bool:
    """`#!`, `<?php` and `<?xml` mean something else on any line but the first."""
    return bool(re.match(rb"\s*\n\s*(#!|<\?)", file.content or b""))


def _content_id(file: File | None) -> str:
    if file is None:
        return ""
    return file.entry.id if _is_regular(file) else f"{file.entry.mode} {file.entry.id}"


def _differs_outside_cells(pair: Pair) -> bool:
    if all(not file or file.lines is file.saved_lines for file in pair):
        return False
    old, new = pair
    if not old or not new or old.lines == new.lines or len(new.saved_lines) == 1:
        return _content_id(old) != _content_id(new)
    before, after = (
        [saved for saved, cell in zip(file.saved_lines, file.lines, strict=True) if not cell]
        for file in (old, new)
    )
    return before != after


def _only_adds_findings(pair: Pair) -> bool:
    """Recording a finding is part of a review, and must not call for another."""
    old, new = pair
    if not new or new.path != _FINDINGS or not _is_regular(new) or not new.lines:
        return False
    following = iter(new.lines)  # a merge may put lines in between, but it keeps their order
    before = old.lines if old else []
    added = set(filter(bytes.strip, new.lines)).difference(before)
    return all(line in following for line in before) and all(map(_is_finding, added))


def _is_finding(line: bytes) -> bool:
    try:
        finding_lines.parse_line(Path(), line)
    except ValueError:
        return False
    return True


def _ends(file: File) -> str:
    """What a chunk's text leaves out; "" for LF throughout."""
    content = file.content or b""
    found = ["a byte order mark"] * content.startswith(BOM)
    if crlf := content.count(b"\r\n"):
        is_mixed = crlf != content.count(b"\n")
        found.append(f"CRLF and LF mixed ({_which_are_crlf(content)})" if is_mixed else "CRLF")
    if not content.endswith(b"\n"):
        found.append("none after the last line")
    return ", ".join(found)


def _which_are_crlf(content: bytes) -> str:
    """A digest that names each line by its text, so that an edit to the others leaves it alone."""
    seen: Counter[bytes] = Counter()
    named = []
    for line in content.split(b"\n"):
        seen[text := line.removesuffix(b"\r")] += 1
        if text != line:
            named.append(b"%d %s" % (seen[text], text))
    return source.digest(b"\n".join(named))[:12]
