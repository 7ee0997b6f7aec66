"""Telling which imported remarks are findings that an earlier import made.

Each finding stands for one remark at most. A remark is taken for a finding that someone dismissed
only if it is about the same code, or the file is plainly older than the code.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import orjson

from auwai.exchange.locating import UNPLACED, Basis, Located, Origin, code_of
from auwai.exchange.receipts import Receipt, receipt_of
from auwai.ledger.db.database import Database, among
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
    receipt: Receipt


@dataclass(frozen=True, eq=False)
class Arrival:
    located: Located
    position: str  # a key of what it says and where; its id, unless a finding has that
    former_position: str  # as releases that ignored a path's base made it


class By(Enum):
    CODE = auto()  # the same line of code, wherever it stands now
    POSITION = auto()  # the same entry of the file
    DOUBT = auto()  # the same entry, though other code is there now
    SUCCESSION = auto()  # the line that took its place
    RELAPSE = auto()  # the same line of code, though it was marked fixed
    MISPLACED = auto()  # the same entry, which was put on other code than is now known to be meant


class Match(NamedTuple):
    earlier: Earlier
    by: By


def earlier_findings(db: Database, sessions: Iterable[str]) -> list[Earlier]:
    rows = db.rows(
        """SELECT f.id, f.status, coalesce(f.file, ''), coalesce(f.symbol, ''), f.chunk_id, a.id,
                  a.hash, f.offset, a.chunk IS NOT NULL AND NOT a.in_doubt, f.record
           FROM findings f LEFT JOIN anchors a ON a.key = f.anchor
           WHERE f.session IN (SELECT value FROM json_each(?)) AND f.record -> 'imported' NOTNULL
           ORDER BY f.line, f.id""",
        among(set(sessions)),
    )
    return [Earlier(*row[:-1], receipt_of(orjson.loads(row[-1]))) for row in rows]  # type: ignore[call-arg]


class Matcher:
    """`met` has the findings that each position has stood for. `is_repeat` says that this very file
    was imported before."""

    def __init__(
        self, work: Workspace, origin: Origin, met: dict[str, list[str]], *, is_repeat: bool
    ) -> None:
        self._work, self._origin, self._met, self._is_repeat = work, origin, met, is_repeat
        self._lineage = Lineage(work)
        self._free: dict[str, Earlier] = {}
        self._matches: dict[Arrival, Match] = {}

    def match(self, arrivals: list[Arrival]) -> dict[Arrival, Match]:
        remarks = [each.located.remark for each in arrivals]
        known = earlier_findings(self._work.db, (remark.session for remark in remarks))
        self._free = {each.id: each for each in known}
        # A tool's new run moves its positions along with the code. Nothing else does.
        is_new_run = not self._is_repeat and any(remark.scanned for remark in remarks)
        steps: list[Callable[[list[Arrival]], None]] = [self._on_same_code, self._on_edited_code]
        steps.insert(len(steps) if is_new_run else 0, self._at_same_position)
        for step in steps:
            step([each for each in arrivals if each not in self._matches])
        return self._matches

    def _pair(self, arrival: Arrival, earlier: Earlier, by: By) -> None:
        if by is By.CODE and self._is_relapse(earlier, arrival.located):
            by = By.DOUBT if self._is_repeat and not arrival.located.is_current else By.RELAPSE
        self._matches[arrival] = Match(self._free.pop(earlier.id), by)

    def _is_relapse(self, earlier: Earlier, located: Located) -> bool:
        """The ledger sees a regression by itself only if the whole chunk comes back."""
        was_fixed = earlier.status == "fixed" and earlier.hash and not earlier.is_here
        if not (was_fixed and located.remark.scanned and located.remark.status == "open"):
            return False
        is_present = "SELECT 1 FROM chunks WHERE hash = ?"
        return bool(self._work.db.row(is_present, located.place.get("hash")))

    def _on_same_code(self, arrivals: list[Arrival]) -> None:
        at: dict[tuple[object, ...], list[Earlier]] = defaultdict(list)
        for each in self._free.values():
            for id in {each.chunk_id, each.anchor_id}:
                at[each.receipt.topic, id, each.hash, each.offset].append(each)
        for arrival in arrivals:
            there = at.get((arrival.located.remark.topic, *_line_of_chunk(arrival.located)), [])
            if free := [each for each in there if each.id in self._free]:
                unmoved = (each for each in free if each.receipt.position == arrival.position)
                self._pair(arrival, next(unmoved, free[0]), By.CODE)

    def _on_edited_code(self, arrivals: list[Arrival]) -> None:
        in_file: dict[tuple[str, str], dict[str, list[Arrival]]] = {}
        for arrival in arrivals:
            located = arrival.located
            if located.remark.scanned and located.is_current is not False:
                symbols = in_file.setdefault((located.remark.topic, located.path), {})
                symbols.setdefault(located.symbol, []).append(arrival)
        edited = [
            (each, symbols.get(each.symbol) or symbols.get(self._renamed(each), []))
            for each in self._free.values()
            if (symbols := in_file.get((each.receipt.topic, each.file), {}))
            # A commit may have the same definition in another state.
            and (not each.is_here or (self._origin.version.commit and each.symbol))
        ]
        for earlier, around in edited:
            code = self._code(earlier)
            same = [a for a in around if a not in self._matches and code == a.located.code != ""]
            if same:
                nearest = min(same, key=partial(self._distance, earlier)) if same[1:] else same[0]
                self._pair(nearest, earlier, By.CODE)
        for earlier, around in edited:
            if earlier.id in self._free and earlier.status == "open" and earlier.hash:
                heirs = (a for a in around if a not in self._matches)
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
            verdicts = [Match(each, by) for each in free if (by := self._verdict(each, arrival))]
            former = self._free.get(arrival.former_position)
            if former and former.receipt.is_old and former.id != arrival.position:
                verdicts.append(Match(former, By.MISPLACED))
            if verdicts:
                self._pair(arrival, *min(verdicts, key=lambda match: match.by.value))

    def _verdict(self, earlier: Earlier, arrival: Arrival) -> By | None:
        """Whether a remark at a finding's position is that finding."""
        located, receipt, commit = arrival.located, earlier.receipt, self._origin.version.commit
        is_same_file = self._is_repeat or not located.remark.scanned
        corrected = (Basis.HINTED, Basis.ASSUMED) if commit else (Basis.HINTED,)
        if is_same_file and self._origin.basis is Basis.CONFIRMED and receipt.basis in corrected:
            return By.MISPLACED
        if located.passages and _line_of_chunk(located)[1:] == (earlier.hash, earlier.offset):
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
