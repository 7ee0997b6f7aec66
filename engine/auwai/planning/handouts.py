"""What each session was last handed of a segment."""

from collections.abc import Sequence
from typing import NamedTuple

import orjson

from auwai.errors import TargetError
from auwai.formats.fields import now
from auwai.formats.source import digest
from auwai.ledger.db.database import Database
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import HandedPart, HandedUnit, Lease, ReadEntry
from auwai.ledger.log.events import Actor
from auwai.subject.base import Offer
from auwai.viewing.handed import Handed


class Handout(NamedTuple):
    holder: Actor
    lease: Lease
    done: bool

    def ids(self) -> set[str]:
        _, _, chunks, units, part = self.lease
        ids = {*(entry.at.id for entry in chunks), *(unit.id for unit in units)}
        return ids | {part.id} if part else ids


def _where(db: Database, condition: str, *values: object) -> list[Handout]:
    found = []
    query = f"""SELECT h.segment, h.session, author, agent, done, h.chunks, units, part
                FROM segments s CROSS JOIN handouts h ON h.segment = s.id WHERE {condition}"""
    for segment, session, author, agent, done, chunks, units, part in db.rows(query, *values):
        stored = {"chunks": chunks, "units": units, "part": part}
        lease = {name: orjson.loads(value) for name, value in stored.items()}
        lease |= {"segment": segment, "expires": ""}
        holder = Actor(session or None, None, None if agent is None else bool(agent), author or "")
        found.append(Handout(holder, codec.decode(Lease, lease), bool(done)))
    return found


def to_finish(db: Database, segment: int, session: str | None) -> Handout:
    """The session's. With no session, whoever's it can only be."""
    if not 0 < segment < 2**63 or not db.row("SELECT 1 FROM segments WHERE id = ?", segment):
        raise TargetError(f"there is no segment {segment}; `auwai next` hands one out")
    handouts = _where(db, "s.id = ?", segment)
    if not handouts:
        raise TargetError(f"segment {segment} has not been handed out; get one with `auwai next`")
    chosen = [each for each in handouts if each.holder.session == session]
    if not chosen and session is None:
        chosen = [each for each in handouts if not each.done] or handouts[:1]
    if len(chosen) == 1:
        return chosen[0]
    holders = ", ".join(each.holder.session or "a reader with no session" for each in handouts)
    raise TargetError(
        f"segment {segment} was handed to {holders}; pass the same --session as to `auwai next`"
    )


def of_earlier_plans(db: Database, plan: int, session: str | None) -> list[Handout]:
    """Those that other sessions still hold."""
    live = """s.plan IN (SELECT id FROM plans WHERE id < ?) AND s.status = 'leased'
              AND s.expires > ? AND h.session = coalesce(s.session, '') AND s.session IS NOT ?"""
    return _where(db, live, plan, now(), session)


def resume_at(db: Database, segment: int, session: str | None, offer: Offer) -> int:
    """How much of the text the session was handed and has confirmed, in characters. After any edit
    that is nothing, so the parts that earn credit are all of one text."""
    for _, lease, done in _where(db, "s.id = ? AND h.session = ?", segment, session or ""):
        if lease.part and lease.part.digest == _digest(offer):
            return lease.part.resume if done else lease.part.start
    return 0


def lease_of(segment: int, expires: str, offers: Sequence[Offer], pieces: list[Handed]) -> Lease:
    """For handing out these `pieces` of the offers. Only the first may be a part."""
    earned = [
        offer.earns for offer, each in zip(offers, pieces, strict=False) if not each.chars_after
    ]
    first, part = pieces[0], None
    if first.chars_before or first.chars_after:
        resume = first.chars_after and len(offers[0].handed.text or "") - first.chars_after
        part = HandedPart(first.id, _digest(offers[0]), first.chars_before, resume)
    chunks = [each for each in earned if isinstance(each, ReadEntry)]
    units = [each for each in earned if isinstance(each, HandedUnit)]
    return Lease(segment, expires, chunks, units, part)


def still_offered(lease: Lease, offers: Sequence[Offer]) -> dict[str, str]:
    """By id, each text as it was handed out, unless it has changed since."""
    texts, part = {}, lease.part
    leased = [*map(_gist, lease.chunks), *map(_gist, lease.units)]
    for offer in offers:
        id, text = offer.handed.id, offer.handed.text or ""
        if part and part.digest == _digest(offer):
            texts[id] = text[part.start : part.resume or None]
        elif _gist(offer.earns) in leased:
            texts[id] = text
    return texts


def _gist(earns: ReadEntry | HandedUnit) -> object:
    """Without what only places it among its neighbours, which may change."""
    if isinstance(earns, ReadEntry):
        return earns._replace(at=earns.at._replace(after=""))
    return earns.id, earns.step.old, earns.step.new, list(earns.step.hunks)


def _digest(offer: Offer) -> str:
    return digest(orjson.dumps([offer.handed.text, codec.encode(offer.earns)]))
