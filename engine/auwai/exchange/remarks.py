"""Imported remarks become new findings, or revise those that an earlier import made."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from auwai.errors import InputError
from auwai.exchange import locating, receipts
from auwai.exchange.locating import UNPLACED, Basis, Located, Origin
from auwai.exchange.marks import Remark, figures_of, key_of
from auwai.exchange.matching import Arrival, By, Delivery, Earlier, Match, Matcher
from auwai.exchange.paths import from_root
from auwai.exchange.receipts import WORDS, Receipt
from auwai.findings import neighbours, recording
from auwai.formats import blanked, callees, revisions
from auwai.formats.fields import Fields, later_than
from auwai.formats.finding_lines import Line
from auwai.ledger.journal import Journal
from auwai.ledger.marks import findings
from auwai.workspace import Workspace


class Troubles(NamedTuple):
    """Places, for a warning."""

    unplaced: set[str]  # no code is there, or not the code that the tool saw
    missing: set[str]  # commits that single results are about, and that are not here
    doubtful: set[str]  # other code is there than when the same result was imported


class FindingIntake:
    """Nothing is written until all of the file is known to be sound."""

    def __init__(self, work: Workspace, journal: Journal, file_digest: str, written: str) -> None:
        self._work, self._journal = work, journal
        self._lines: dict[str, Line] = {}  # of new findings
        self.changes: dict[str, Line] = {}  # to earlier ones
        self.news: set[str] = set()  # the ids of those that are new, or say something new
        self.known = 0
        self.keys: list[str] = []  # of what later imports will have seen before
        query = """SELECT value FROM events, json_each(data, '$.remarks')
                   WHERE kind = 'sync' AND action = 'imported'"""
        self._seen = set(work.db.column(query))
        self._met = defaultdict(list)
        for position, _, id in sorted(key.partition("=") for key in self._seen if "=" in key):
            self._met[position].append(id)
        self._is_repeat = not self._note(file_digest)
        self._delivery = Delivery(self._is_repeat, written, journal.commit)

    def _note(self, key: str) -> bool:
        """False if it was seen before."""
        if key in self._seen:
            return False
        self._seen.add(key)
        self.keys.append(key)
        return True

    def write(self) -> None:
        placed = [
            line
            for line in (*self._lines.values(), *self.changes.values())
            if "hash" in line
            and line.get("status", "open") == "open"
            and callees.CALLED not in line
        ]
        called = neighbours.called_by_each(self._work, self._journal, placed) if placed else []
        for line, more in zip(placed, called, strict=True):
            line |= more if more[callees.CALLED] or "id" not in line else {}
        recording.revise_all(self._work, self._journal, self.changes)
        if self._lines:
            recording.append(self._work, self._journal, list(self._lines.values()))

    def _add(self, line: Line) -> None:
        if line["id"] in self._lines or findings.recorded(self._work.db, line["id"]) is not None:
            self.known += 1
        else:
            self._lines[line["id"]] = line
            self.news.add(line["id"])

    def take_ours(self, lines: list[Fields]) -> list[str]:
        """Returns why each that cannot be read is left out."""
        unreadable = []
        for line in lines:
            try:
                self._add(recording.checked(self._work, dict(line)))
            except InputError as error:
                unreadable.append(f"the finding {line.get('id')}: {error}")
        return unreadable

    def take(
        self, remarks: list[Remark], paths: dict[str, str], origin_of: Callable[[Remark], Origin]
    ) -> Troubles:
        arrivals = list(self._arrivals(remarks, paths, origin_of))
        matcher = Matcher(self._work, self._met, self._delivery)
        matches = matcher.match([each for each in arrivals if not each.located.remark.ours])
        troubles = Troubles(set(), set(), set())
        for arrival in arrivals:
            located, match = arrival.located, matches.get(arrival)
            if match and match.by is By.RELAPSE and self._was_placed_here(match.earlier):
                match = None
            id = match.earlier.id if match else self._new_id(arrival)
            line = self._line(id, arrival)
            is_unseen = self._note(_version_key(id, located.remark))
            if match:
                self._revise(match, located, line, is_unseen=is_unseen)
                if arrival.position != match.earlier.receipt.position:
                    self._note(f"{arrival.position}={id}")
            else:
                self._add(line)
            if id in self._lines or "chunk_id" in self.changes.get(id, ()):
                for passage in located.passages:
                    passage.keep_text(self._work.db)
            spot = located.remark.spots[0]
            where = f"{located.path or spot.path}:{spot.line or 1}" if spot.path else "(no place)"
            if located.remark.commit and located.origin.basis is Basis.MISSING:
                troubles.missing.add(located.remark.commit[:12])
            elif id in self._lines and not located.passages and line["status"] == "open":
                troubles.unplaced.add(where)
            if match and match.by is By.DOUBT:
                troubles.doubtful.add(where)
        return troubles

    def _was_placed_here(self, earlier: Earlier) -> bool:
        place = receipts.digits(recording.line_of(self._work.db, earlier.id))["place"]
        return place != earlier.receipt.said.get("place")

    def _arrivals(
        self, remarks: list[Remark], paths: dict[str, str], origin_of: Callable[[Remark], Origin]
    ) -> Iterator[Arrival]:
        equals = Counter[tuple[str, str]]()
        for remark in sorted(remarks, key=lambda remark: remark.spots[0].path):
            spot = remark.spots[0]
            identity = remark.id, paths[spot.path] or spot.path
            former = spot.without_base or spot.path
            if spot.without_base:
                former = from_root(self._work.repo.root, former) or former
            position, former_position = (
                key_of(remark.id, path, equals[identity])[:12] for path in (identity[1], former)
            )
            equals[identity] += 1
            located = locating.locate(remark, paths, origin_of(remark))
            yield Arrival(located, position, former_position, figures_of(remark.text))

    def _new_id(self, arrival: Arrival) -> str:
        """The same in every clone that has the same findings."""
        if arrival.located.remark.ours:
            return arrival.located.remark.id
        id = arrival.position
        while findings.recorded(self._work.db, id):
            id = key_of(id, arrival.located.symbol, arrival.located.code)[:12]
        return id

    def _line(self, id: str, arrival: Arrival) -> Line:
        """With no time, it loses to a verdict on the same finding from any clone."""
        located, remark, origin = arrival.located, arrival.located.remark, arrival.located.origin
        text = "\n".join([remark.text or remark.title or "(no title)", *located.notes])
        fields = {key: getattr(remark, key) for key in (*WORDS, "status", "session")}
        fields |= {"id": id, "text": text, "author": None if remark.scanned else remark.session}
        fields["commit"] = origin.commit or (self._journal.commit if located.passages else None)
        fields[blanked.FIELD] = sorted(located.blanked) or None
        fields["comments"] = [_comment(remark, remark.reason)] if remark.reason else None
        given = {k: v for k, v in (located.place | fields).items() if v not in (None, "")}
        line = recording.checked(self._work, given)
        receipt = Receipt(
            remark.topic,
            arrival.position,
            receipts.digits(line),
            remark.status,
            code=located.code,
            spots=key_of([(each.path, each.line, each.end_line) for each in remark.spots])[:6],
            basis=origin.basis.value,
            names=arrival.figures.names,
            counts=arrival.figures.counts,
            source=located.source,
        )
        return recording.checked(self._work, line | {"imported": receipt.written()})

    def _revise(self, match: Match, located: Located, line: Line, *, is_unseen: bool) -> None:
        earlier, before, now = match.earlier, match.earlier.receipt, receipts.receipt_of(line)
        old = recording.line_of(self._work.db, earlier.id)
        here = receipts.digits(old)
        untouched = {key for key in here if here[key] == before.said.get(key)}
        differing = {key for key in here if here[key] != now.said[key]}
        changes: Line = {}
        receipt = before._replace(status=now.status)
        takes_place = "place" in untouched and self._may_move(match, located, now, is_unseen)
        if takes_place and ("place" in differing or match.by is By.MISPLACED):
            changes |= located.place | {"commit": line.get("commit")}
            receipt = now._replace(said={**before.said, "place": now.said["place"]})
        # An old finding has its further places in its text, until it has them as places.
        keeps_text = before.is_old and not takes_place and len(located.remark.spots) > 1
        if (is_unseen or changes) and not keeps_text:
            words = {key: line.get(key) for key in untouched & differing & set(WORDS)}
            changes |= words
            receipt = receipt._replace(said={**receipt.said, **{k: now.said[k] for k in words}})
        time = later_than(old.get("time", ""))
        receipt = receipt._replace(status_set=before.status_set)
        reason = located.remark.reason
        if not self._is_repeat and _takes_status(old, before, located.remark, is_unseen):
            changes["status"] = now.status
            receipt = receipt._replace(status_set=time)
        elif match.by is By.RELAPSE:
            changes["gone"] = True  # on code that is here, that makes it regressed
        elif match.by is By.CONTRADICTION:
            changes |= {"status": "open", "gone": None}
            reason = "It was marked fixed, but a later scan still reports it."
        if changes.get("status", old["status"]) == now.status:
            changes |= _with_reason(old, _comment(located.remark, reason) | {"time": time})
        if located.blanked - (known := blanked.in_finding(old)):
            changes[blanked.FIELD] = sorted(located.blanked | known)
        if changes and earlier.status != "withdrawn":
            receipt = receipt._replace(names=now.names, counts=now.counts, source=now.source)
            self.changes[earlier.id] = changes | {"imported": receipt.written(), "time": time}
            reworded = not before.is_old and changes.keys() & _news_of(located.remark)
            is_found = earlier.chunk_id == UNPLACED != changes.get("chunk_id", UNPLACED)
            if reworded or is_found or changes.keys() & {"status", "gone"}:
                self.news.add(earlier.id)
                return
        self.known += 1

    def _may_move(self, match: Match, located: Located, now: Receipt, is_unseen: bool) -> bool:
        earlier, before = match.earlier, match.earlier.receipt
        if match.by in (By.MISPLACED, By.RELAPSE):
            return True
        if match.by is By.CONTRADICTION:
            return bool(located.passages)
        if earlier.chunk_id == UNPLACED and located.passages:
            return True
        if not located.remark.scanned:  # it stays as written while the code moves on
            is_redrawn = is_unseen and before.spots != now.spots and bool(located.passages)
            return match.by is By.CODE if before.is_old else is_redrawn
        # A closed finding stays on the code that the verdict was about.
        is_news = not self._is_repeat or bool(located.is_current)
        return match.by in (By.CODE, By.SUCCESSION) and earlier.status == "open" and is_news


def _comment(remark: Remark, text: str) -> Line:
    return {"session": remark.session, "status": remark.status, "text": text}


def _with_reason(old: Line, comment: Line) -> Line:
    """Unless that is the reason that it has."""
    said = revisions.comments(old)
    is_known = old["status"] == comment["status"] and comment["text"] in (c["text"] for c in said)
    return {"comments": [*said, comment]} if comment["text"] and not is_known else {}


def _version_key(id: str, remark: Remark) -> str:
    """Of all that the file says of a finding. An older file must not undo a newer one."""
    return key_of(id, repr(remark))[:16]


def _news_of(remark: Remark) -> set[str]:
    """A tool's text changes only by the numbers in it."""
    return set(WORDS) - ({"text"} if remark.scanned else set())


def _takes_status(old: Line, before: Receipt, remark: Remark, is_unseen: bool) -> bool:
    """The other tool never overrules someone here. Only a scanner reopens what it has closed."""
    if remark.status in (old["status"], before.status):
        return False
    is_untouched = revisions.set_at(old, "status") == before.status_set
    if old["status"] == "open":
        return is_unseen and (is_untouched or before.status == "open")
    return remark.scanned and is_untouched and old["status"] == before.status
