"""Choosing among findings, and pointing out a severity that looks misspelt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from auwai.formats import severities
from auwai.ledger.db.database import Database
from auwai.ledger.judge.readers import Reader, Readers
from auwai.ledger.marks.finding_queries import Finding, findings_that_may_say
from auwai.workspace import Workspace


@dataclass(frozen=True)
class Filter:
    """A finding passes if it has one of each list that is given, and all the words of `grep`."""

    stale: bool = False  # only those whose code has changed, gone or come back
    all: bool = False  # those that are closed, withdrawn or elsewhere too
    severity: Sequence[str] = ()
    tags: Sequence[str] = ()
    by: Sequence[str] = ()
    grep: str = ""
    graver: bool = False  # a known severity also stands for graver ones, and for the ungraded

    def __post_init__(self) -> None:
        for field in ("severity", "tags", "by"):
            if isinstance(given := getattr(self, field), str):
                object.__setattr__(self, field, [given])

    def apply(self, found: list[Finding]) -> list[Finding]:
        wanted, tags, by = _folded(self.severity), _folded(self.tags), Readers(self.by)
        grades = map(severities.gravity, wanted.intersection(severities.KNOWN))
        least = min(grades, default=inf) if self.graver else inf
        return [
            each
            for each in found
            if (
                not wanted
                or severities.key(each.severity) in wanted
                or severities.gravity(each.severity) >= least
            )
            and (not tags or not tags.isdisjoint(_folded(each.tags)))
            and by.allow(Reader(each.author, each.session, None))
            and (not self.grep or has_words(each, self.grep))
        ]

    def doubts(self, found: list[Finding]) -> Iterator[str]:
        """Each name that it only nearly shares with these findings."""
        if self.severity:
            yield from _near_severities(_folded(self.severity), found)
        yield from _near("has the tag", self.tags, (tag for each in found for tag in each.tags))
        names = (name for each in found for name in (each.author, each.session) if name)
        yield from _near("is by", self.by, names)


def _folded(names: Iterable[str]) -> set[str]:
    return {part.strip().casefold() for name in names for part in name.split(",")}


def has_words(finding: Finding, words: str) -> bool:
    said = [finding.title, finding.text, finding.recommendation, finding.purpose]
    text = _plain(" ".join(filter(None, [*said, *(each.text for each in finding.comments)])))
    return all(word in text for word in _plain(words).split())


def with_words(db: Database, words: str) -> list[Finding]:
    """The standing findings that have all the words. SQL sifts first: decoding is the cost."""
    longest = max(re.findall("[a-z0-9]*", _plain(words)), key=len)
    return [each for each in findings_that_may_say(db, longest) if has_words(each, words)]


def _plain(text: str) -> str:
    """The same however its accents were typed."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFKC", text).casefold()


def warn_if_misspelt(work: Workspace, severity: str | None) -> None:
    if meant := severities.meant(severity):
        work.warn(f"the severity '{severity}' is kept as typed; did you mean '{meant}'?")


def _near(what: str, wanted: Sequence[str], in_use: Iterable[str]) -> Iterator[str]:
    """For a name that is mistyped, or only the start of one, as `ann` of `ann@example.com`."""
    known = {name.casefold(): name for name in set(in_use)} if wanted else {}
    for name in sorted(_folded(wanted) - known.keys() - {""}):
        from difflib import get_close_matches

        longer = sorted(each for each in known if each.startswith(name))
        for meant in longer[:1] or get_close_matches(name, known, 1, 0.85):
            yield f"no finding here {what} '{name}'; did you mean '{known[meant]}'?"


def _near_severities(wanted: set[str], found: list[Finding]) -> Iterator[str]:
    in_use = {severities.key(each.severity): each for each in found}
    for severity in sorted(wanted - in_use.keys()):
        if meant := severities.meant(severity, in_use):
            yield f"no finding has the severity '{severity}'; did you mean '{meant}'?"
    for severity, one in in_use.items():
        if severity not in wanted and (meant := severities.meant(severity)) in wanted:
            yield (
                f"the severity '{one.severity}' looks misspelt, and is not listed; "
                f"`auwai edit {one.id} --severity {meant}` mends one that has it"
            )
