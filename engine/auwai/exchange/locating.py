"""Finding the files and the code that imported marks point at."""

import posixpath
from collections import Counter
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from auwai.exchange.marks import Marks, Remark, Spot
from auwai.exchange.versions import Anchored, File, Revision, passage_at
from auwai.findings import placing
from auwai.formats.fields import file_path
from auwai.formats.finding_lines import Line
from auwai.formats.source import digest
from auwai.git import checkout
from auwai.ledger.marks.finding_places import Site, site_of

# The chunk id of a finding whose code is unknown. No chunk has it, so the finding is stale.
UNPLACED = "unplaced"


class Basis(StrEnum):
    """On whose word the marks were made on one version of the code."""

    CONFIRMED = "confirmed"  # the user's
    NAMED = "named"  # that of the tool which read it
    HINTED = "hinted"  # weAudit's, which is often wrong
    ASSUMED = "assumed"  # nobody's: no commit is named
    MISSING = "missing"  # the commit is not here


class Origin(NamedTuple):
    version: Revision
    basis: Basis

    def file(self, path: str) -> File:
        return File([], []) if self.basis is Basis.MISSING else self.version.file(path)


@dataclass(frozen=True)
class Located:
    """A remark, on the code that it points at."""

    remark: Remark
    path: str  # of its first spot, as the ledger spells it
    place: Line  # the fields of a finding that say where it is
    passages: list[Anchored]  # all that it touches; none if its first spot has no code
    code: str  # `code_of` its first line
    is_current: bool | None  # whether the tool saw that line; None if nothing tells
    notes: list[str]  # on its spots, and on those that have no code

    @property
    def symbol(self) -> str:
        return str(self.place.get("symbol", ""))


def code_of(lines: list[bytes], index: int) -> str:
    """A digest of a line, however it is spaced; "" if there is no such line."""
    return digest(b"".join(lines[index].split()))[:8] if 0 <= index < len(lines) else ""


def from_root(root: Path, written: str) -> str:
    """The path as the ledger spells it; "" for one outside the repository."""
    try:
        return file_path(root, written)
    except ValueError:
        return ""


def local_paths(root: Path, version: Revision, marks: Marks) -> tuple[dict[str, str], str]:
    """`from_root` of each path; and the folder elsewhere that was taken for the root, if any."""
    spots = [spot for remark in marks.remarks for spot in remark.spots]
    written = {mark.path for mark in marks.reviewed} | {spot.path for spot in spots}
    paths = {path: from_root(root, path) for path in written}
    if prefix := checkout.prefix(root):  # the tool may have run at the top of the checkout
        for path, local in paths.items():
            if not version.has(local) and version.has(local.removeprefix(prefix)):
                paths[path] = local.removeprefix(prefix)
    absolute = {path for path in written if path.startswith("/") or path[1:3] == ":/"}
    if any(paths[path] for path in absolute):
        return paths, ""
    # Tools that ran on another machine write its absolute paths.
    based = {spot.path: spot.without_base for spot in spots if spot.without_base}
    foreign = absolute & based.keys() if any(paths.values()) else absolute
    folder = _likeliest_root(version, foreign)
    for path in foreign:
        if not folder:
            paths[path] = from_root(root, based.get(path, ""))
        elif path.startswith(folder):
            paths[path] = from_root(root, path.removeprefix(folder))
    is_plain = all(paths[path] == based.get(path) for path in foreign)
    return paths, "" if is_plain else folder


def _likeliest_root(version: Revision, paths: set[str]) -> str:
    matches = Counter(
        "/".join(names[:cut]) + "/"
        for names in (path.split("/") for path in sorted(paths))
        for cut in range(1, min(len(names), 64))
        if version.has("/".join(names[cut:]))
    )
    return max(matches, key=lambda folder: (matches[folder], -len(folder)), default="")


def locate(remark: Remark, paths: dict[str, str], origin: Origin) -> Located:
    first, path = remark.spots[0], paths[remark.spots[0].path]
    lines = origin.file(path).lines
    is_current: bool | None = True
    if origin.basis is Basis.ASSUMED:
        first, is_current = _checked(first, lines)
    covered = _covered(origin.file(path), first)
    notes = [first.note] if first.note else []
    for spot in dict.fromkeys(remark.spots[1:]):
        local = paths[spot.path]
        more = _covered(origin.file(local), spot) if covered else []
        fits = len(covered) + len(more) <= placing.MAX_PARTS
        is_placed = bool(more) and fits and all(passage.anchor.hash for passage, _ in more)
        if is_placed and any(part not in (known for _, known in covered) for _, part in more):
            covered += more
        if spot.note or not is_placed:
            # The folders of a path outside the repository are nobody's business.
            where = f"Also at {local or posixpath.basename(spot.path)}:{spot.line or 1}"
            notes.append(": ".join(filter(None, [where, spot.note])))
    if first.path and not path:
        notes.append(f"At {first.path}:{first.line or 1}")
    parts = [part for _, part in covered] or [Site(chunk_id=UNPLACED, path=path, line=first.line)]
    code = code_of(lines, (parts[0]["line"] or 0) - 1)
    passages = [passage for passage, _ in covered]
    return Located(remark, path, placing.fields(parts), passages, code, is_current, notes)


def _checked(spot: Spot, lines: list[bytes]) -> tuple[Spot, bool | None]:
    """Where the code that the tool quotes is now, and whether the tool saw the line there."""
    if not spot.line or not lines:
        return spot, None
    here = b"".join(lines[spot.line - 1 : spot.line])
    if quoted := spot.snippet.split("\n")[0].strip().encode():
        if quoted in here:
            return spot, True
        found = [number for number, line in enumerate(lines, 1) if line.strip() == quoted]
        if len(found) == 1:
            end = spot.end_line and spot.end_line + found[0] - spot.line
            return replace(spot, line=found[0], end_line=end), True
    # A quote that is nowhere proves nothing: tools blank out secrets.
    return spot, False if (spot.column or 0) > len(here.expandtabs()) + 1 else None


def _covered(file: File, spot: Spot) -> list[tuple[Anchored, Site]]:
    """A part of a finding for each passage that the spot reaches into."""
    passage = passage_at(file.passages, spot.line)
    if not passage:
        return []
    line = min(max(spot.line or 0, passage.start_line), passage.end_line)
    last = spot.end_line or 0
    if not spot.line or last <= line:
        return [(passage, site_of(passage.anchor, passage.start_line, line))]
    covered = []
    below = [each for each in file.passages if passage.end_line < each.start_line <= last]
    for each in [passage, *below][: placing.MAX_PARTS]:
        part = site_of(each.anchor, each.start_line, max(line, each.start_line))
        part["end_line"] = min(last, each.end_line)
        covered.append((each, part if each is passage else part | {"continues": True}))
    return covered
