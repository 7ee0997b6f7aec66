"""The findings of a written report: their count, their table, and each in full."""

from collections import Counter
from collections.abc import Sequence
from textwrap import shorten

from auwai.findings import detail
from auwai.findings.filters import Filter
from auwai.formats import severities
from auwai.formats.phrases import count, place
from auwai.indexer.languages import language_of
from auwai.ledger.marks.finding_queries import Finding
from auwai.reports.markdown_syntax import Lines, block, code, heading, paragraphs, table, text
from auwai.subject.base import EVERYWHERE, Subject

_STATES = {"open": 0, "regressed": 0, "fixed": 1, "dismissed": 2}  # the lowest are listed first
_TITLE_LENGTH = 80
_MOST_CODE_LINES = 60


def in_order(subject: Subject) -> list[Finding]:
    """What still stands comes first, and of that the worst."""
    every = subject.blanked.hide(subject.findings(EVERYWHERE, Filter(all=True)))
    found = [each for each in every if _state(each) in _STATES]
    return sorted(found, key=lambda f: (_STATES[_state(f)], severities.rank(f.severity)))


def _state(finding: Finding) -> str:
    return "regressed" if finding.regressed else finding.status


def summary(found: Sequence[Finding]) -> str:
    """Such as "3 findings: 2 open (1 high, 1 low), 1 fixed." """
    parts = []
    for state in _STATES:
        if these := [each for each in found if _state(each) == state]:
            rated = Counter(severities.key(each.severity) or "not rated" for each in these)
            detailed = state in ("regressed", "open") and any(each.severity for each in these)
            words = ", ".join(f"{number:,} {text(name)}" for name, number in rated.items())
            parts.append(f"{len(these):,} {state}" + f" ({words})" * detailed)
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


def overview(found: Sequence[Finding]) -> Lines:
    rows = (
        [
            str(number),
            _severity(each),
            text(_title(each)[: 2 * _TITLE_LENGTH]),
            code(place(each.path, each.line, each.end_line)),
            _state(each).capitalize() + ", code changed" * (each.stale and each.status == "open"),
        ]
        for number, each in enumerate(found, 1)
    )
    return table(["No.", "Severity", "Finding", "Where", "Status"], rows, right={0})


def _status(finding: Finding) -> str:
    if finding.regressed:
        return "Regressed. It was fixed, and the faulty code is back."
    if finding.status == "open" and finding.stale:
        return "Open. The code has changed since, and nobody has checked whether this still holds."
    if finding.status == "fixed" and not finding.stale:
        return "Fixed. The lines below have not changed."
    return finding.status.capitalize()


def in_full(subject: Subject, level: int, number: int, finding: Finding) -> Lines:
    yield from heading(level, f"{number}. {text(_title(finding))}")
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
    facts = {
        "Severity": _severity(finding),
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
    for each in detail.code_of(subject.work, subject.sources, finding):
        yield from _code(subject.blanked.hide(each))
    for name, said in (("Purpose", finding.purpose), ("Recommendation", finding.recommendation)):
        if said:
            yield from ("", f"**{name}**", *paragraphs(said))
    for comment in finding.comments:
        what = {"open": "Reopened", None: "Comment"}.get(comment.status)
        who = comment.author or comment.session
        about = f" by {code(who)}" if who else ""
        about += f" on {text(comment.time[:10])}" if comment.time else ""
        yield from ("", f"**{what or f'Marked {text(str(comment.status))}'}**{about}")
        yield from paragraphs(comment.text)


def _code(shown: detail.Code) -> Lines:
    where = code(place(shown.path, shown.line, shown.end_line))
    if shown.text is None:
        yield from ("", f"The code at {where} is not at hand.")
        return
    lines = shown.text.split("\n")
    width = len(str(shown.first_line + len(lines) - 1))
    numbered = (
        f"{'>' if shown.line <= n <= shown.end_line else ' '} {n:>{width}}  {line}".rstrip()
        for n, line in enumerate(lines[:_MOST_CODE_LINES], shown.first_line)
    )
    yield from ("", where + ":" if shown.current else f"{where}, as it was then:")
    yield from block(numbered, language_of(shown.path) or "text")
    if len(lines) > _MOST_CODE_LINES:
        yield from ("", f"It goes on for {count(len(lines) - _MOST_CODE_LINES, 'more line')}.")
