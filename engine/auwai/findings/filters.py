"""Choosing among findings, and pointing out a severity that looks misspelt."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from auwai.ledger.db.database import Database
from auwai.ledger.judge.readers import Reader
from auwai.ledger.marks.finding_queries import Finding, findings_that_may_say
from auwai.workspace import Workspace

# The worst first. Any other word will do too, and comes after these.
SEVERITIES = (
    "critical",
    "high",
    "error",
    "medium",
    "warning",
    "low",
    "note",
    "informational",
    "info",
)
_ALSO_KNOWN = ("none", "undetermined", "major", "minor", "moderate", "gas")


@dataclass(frozen=True)
class Filter:
    """A finding passes if it has one of each list that is given, and all the words of `grep`."""

    stale: bool = False  # only those whose code has changed, gone or come back
    all: bool = False  # those that are closed, withdrawn or elsewhere too
    severity: Sequence[str] = ()
    tags: Sequence[str] = ()
    by: Sequence[str] = ()
    grep: str = ""

    def __post_init__(self) -> None:
        for field in ("severity", "tags", "by"):
            if isinstance(given := getattr(self, field), str):
                object.__setattr__(self, field, [given])

    def apply(self, work: Workspace, found: list[Finding]) -> list[Finding]:
        if self.severity:
            _point_out_near_misses(work, _folded(self.severity), found)
        if self.tags:
            _suggest(work, "has the tag", self.tags, (tag for each in found for tag in each.tags))
        if self.by:
            names = (name for each in found for name in (each.author, each.session) if name)
            _suggest(work, "is by", self.by, names)
        severities, tags = _folded(self.severity), _folded(self.tags)
        return [
            each
            for each in found
            if (not severities or severity_key(each.severity) in severities)
            and (not tags or not tags.isdisjoint(_folded(each.tags)))
            and (not self.by or Reader(each.author, each.session, None).is_named(self.by))
            and (not self.grep or has_words(each, self.grep))
        ]


def severity_key(severity: str | None) -> str:
    return (severity or "").strip().casefold()


def severity_rank(severity: str | None) -> tuple[int, bool, str]:
    key = severity_key(severity)
    return SEVERITIES.index(key) if key in SEVERITIES else len(SEVERITIES), not key, key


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


def _meant(severity: str, known: Iterable[str]) -> str | None:
    if severity in (*SEVERITIES, *_ALSO_KNOWN):
        return None
    from difflib import get_close_matches

    return next(iter(get_close_matches(severity, set(known) - {severity}, 1, 0.65)), None)


def warn_if_misspelt(work: Workspace, severity: str | None) -> None:
    if meant := _meant(severity_key(severity), SEVERITIES):
        work.warn(f"the severity '{severity}' is kept as typed; did you mean '{meant}'?")


def _suggest(work: Workspace, what: str, wanted: Sequence[str], in_use: Iterable[str]) -> None:
    """For a name that is mistyped, or only the start of one, as `ann` of `ann@example.com`."""
    known = {name.casefold(): name for name in set(in_use)}
    for name in sorted(_folded(wanted) - known.keys() - {""}):
        from difflib import get_close_matches

        longer = sorted(each for each in known if each.startswith(name))
        for meant in longer[:1] or get_close_matches(name, known, 1, 0.85):
            work.warn(f"no finding here {what} '{name}'; did you mean '{known[meant]}'?")


def _point_out_near_misses(work: Workspace, wanted: set[str], found: list[Finding]) -> None:
    in_use = {severity_key(each.severity): each for each in found}
    for severity in sorted(wanted - in_use.keys()):
        if meant := _meant(severity, [*SEVERITIES, *in_use]):
            work.warn(f"no finding has the severity '{severity}'; did you mean '{meant}'?")
    for severity, one in in_use.items():
        if severity not in wanted and (meant := _meant(severity, SEVERITIES)) in wanted:
            work.warn(
                f"the severity '{one.severity}' looks misspelt, and is not listed; "
                f"`auwai edit {one.id} --severity {meant}` mends one that has it"
            )
