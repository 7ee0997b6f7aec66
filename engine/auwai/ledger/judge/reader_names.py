"""Catching a mistyped reader: `--not-by ann` would let all of ann@example.com's reads count."""

from collections.abc import Iterator
from difflib import get_close_matches

from auwai.ledger.db.database import Database
from auwai.ledger.judge.readers import Readers

_LIKENESS = 0.75  # one wrong letter in four


def doubts(db: Database, readers: Readers) -> Iterator[str]:
    """A warning for each name that nobody has, but somebody nearly has."""
    unknown = {name.strip().casefold(): name for name in (*readers.by, *readers.not_by)}
    known: dict[str, str] = {}
    if not unknown:
        return
    for row in db.rows(
        """SELECT DISTINCT author, session FROM reads
           UNION ALL SELECT DISTINCT author, session FROM reviews"""
    ):
        for name in filter(None, row):
            unknown.pop(name.casefold(), None)
            known.setdefault(_before_the_domain(name), name)
        if not unknown:
            return
    for name in unknown.values():
        for close in get_close_matches(_before_the_domain(name), known, 1, _LIKENESS):
            yield f"nobody has read anything as {name}; did you mean {known[close]}?"


def _before_the_domain(name: str) -> str:
    """Colleagues' addresses are alike in all the rest."""
    return name.strip().casefold().partition("@")[0]
