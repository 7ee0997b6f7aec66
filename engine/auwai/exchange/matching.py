"""Telling which imported remarks are findings that an earlier import made.

Each finding stands for one remark at most. A remark is taken for a finding that someone dismissed
only if it says the same of the same code, or the file is plainly older than the code.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import orjson

from auwai.exchange.locating import UNPLACED, Basis, Located, Origin, code_of
from auwai.exchange.marks import Figures
from auwai.exchange.receipts import Receipt, receipt_of
from auwai.formats import revisions
from auwai.formats.fields import time_order
from auwai.ledger.db.database import Database, among
from auwai.ledger.index.queries import REGRESSED
from auwai.ledger.marks import findings
from auwai.lineage import diffs, old_text
from auwai.lineage.since_marked import Lineage
from auwai.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Earlier:
    """A finding that was imported, and its first place."""

    id: str
    status: str
    file: str  # where its file is now
    symbol: str
    chunk_id: str | None  # as it is now,
    anchor_id: str | None  # and as it was recorded
    hash: str | None
    offset: int | None
    is_here: bool  # its code is unchanged
    is_regressed: bool
    receipt: Receipt
    commit: object  # at which it was found
    status_set: str


@dataclass(frozen=True, eq=False)
class Arrival:
    located: Located
    position: str  # a key of what it says and where; its id, unless a finding has that
    former_position: str  # as releases that ignored a path's base made it
    figures: Figures


class Delivery(NamedTuple):
    """What is known of the file itself."""

    is_repeat: bool  # one with this very content was imported before
    written: str  # when
    head: str | None  # the commit that is checked out


class By(Enum):
    CODE = auto()  # the same line of code, wherever it stands now
    POSITION = auto()  # the same entry of the file
    DOUBT = auto()  # the same entry, though other code is there now
    SUCCESSION = auto()  # the line that took its place
    RELAPSE = auto()  # the same line of code, though it was marked fixed
    CONTRADICTION = auto()  # the very code that was marked fixed
    MISPLACED = auto()  # the same entry, which was put on other code than is now known to be meant


class Match(NamedTuple):
    earlier: Earlier
    by: By


def earlier_findings(db: Database, sessions: Iterable[str]) -> list[Earlier]:
    rows = db.rows(
        f"""SELECT f.id, f.status, coalesce(f.file, ''), coalesce(f.symbol, ''), f.chunk_id, a.id,
                  a.hash, f.offset, a.chunk IS NOT NULL AND NOT a.in_doubt, {REGRESSED},
                  f.record
           FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
           WHERE f.session IN (SELECT value FROM json_each(?)) AND f.record -> 'imported' NOTNULL
           ORDER BY f.line, f.id""",
        among(set(sessions)),
    )
    found = []
    for *columns, record in rows:
        line = orjson.loads(record)
        verdict = revisions.set_at(line, "status") if line["status"] == "fixed" else ""
        found.append(Earlier(*columns, receipt_of(line), line.get("commit"), verdict))  # type: ignore[call-arg]
    return found


class Matcher:
    """`met` has the findings that each position has stood for."""

    def __init__(self, work: Workspace, met: dict[str, list[str]], delivery: Delivery) -> None:
        self._work, self._met, self._delivery = work, met, delivery
        self._is_repeat = delivery.is_repeat
        self._lineage = Lineage(work)
        self._free: dict[str, Earlier] = {}
        self._matches: dict[Arrival, Match] = {}

    def match(self, arrivals: list[Arrival]) -> dict[Arrival, Match]:
        remarks = [each.located.remark for each in arrivals]
        known = earlier_findings(self._work.db, (remark.session for remark in remarks))
        self._free = {each.id: each for each in known}
        # A tool's new run moves its positions along with the code. Nothing else does.
        is_new_run = not self._is_repeat and any(remark.scanned for remark in remarks)
        steps: list[Callable[[list[Arrival]], None]] = [
            partial(step, exact=exact)
            for exact in (True, False)
            for step in (self._on_same_code, self._on_edited_code)
        ]
        steps.insert(len(steps) if is_new_run else 0, self._at_same_position)
        for step in steps:
            step([each for each in arrivals if each not in self._matches])
        return self._matches

    def _may_be(self, earlier: Earlier, arrival: Arrival, *, exact: bool) -> bool:
        """Whether they say the same. A verdict covers just what was said when it was given."""
        located, receipt = arrival.located, earlier.receipt
        if earlier.id not in self._free or not located.remark.scanned:
            return earlier.id in self._free
        would_hide = earlier.status not in ("open", "fixed") and located.remark.status == "open"
        is_other_flow = receipt.source not in ("", located.source) and bool(located.source)
        if (is_other_flow and (exact or would_hide)) or (
            would_hide and not self._has_same_lines(earlier, located)
        ):
            return False
        if receipt.position == arrival.position or receipt.figures == arrival.figures:
            return True
        return receipt.names == arrival.figures.names and not (exact or would_hide)

    def _has_same_lines(self, earlier: Earlier, located: Located) -> bool:
        """Below the first, which others compare."""
        place = located.place
        more = place.get("end_line", 0) - (place.get("line") or 0)
        if more <= 0 or place.get("hash") == earlier.hash or not located.remark.spots[0].line:
            return True
        old, new = old_text.at_hand(self._work, earlier.hash), located.passages[0].content
        if old is None or new is None or earlier.offset is None:
            return earlier.chunk_id == UNPLACED
        then, now = (
            b"".join(text.split(b"\n")[offset + 1 : offset + more + 1]).split()
            for text, offset in ((old, earlier.offset), (new, place["offset"]))
        )
        return b"".join(then) == b"".join(now)

    def _pair(self, arrival: Arrival, earlier: Earlier, by: By) -> None:
        remark = arrival.located.remark
        is_denied = earlier.status == "fixed" and remark.scanned and remark.status == "open"
        if is_denied and not earlier.is_regressed and by in (By.CODE, By.POSITION):
            by = self._despite_fix(earlier, arrival.located) or by
        self._matches[arrival] = Match(self._free.pop(earlier.id), by)

    def _despite_fix(self, earlier: Earlier, located: Located) -> By | None:
        """The ledger sees a regression by itself only if the whole chunk comes back."""
        is_later = self._is_later(earlier, located.origin)
        if earlier.is_here or not earlier.hash:
            is_seen = located.origin.basis is not Basis.MISSING and located.is_current is not False
            return By.CONTRADICTION if is_later and is_seen else None
        if not self._work.db.row("SELECT 1 FROM chunks WHERE hash = ?", located.place.get("hash")):
            return None
        return By.RELAPSE if is_later or located.is_current else By.DOUBT

    def _is_later(self, fixed: Earlier, origin: Origin) -> bool:
        """Whether the scan may have seen the fix. One that finds the same writes the same log."""
        is_as_found = origin.commit is not None and origin.commit == fixed.commit
        if is_as_found and origin.commit != self._delivery.head:
            return False
        is_rewritten = time_order(self._delivery.written) > time_order(fixed.status_set)
        is_vouched_for = origin.basis is Basis.CONFIRMED and not is_as_found
        return not self._is_repeat or is_rewritten or is_vouched_for

    def _on_same_code(self, arrivals: list[Arrival], *, exact: bool) -> None:
        at: dict[tuple[object, ...], list[Earlier]] = defaultdict(list)
        for each in self._free.values():
            for id in {each.chunk_id, each.anchor_id}:
                at[each.receipt.topic, id, each.hash, each.offset].append(each)
        for arrival in arrivals:
            there = at.get((arrival.located.remark.topic, *_line_of_chunk(arrival.located)), [])
            if free := [each for each in there if self._may_be(each, arrival, exact=exact)]:
                unmoved = (each for each in free if each.receipt.position == arrival.position)
                self._pair(arrival, next(unmoved, free[0]), By.CODE)

    def _on_edited_code(self, arrivals: list[Arrival], *, exact: bool) -> None:
        in_file: dict[tuple[str, str], dict[str, list[Arrival]]] = {}
        for arrival in arrivals:
            located = arrival.located
            if located.remark.scanned and located.is_current is not False:
                symbols = in_file.setdefault((located.remark.topic, located.path), {})
                symbols.setdefault(located.symbol, []).append(arrival)
        # A commit may have the same definition in another state.
        is_of_commit = any(each.located.origin.commit for each in arrivals)
        edited = [
            (each, symbols.get(each.symbol) or symbols.get(self._renamed(each), []))
            for each in self._free.values()
            if (symbols := in_file.get((each.receipt.topic, each.file), {}))
            and (not each.is_here or (is_of_commit and each.symbol))
        ]

        def candidates(earlier: Earlier, around: Iterable[Arrival]) -> Iterator[Arrival]:
            free = (each for each in around if each not in self._matches)
            return (each for each in free if self._may_be(earlier, each, exact=exact))

        for earlier, around in edited:
            code = self._code(earlier)
            if same := list(
                candidates(earlier, (a for a in around if code == a.located.code != ""))
            ):
                nearest = min(same, key=partial(self._distance, earlier)) if same[1:] else same[0]
                self._pair(nearest, earlier, By.CODE)
        for earlier, around in () if exact else edited:
            if earlier.id in self._free and earlier.status == "open" and earlier.hash:
                heirs = candidates(earlier, around)
                if heir := next((a for a in heirs if not self._distance(earlier, a)), None):
                    self._pair(heir, earlier, By.SUCCESSION)

    def _renamed(self, earlier: Earlier) -> str:
        """The symbol of the code that took its place."""
        if earlier.is_here or not earlier.hash:
            return earlier.symbol
        part = findings.parts(self._work.db, earlier.id)[0]
        chunk = self._lineage.successor_of(part)
        return chunk.symbol if chunk else earlier.symbol

    def _code(self, earlier: Earlier) -> str:
        text = old_text.at_hand(self._work, earlier.hash)
        if text is None or earlier.offset is None:
            return earlier.receipt.code
        return code_of(text.split(b"\n"), earlier.offset)

    def _distance(self, earlier: Earlier, arrival: Arrival) -> int:
        """In lines, from where the finding's line has gone."""
        offset, passages = earlier.offset or 0, arrival.located.passages
        old = old_text.at_hand(self._work, earlier.hash)
        if old is not None and passages and passages[0].content is not None:
            comparison = diffs.Comparison(old.split(b"\n"), passages[0].content.split(b"\n"))
            offset = comparison.follow(offset)
        return abs(offset - int(arrival.located.place.get("offset", 0)))

    def _at_same_position(self, arrivals: list[Arrival]) -> None:
        at = defaultdict(list)
        for each in self._free.values():
            at[each.receipt.position].append(each.id)
        for arrival in arrivals:
            ids = [*self._met.get(arrival.position, []), *at[arrival.position]]
            free = [self._free[id] for id in ids if id in self._free]
            free = [each for each in free if self._may_be(each, arrival, exact=False)]
            verdicts = [Match(each, by) for each in free if (by := self._verdict(each, arrival))]
            former = self._free.get(arrival.former_position)
            if former and former.receipt.is_old and former.id != arrival.position:
                verdicts.append(Match(former, By.MISPLACED))
            if verdicts:
                self._pair(arrival, *min(verdicts, key=lambda match: match.by.value))

    def _verdict(self, earlier: Earlier, arrival: Arrival) -> By | None:
        """Whether a remark at a finding's position is that finding."""
        located, receipt, origin = arrival.located, earlier.receipt, arrival.located.origin
        is_same_file = self._is_repeat or not located.remark.scanned
        corrected = (Basis.HINTED, Basis.ASSUMED) if origin.commit else (Basis.HINTED,)
        if is_same_file and origin.basis is Basis.CONFIRMED and receipt.basis in corrected:
            return By.MISPLACED
        if located.passages and _line_of_chunk(located)[1:] == (earlier.hash, earlier.offset):
            return By.CODE
        spot = located.remark.spots[0]
        if located.passages and not (spot.line or spot.offsets):  # it is about the whole file
            return By.CODE
        code = self._code(earlier)
        if not (located.remark.scanned and code and located.code):
            return By.POSITION
        if code == located.code and earlier.chunk_id == UNPLACED:
            return By.POSITION
        if code == located.code and earlier.symbol == located.symbol and not earlier.is_here:
            return By.CODE
        if located.is_current is not None:
            return None if located.is_current else By.DOUBT
        # Either the file is older than the code, or there is a new fault where the old one was.
        if earlier.is_here:  # then a new run would have reported it where it is now
            is_old = earlier.status == "open" or earlier.hash == located.place.get("hash")
        else:  # a fix changes the code; a dismissal was about the code as it stood
            is_old = (self._is_repeat or receipt.is_old) and earlier.status in ("open", "fixed")
        return By.DOUBT if is_old else None


def _line_of_chunk(located: Located) -> tuple[object, ...]:
    if not located.passages:
        return (None,)
    return tuple(map(located.place.get, ("chunk_id", "hash", "offset")))
