"""The findings of a written report: their count, their table, and each in full."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten
from typing import NamedTuple

from auwai.findings import detail
from auwai.findings.filters import Filter
from auwai.formats import finding_numbers, severities
from auwai.formats.phrases import count, place
from auwai.indexer.languages import language_of
from auwai.ledger.marks.finding_queries import Finding
from auwai.reports import numbering
from auwai.reports.edition import Edition
from auwai.reports.markdown_syntax import (
    Lines,
    block,
    code,
    heading,
    paragraphs,
    prose,
    table,
    text,
)
from auwai.subject.base import EVERYWHERE, Subject

# The lowest are listed first.
_STATES = {"open": 0, "regressed": 0, "acknowledged": 1, "fixed": 2, "dismissed": 3}
_TITLE_LENGTH = 80
_MOST_CODE_LINES = 60
_MOST_DISMISSED = 100


class Entry(NamedTuple):
    number: str
    finding: Finding


class Listing(NamedTuple):
    entries: list[Entry]
    dismissed: list[Finding]  # before they had a number


def _reported(subject: Subject, edition: Edition) -> list[Finding]:
    every = subject.blanked.hide(subject.findings(EVERYWHERE, Filter(all=True)))
    found = [each for each in every if state(each) in _STATES]
    if edition.comments is False:
        return [replace(f, comments=[c for c in f.comments if c.status]) for f in found]
    return found


def by_urgency(subject: Subject, edition: Edition) -> list[Entry]:
    """What still stands comes first, and of that the worst."""
    found = _reported(subject, edition)
    found.sort(key=lambda each: (_STATES[state(each)], severities.rank(each.severity)))
    return [Entry(str(number), each) for number, each in enumerate(found, 1)]


def by_number(tree: Subject, edition: Edition) -> Listing:
    found, numbers = _reported(tree, edition), numbering.numbers(tree.work.db)
    numbered = sorted((f for f in found if f.id in numbers), key=lambda f: numbers[f.id].order)
    entries = [Entry(str(numbers[each.id]), each) for each in numbered]
    return Listing(entries, [each for each in found if each.id not in numbers])


def state(finding: Finding) -> str:
    return "regressed" if finding.regressed else finding.status


def summary(entries: Sequence[Entry]) -> str:
    """Such as "3 findings: 2 open (1 high, 1 low), 1 fixed." """
    found = sorted((each for _, each in entries), key=lambda f: severities.rank(f.severity))
    parts = []
    for name in _STATES:
        if these := [each for each in found if state(each) == name]:
            rated = Counter(severities.key(each.severity) or "not rated" for each in these)
            detailed = name != "dismissed" and any(each.severity for each in these)
            words = ", ".join(f"{number:,} {text(word)}" for word, number in rated.items())
            parts.append(f"{len(these):,} {name}" + f" ({words})" * detailed)
    return f"{count(len(found), 'finding')}: {', '.join(parts)}." if found else "No findings."


def _title(finding: Finding) -> str:
    """Without one of its own, the start of its text."""
    if finding.title:
        return finding.title
    first = (finding.text or finding.purpose or "").strip().partition("\n")[0]
    short = shorten(first[: 4 * _TITLE_LENGTH], _TITLE_LENGTH, placeholder="…")
    return first[:_TITLE_LENGTH] + "…" if short == "…" else short


def _severity(finding: Finding) -> str:
    return text(severities.key(finding.severity).capitalize())


def _where(finding: Finding) -> str:
    return code(place(finding.path, finding.line, finding.end_line))


def first_cells(entry: Entry) -> list[str]:
    """Its number, severity and title."""
    return [entry.number, _severity(entry.finding), _short_title(entry.finding)]


def _short_title(finding: Finding) -> str:
    return prose(_title(finding)[: 2 * _TITLE_LENGTH])


def short_status(finding: Finding) -> str:
    is_unchecked = finding.stale and finding.status in ("open", "acknowledged")
    is_unchecked |= finding.affected and finding.status == "open"
    return state(finding).capitalize() + ", code changed" * is_unchecked


def overview(entries: Sequence[Entry]) -> Lines:
    rows = ([*first_cells(e), _where(e.finding), short_status(e.finding)] for e in entries)
    return table(["No.", "Severity", "Finding", "Where", "Status"], rows)


def dismissed(found: Sequence[Finding]) -> Lines:
    if not found:
        return
    yield from heading(2, "Considered and dismissed")
    rows = ([_short_title(f), _where(f), prose(f.reason or "")] for f in found[:_MOST_DISMISSED])
    yield from table(["What", "Where", "Why"], rows)
    if len(found) > _MOST_DISMISSED:
        yield from ("", f"And {len(found) - _MOST_DISMISSED:,} more.")


def _status(finding: Finding) -> str:
    if finding.regressed:
        return "Regressed. It was fixed, and the faulty code is back."
    if finding.status == "open" and finding.stale:
        return "Open. The code has changed since, and nobody has checked whether this still holds."
    if finding.status == "open" and finding.affected:
        return "Open. Code that it calls has changed, and nobody has checked whether this holds."
    if finding.status == "acknowledged":
        return "Acknowledged. The risk is accepted." + " The code has changed." * finding.stale
    return finding.status.capitalize()


def described(level: int, entry: Entry) -> Lines:
    """Its heading, its facts and its text."""
    number, finding = entry
    yield from heading(level, f"{number}. {prose(_title(finding))}")
    places = (
        code(place(each.path, each.line, each.end_line))
        + (f" in {code(each.symbol)}" if each.symbol else "")
        for each in finding.locations
    )
    found = [
        f"by {code(who)}" if (who := finding.author or finding.session) else "",
        f"on {text(finding.created[:10])}" if finding.created else "",
        f"at commit {code(finding.commit[:12])}" if finding.commit else "",
    ]
    is_rerated = number[0].isalpha() and number[0] != finding_numbers.letter_of(finding.severity)
    facts = {
        "Severity": (_severity(finding) or "Not rated")
        + " (changed since it was numbered)" * is_rerated,
        "Status": _status(finding),
        "Where": "; ".join(places) + ", which was removed" * (finding.unit == "removed"),
        "Tags": text(", ".join(finding.tags)),
        "Found": " ".join(filter(None, found)),
        "Id": code(finding.id),
    }
    yield ""
    yield from (f"- **{name}:** {value}" for name, value in facts.items() if value)
    if finding.text and finding.text != _title(finding):
        yield from paragraphs(finding.text)


def advice(finding: Finding) -> Lines:
    for name, said in (("Purpose", finding.purpose), ("Recommendation", finding.recommendation)):
        if said:
            yield from ("", f"**{name}**", *paragraphs(said))


def discussion(finding: Finding) -> Lines:
    for comment in finding.comments:
        what = {"open": "Reopened", None: "Comment"}.get(comment.status)
        who = comment.author or comment.session
        about = f" by {code(who)}" if who else ""
        about += f" on {text(comment.time[:10])}" if comment.time else ""
        yield from ("", f"**{what or f'Marked {text(str(comment.status))}'}**{about}")
        yield from paragraphs(comment.text)


def in_full(subject: Subject, level: int, entry: Entry) -> Lines:
    yield from described(level, entry)
    yield from excerpts(subject, entry.finding)
    yield from advice(entry.finding)
    yield from discussion(entry.finding)


def excerpts(subject: Subject, finding: Finding) -> Lines:
    for each in subject.blanked.hide(detail.code_of(subject.work, subject.sources, finding)):
        yield from _code(each, is_fixed=state(finding) == "fixed" and not finding.stale)


def _code(shown: detail.Code, *, is_fixed: bool) -> Lines:
    where = code(place(shown.path, shown.line, shown.end_line))
    if shown.text is None:
        yield from ("", f"The code at {where} is not at hand.")
        return
    lines = shown.text.split("\n")
    width = len(str(shown.first_line + len(lines) - 1))
    numbered = [
        f"{'>' if shown.line <= n <= shown.end_line else ' '} {n:>{width}}  {line}".rstrip()
        for n, line in enumerate(lines, shown.first_line)
    ]
    when = ", as it is now" * is_fixed if shown.current else ", as it was then"
    yield from ("", f"{where}{when}:")
    yield from at_most(_MOST_CODE_LINES, numbered, language_of(shown.path) or "text")


def at_most(most: int, lines: Sequence[str], language: str) -> Lines:
    yield from block(lines[:most], language)
    if len(lines) > most:
        yield from ("", f"It goes on for {count(len(lines) - most, 'more line')}.")
