"""The differences that no chunk shows: a file's name, mode and line ends, and all of a file that
has no chunks."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from auwai.formats import finding_lines, mailmap, severities, source
from auwai.formats.fields import BOM
from auwai.formats.finding_lines import Line
from auwai.git import commits
from auwai.ledger.log.event_types import Version
from auwai.lineage import diffs
from auwai.lineage.differences import Difference, Kind
from auwai.lineage.diffs import Text
from auwai.lineage.file import File
from auwai.lineage.files import Pair
from auwai.lineage.passage import Passage
from auwai.repo import FOLDER, POLICY, SETTINGS, SIGNERS

FINDINGS_FILE = f"{FOLDER}/{finding_lines.NAME}"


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
        yield _aspect(pair, "notebook", _content_id, note, _outside_cells(pair))
    if old and new and _has_late_start(old) != _has_late_start(new):
        note = "blank lines before `#!` or `<?`"
        yield _aspect(pair, "start", lambda file: str(_has_late_start(file)), note, _starts(pair))
    if new and new.chunks:
        before = _ends(old) if old and old.chunks else ""
        if before != (after := _ends(new)):
            was = f"{before or 'LF'} to " if old else ""
            note = f"line ends: {was}{after or 'LF'}"
            yield _aspect(pair, "ends", _ends, note, _with_old_ends(old, new))


def _aspect(
    pair: Pair,
    name: str,
    value: Callable[[File], str],
    note: str,
    texts: Sequence[Text] = (Text(), Text()),
    *,
    kind: Kind = "file",
) -> Difference:
    """Its `texts` differ only in what no other unit shows."""
    paths = [file.path for file in pair if file]
    old, new = (
        Passage(Version(file.path, hash=f"{name}:{value(file)}"), file=file)
        if file
        else Passage(Version(paths[0], hash=f"{name}:no file"))
        for file in pair
    )
    old.text, new.text = texts
    return Difference(kind, paths[-1], old, new, note)


def _as_stored(file: File | None) -> list[bytes]:
    """Its lines, with their carriage returns and byte order mark."""
    is_text = file and file.content and file.saved_lines
    return (file.content or b"").removesuffix(b"\n").split(b"\n") if file and is_text else []


def _with_old_ends(old: File | None, new: File) -> list[Text]:
    """The new text twice: first with the ends that its lines had, or LF for a new one."""
    before, after, was = list(new.saved_lines), _as_stored(new), _as_stored(old)
    for i, j in diffs.equal_pairs(old.saved_lines if old else [], new.saved_lines):
        before[j] = was[i]
    for lines, file in ((before, old), (after, new)):
        if file and file.content and not file.content.endswith(b"\n"):
            lines.append(b"(no line end after the last line)")
    return [Text.of(before), Text.of(after)]


def _starts(pair: Pair) -> list[Text]:
    """The blank lines that each side begins with, above the new first line."""
    blank = [list(takewhile(lambda line: not line.strip(), _as_stored(each))) for each in pair]
    first = _as_stored(pair.new)[len(blank[1]) :][:1]
    return [Text.of(each + first) for each in blank]


def _outside_cells(pair: Pair) -> list[Text]:
    """If the cells are as they were, all of it: their JSON may be spelt in another way."""
    old, new = pair
    is_all = bool(old and new and old.lines == new.lines)
    texts = []
    for file in pair:
        lines, cells = _as_stored(file), file.lines if file else []
        kept = [n for n in range(len(lines)) if is_all or len(cells) != len(lines) or not cells[n]]
        texts.append(Text([lines[n] for n in kept], [n + 1 for n in kept]))
    return texts


def _content(pair: Pair, reason: str) -> Difference:
    old, new = pair
    note = f"{'added' if not old else 'changed' if new else 'deleted'} ({reason})"
    if new and new.entry.mode == commits.SYMLINK:
        note += f", and points to {source.as_text(new.content or b'')}"
    elif new and new.entry.mode == commits.SUBMODULE:
        note += f", and is at {new.entry.id[:12]}"
    found = _aspect(
        pair, "content", _content_id, note, [Text.of(_as_stored(each)) for each in pair]
    )
    found.needs_diff = found.path in (SETTINGS, POLICY, SIGNERS, FINDINGS_FILE, mailmap.NAME)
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
    """Recording a finding is part of a review, and must not call for another. Closing or
    softening one does, once git has the file."""
    old, new = pair
    if not new or new.path != FINDINGS_FILE or not _is_regular(new) or not new.lines:
        return False
    following = iter(new.lines)  # a merge may put lines in between, but it keeps their order
    before = old.lines if old else []
    if not all(line in following for line in before):
        return False
    added = [_finding(line) for line in set(filter(bytes.strip, new.lines)).difference(before)]
    gravest: Counter[str] = Counter()
    for each in filter(None, map(_finding, new.lines)):
        gravest[each["id"]] = max(gravest[each["id"]], severities.gravity(each.get("severity")))
    standing = finding_lines.parse(Path(), old.content or b"").winners if old else {}

    def is_milder(line: Line) -> bool:
        was, gravity = standing.get(line["id"]), severities.gravity(line.get("severity"))
        if was is None:
            return line["status"] != "open" or gravity < gravest[line["id"]]
        is_closing = line["status"] != was["status"] == "open"
        return is_closing or gravity < severities.gravity(was.get("severity"))

    return all(line and (new.entry.untracked or not is_milder(line)) for line in added)


def _finding(line: bytes) -> Line | None:
    try:
        return finding_lines.parse_line(Path(), line)
    except ValueError:
        return None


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
