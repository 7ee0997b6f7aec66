"""Finding the code that imported marks point at. In doubt, a finding is on no code."""

import posixpath
import re
from dataclasses import dataclass, replace
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from auwai.exchange import counting, quotes
from auwai.exchange.marks import Remark, Spot
from auwai.exchange.versions import NO_FILE, Anchored, File, Revision, passage_at
from auwai.findings import placing
from auwai.formats import source
from auwai.formats.finding_lines import Line
from auwai.ledger.marks.finding_places import Site, site_of

# The chunk id of a finding whose code is unknown. No chunk has it, so the finding is stale.
UNPLACED = "unplaced"
_MOST_PARTS_OF_A_FILE = (
    50  # a lock file may have thousands of chunks, and a result for each package
)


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
    on_disk: Revision

    def file(self, path: str) -> File:
        return NO_FILE if self.basis is Basis.MISSING else self.version.file(path)

    @property
    def commit(self) -> str | None:
        return self.version.commit.id if self.version.commit else None


class _Found(NamedTuple):
    """A spot on our lines, in the version of its file that it is about."""

    spot: Spot
    origin: Origin
    file: File
    is_current: bool | None  # whether the tool saw the code that is there; None if nothing tells
    covered: list[tuple[Anchored, Site]]

    @property
    def code(self) -> str:
        return code_of(self.file.lines, (self.line or 0) - 1)

    @property
    def line(self) -> int | None:
        return self.covered[0][1]["line"] if self.covered else self.spot.line


@dataclass(frozen=True)
class Located:
    """A remark, on the code that it points at."""

    remark: Remark
    origin: Origin
    path: str  # of its first spot, as the ledger spells it
    place: Line  # the fields of a finding that say where it is
    passages: list[Anchored]  # all that it touches; none if its first spot has no code
    code: str  # `code_of` its first line
    source: str  # and of the start of its flow
    is_current: bool | None  # whether the tool saw that line; None if nothing tells
    notes: list[str]  # on its spots, and on those that have no code
    blanked: set[str]  # digests of the lines that the tool would not show

    @property
    def symbol(self) -> str:
        return str(self.place.get("symbol", ""))


def code_of(lines: list[bytes], index: int) -> str:
    """A digest of a line, however it is spaced; "" if there is no such line."""
    return source.digest(b"".join(lines[index].split()))[:8] if 0 <= index < len(lines) else ""


def locate(remark: Remark, paths: dict[str, str], origin: Origin) -> Located:
    first, *more = (_find(spot, paths[spot.path], origin) for spot in dict.fromkeys(remark.spots))
    path = paths[first.spot.path]
    if remark.scanned and remark.status == "fixed":  # its lines are those of an earlier scan
        first = first._replace(file=NO_FILE, covered=[], is_current=None)
    covered, notes = list(first.covered), _own_notes(first.spot, remark.text, path)
    for each in more:
        spot, parts = each.spot, each.covered if covered else []
        fits = len(covered) + len(parts) <= placing.MAX_PARTS
        is_placed = bool(parts) and fits and all(passage.anchor.hash for passage, _ in parts)
        if is_placed and any(part not in (known for _, known in covered) for _, part in parts):
            covered += parts
        if spot.note not in remark.text or not is_placed:
            # The folders of a path outside the repository are nobody's business.
            where = f"{paths[spot.path] or posixpath.basename(spot.path)}:{spot.line or 1}"
            role = "Step at" if spot.is_step else "Also at"
            notes.append(": ".join(filter(None, [f"{role} {where}", spot.note])))
    if first.spot.path and not path:
        notes.append(f"At {first.spot.path}:{first.spot.line or 1}")
    sites = [part for _, part in covered] or [Site(chunk_id=UNPLACED, path=path, line=first.line)]
    blanked = _blanked(first, remark.text, path)
    return Located(
        remark,
        first.origin,
        path,
        placing.fields(sites),
        passages=[passage for passage, _ in covered],
        code=first.code,
        source=next((each.code for each in more if each.spot.is_step), ""),
        is_current=first.is_current,
        notes=notes,
        blanked=blanked.union(*(_blanked(each, "", paths[each.spot.path]) for each in more)),
    )


def _own_notes(spot: Spot, message: str, path: str) -> list[str]:
    about = ""
    if not spot.line and not spot.offsets:
        about = f"In {spot.symbol}" if spot.symbol else "About the file as a whole" * bool(path)
    return [each for each in (spot.note, about) if each not in message]


def _find(spot: Spot, path: str, origin: Origin) -> _Found:
    found = _in_version(spot, path, origin)
    # weAudit's commit may be older than the code, and a scanner names HEAD though files are edited.
    is_lacking = origin.basis is Basis.HINTED and not found.covered
    if is_lacking or (origin.basis is Basis.NAMED and found.is_current is False):
        now = _in_version(spot, path, Origin(origin.on_disk, Basis.ASSUMED, origin.on_disk))
        if now.covered and (is_lacking or now.is_current):
            return now._replace(origin=origin._replace(version=origin.on_disk))
    return found


def _in_version(written: Spot, path: str, origin: Origin) -> _Found:
    file = origin.file(path)
    if not (spot := counting.on_our_lines(written, file)):
        return _Found(replace(written, line=None), origin, file, False, [])
    is_current: bool | None = True
    if origin.basis in (Basis.ASSUMED, Basis.NAMED):
        spot, is_current = quotes.find(spot, file.lines)
        if is_current is None:
            is_current = origin.basis is Basis.NAMED or _is_as_scanned(spot, file)
    is_other_code = is_current is False and bool(spot.line)
    return _Found(spot, origin, file, is_current, [] if is_other_code else _covered(file, spot))


def _is_as_scanned(spot: Spot, file: File) -> bool | None:
    if spot.file_hash and file.lines:
        plain = file.content().replace(b"\r\n", b"\n")
        checkouts = (file.content(), plain, plain.replace(b"\n", b"\r\n"))
        return any(sha256(each).hexdigest() == spot.file_hash for each in checkouts)
    if not spot.line or not file.lines or source.is_notebook(spot.path):
        return None
    here = b"".join(file.lines[spot.line - 1 : spot.line])
    return False if (spot.column or 0) > len(here.expandtabs()) + 2 else None


def _blanked(found: _Found, message: str, path: str) -> set[str]:
    """Without the commit, the lines may still be where they were."""
    spot, origin = found.spot, found.origin
    file = origin.file(path) if origin.basis is not Basis.MISSING else origin.on_disk.file(path)
    lines = file.lines or source.split_lines(origin.on_disk.file(path).content())
    digests = quotes.blanked_digests(spot, message, lines)
    if digests and source.is_notebook(path):  # a diff may show it as it is saved
        digests |= quotes.blanked_digests(spot, message, source.split_lines(file.content()))
    if spot.context and spot.context.line:
        around = quotes.find(spot.context, lines)
        digests |= quotes.blanked_digests(around.spot, "", lines) if around.is_current else set()
    return digests


def _covered(file: File, spot: Spot) -> list[tuple[Anchored, Site]]:
    """A part of a finding for each passage that the spot reaches into."""
    if not spot.line:
        whole = (_named(file, spot.symbol) or file.passages)[:_MOST_PARTS_OF_A_FILE]
        lines = whole and replace(spot, line=whole[0].start_line or 1, end_line=whole[-1].end_line)
        return _covered(file, lines) if lines else []
    passage = passage_at(file.passages, spot.line)
    if not passage:
        return []
    line = min(max(spot.line, passage.start_line), passage.end_line)
    if line != spot.line and source.is_notebook(spot.path):  # between cells are their outputs
        return []
    last = spot.end_line or 0
    if last <= line:
        return [(passage, site_of(passage.anchor, passage.start_line, line))]
    covered = []
    below = [each for each in file.passages if passage.end_line < each.start_line <= last]
    for each in [passage, *below][: placing.MAX_PARTS]:
        part = site_of(each.anchor, each.start_line, max(line, each.start_line))
        part["end_line"] = min(last, each.end_line)
        covered.append((each, part if each is passage else part | {"continues": True}))
    return covered


def _named(file: File, qualified: str) -> list[Anchored]:
    """The passages of the definition that a name such as `pkg::Pool::take(int)` ends with."""
    name = "." + ".".join(re.findall(r"\w+", qualified.partition("(")[0]))
    symbols = {each.anchor.symbol for each in file.passages if each.anchor.symbol}
    symbol = max((each for each in symbols if name.endswith(f".{each}")), key=len, default=None)
    return [each for each in file.passages if each.anchor.symbol == symbol]
