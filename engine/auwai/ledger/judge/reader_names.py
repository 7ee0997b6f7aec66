"""The names in a choice of readers: whose they are, and which look mistyped."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from auwai.formats import mailmap
from auwai.ledger.db.database import Database
from auwai.ledger.judge.readers import Readers, is_address

_LIKENESS = 0.75  # one wrong letter in four
_NAMES = """SELECT DISTINCT author, session FROM reads
            UNION ALL SELECT DISTINCT author, session FROM reviews"""


def identified(db: Database, readers: Readers, map_file: bytes) -> Readers:
    """So that a person is one under all their addresses, and no session passes for an author."""
    people = mailmap.people(map_file)
    if not all(map(is_address, (*readers.by, *readers.not_by))):
        authors = {author.casefold() for author, _ in db.rows(_NAMES) if author}
        people = {author: author for author in authors} | people
    return replace(readers, people=people)


def doubts(db: Database, readers: Readers) -> Iterator[str]:
    """For each name that nobody has, but somebody nearly has: `--not-by ann` would let all of
    ann@example.com's reads count."""
    unknown = {readers.person(name): name for name in (*readers.by, *readers.not_by)}
    known: dict[str, str] = {}
    for row in db.rows(_NAMES) if unknown else ():
        for name in filter(None, row):
            unknown.pop(readers.person(name), None)
            known.setdefault(_before_the_domain(name), name)
    for name in unknown.values():
        for close in get_close_matches(_before_the_domain(name), known, 1, _LIKENESS):
            yield f"nobody has read anything as {name}; did you mean {known[close]}?"


def _before_the_domain(name: str) -> str:
    """Colleagues' addresses are alike in all the rest."""
    return name.strip().casefold().partition("@")[0]
