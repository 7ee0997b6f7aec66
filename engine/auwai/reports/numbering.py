"""Numbering findings by severity. A number is kept with its finding, so that the next edition has
it too, from any clone."""

from collections import Counter

import orjson

from auwai import freshness
from auwai.findings import recording
from auwai.formats import finding_numbers, revisions
from auwai.formats.fields import later_than, time_order
from auwai.formats.finding_lines import Line
from auwai.formats.finding_numbers import Given, Number
from auwai.ledger.db.database import Database
from auwai.workspace import Workspace


def numbers(db: Database, *, afresh: bool = False) -> dict[str, Number]:
    """By id. Those that have none yet get the ones that `keep` would give them."""
    given, found = _given(db), dict[str, Number]()
    query = """SELECT id, status, record FROM findings
               WHERE status NOT IN ('withdrawn', 'elsewhere') ORDER BY path, line, id"""
    rows = db.rows(query)
    # What was dismissed before the client heard of it needs no number.
    lines = {
        id: orjson.loads(record)
        for id, status, record in rows
        if status != "dismissed" or (id in given and not afresh)
    }
    last = Counter[str]()
    holders: dict[Number, str] = {}
    # Two clones may have given out one number. It stays with the finding that had it first.
    for id in () if afresh else sorted(given, key=lambda id: (time_order(given[id].time), id)):
        letter, serial = number = given[id].number
        last[letter] = max(last[letter], serial)  # that of a withdrawn one is not used again
        if id in lines and holders.setdefault(number, id) == id:
            found[id] = number
    for id in sorted(lines, key=lambda id: time_order(revisions.created(lines[id]))):
        if id not in found:
            letter = finding_numbers.letter_of(lines[id].get("severity"))
            last[letter] += 1
            found[id] = Number(letter, last[letter])
    return found


def kept(db: Database) -> dict[str, Number]:
    """Only those that a written report has given out."""
    given = _given(db)
    return {id: number for id, number in numbers(db).items() if id in given} if given else {}


def _given(db: Database) -> dict[str, Given]:
    rows = db.rows("""SELECT id, record FROM findings WHERE instr(record, '"numbered"')""")
    return {
        id: each for id, line in rows if (each := finding_numbers.in_finding(orjson.loads(line)))
    }


def keep(work: Workspace, *, afresh: bool) -> None:
    freshness.ensure(work, freshness.Extent.EVERYTHING)
    if not _changes(work.db, afresh):
        return
    if work.db.copy_of and not afresh:
        work.warn(
            "the ledger is read-only, so new findings' numbers may differ in the next edition"
        )
        return
    with freshness.writing(work) as journal:
        recording.revise_all(work, journal, _changes(work.db, afresh))


def _changes(db: Database, afresh: bool) -> dict[str, Line]:
    given, wanted = _given(db), numbers(db, afresh=afresh)
    time = later_than(max((each.time for each in given.values()), key=time_order, default=""))
    changes = {
        id: Given(time, number).written()
        for id, number in wanted.items()
        if id not in given or given[id].number != number
    }
    if afresh:
        dismissed = db.column("SELECT id FROM findings WHERE status = 'dismissed'")
        changes |= {id: {"as": "", "time": time} for id in dismissed if id in given}
    return {id: {finding_numbers.FIELD: each} for id, each in changes.items()}
