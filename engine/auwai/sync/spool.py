"""Reads that met a busy ledger: kept in `.auwai/spool/`, a file each, until a command has time."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from auwai.errors import InputError
from auwai.formats import disk, source
from auwai.ledger import credit, queries
from auwai.ledger.credit import Sighting
from auwai.ledger.database import Database
from auwai.ledger.events import Actor
from auwai.ledger.journal import Journal
from auwai.ledger.texts import Tree
from auwai.repo import Repo


class Spooled(NamedTuple):
    actor: Actor
    call: str
    sightings: list[Sighting]


def put(repo: Repo, actor: Actor, call: str, sightings: Sequence[Sighting]) -> None:
    path = repo.file(f"spool/{time.time_ns()}-{os.getpid()}.json")
    path.parent.mkdir(exist_ok=True)
    disk.replace(
        path, orjson.dumps({"actor": actor._asdict(), "call": call, "sightings": sightings})
    )


def take(journal: Journal, root: Path, spooled: Spooled) -> None:
    """Two commands may take one file, or one be killed midway: a `call` counts only once."""
    db, tree = journal.db, Tree(journal.db, root)
    if not credit.was_credited(db, spooled.call):
        shifted = [each for seen in spooled.sightings for each in _shifted(db, root, seen)]
        evidence = credit.of_chunks(
            db, tree, credit.matching(db, tree, spooled.sightings + shifted)
        )
        credit.credit(journal, evidence, via="hook", call=spooled.call, by=spooled.actor)


def load(path: Path) -> Spooled:
    try:
        match orjson.loads(path.read_bytes()):
            case {
                "actor": {"session": str() | None as session, "turn": str() | None as turn},
                "call": str(call),
                "sightings": list(entries),
            }:
                return Spooled(
                    Actor(session, turn, agent=True), call, list(map(_sighting, entries))
                )
    except ValueError:
        pass
    raise InputError("it is damaged; delete it")


def _sighting(entry: object) -> Sighting:
    match entry:
        case {"path": str(path), "first_line": int(first), "lines": list(lines)} if (
            0 < first < 2**53 and "\0" not in path and all(isinstance(each, str) for each in lines)
        ):
            return Sighting(path, first, lines)
    raise ValueError(entry)


def _shifted(db: Database, root: Path, seen: Sighting) -> list[Sighting]:
    """The chunks that were seen whole, wherever an edit made since has pushed them."""
    lines = [source.as_text(line) for line in source.read_lines(root, seen.path) or ()]
    shown, current = ("\n".join(["", *each, ""]) for each in (seen.lines, lines))
    found = []
    for chunk in queries.chunks(db, "c.path = ?", seen.path):
        own = lines[chunk.start_line - 1 : chunk.end_line]
        text = "\n".join(["", *own, ""])
        # Of two equal chunks, nothing says which one was seen.
        if text in shown and current.find(text) == current.rfind(text):
            found.append(Sighting(seen.path, chunk.start_line, own))
    return found
