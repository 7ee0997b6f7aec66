"""Reads that met a busy or unindexed ledger: kept in `.auwai/spool/`, a file each, for later."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.errors import InputError
from auwai.formats import disk
from auwai.ledger import credit
from auwai.ledger.credit import Sighting
from auwai.ledger.index.sources import Sources
from auwai.ledger.journal import Journal
from auwai.ledger.log.events import Actor
from auwai.ledger.shifted_lines import Shifts
from auwai.repo import Repo


class Spooled(NamedTuple):
    actor: Actor
    call: str
    sightings: list[Sighting]


def put(repo: Repo, actor: Actor, call: str, sightings: Sequence[Sighting]) -> None:
    path = repo.file(f"spool/{time.time_ns()}-{os.getpid()}.json")
    path.parent.mkdir(exist_ok=True)
    spooled = {"actor": actor._asdict(), "call": call, "sightings": sightings}
    disk.replace(path, orjson.dumps(spooled))


def take(journal: Journal, root: Path, spooled: Spooled) -> None:
    """Two commands may take one file, or one be killed midway: a `call` counts only once."""
    db, sources = journal.db, Sources(journal.db, root)
    if not credit.was_credited(db, spooled.call):
        follow = Shifts(db, root).follow
        shifted = [each for seen in spooled.sightings for each in follow(seen.path, seen.lines)]
        parts = credit.matching(db, sources, spooled.sightings + shifted)
        evidence = credit.of_chunks(db, sources, parts)
        credit.credit(journal, evidence, via="hook", call=spooled.call, by=spooled.actor)


def load(path: Path) -> Spooled:
    with suppress(ValueError):
        match orjson.loads(path.read_bytes()):
            case {
                "actor": {"session": str() | None as session, "turn": str() | None as turn},
                "call": str(call),
                "sightings": list(entries),
            }:
                actor = Actor(session, turn, agent=True)
                return Spooled(actor, call, list(map(_sighting, entries)))
    raise InputError("it is damaged; delete it")


def _sighting(entry: object) -> Sighting:
    match entry:
        case {"path": str(path), "first_line": int(first), "lines": list(lines)} if (
            0 < first < 2**53 and "\0" not in path and all(isinstance(each, str) for each in lines)
        ):
            return Sighting(path, first, lines)
    raise ValueError(entry)
