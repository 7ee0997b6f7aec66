"""The written report of a change, short enough for a pull request's comment."""

from collections import Counter
from collections.abc import Iterable, Sequence

from auwai.formats.blanked import Blanked
from auwai.formats.phrases import count, place, share
from auwai.lineage.differences import Difference
from auwai.reports.edition import Edition
from auwai.reports.markdown import findings, scope
from auwai.reports.markdown.findings import Entry
from auwai.reports.markdown_syntax import Lines, code, heading, paragraphs, prose, table, text
from auwai.subject.base import EVERYWHERE, Subject
from auwai.subject.change.subject import Change

MAX_CHARACTERS = 65_000  # GitHub refuses a comment of more than 65,536
_TABLE_CHARACTERS = 15_000
_MOST_ROWS = 50


def report(subject: Change, edition: Edition) -> list[str]:
    status, found = subject.status(EVERYWHERE), findings.by_urgency(subject, edition)
    base = code(status.base)
    lines = list(heading(2, prose(edition.title or "") or f"Review of the change since {base}"))
    if edition.client:
        lines += ("", f"Prepared for {text(edition.client)}")
    lines += (*paragraphs(edition.summary or ""), "")
    if status.units:
        units = f"{status.reviewed_units:,} of {count(status.units, 'unit')}"
        done = f"{units}, in {count(status.files, 'file')}"
        lines.append(f"**{share(status.percent)}** has been reviewed: {done}.")
    else:
        lines.append("Nothing has changed.")
    lines.append(findings.summary(found))
    commits = {"From": code(status.merge_base), "To": scope.commit(subject)}
    lines += scope.facts(subject, commits | {"Reviewers": _reviewers(subject)}, status.doubts)
    lines += _left(subject)
    if found:
        lines += _findings(subject, found, status.base, MAX_CHARACTERS - _size(lines))
    return lines


def _size(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def _reviewers(change: Change) -> str:
    judge, all_units = change.judge(), change.division.differences
    units = Counter(author for each in all_units for author in sorted(judge.reviewers(each)))
    ranked = units.most_common(_MOST_ROWS)
    return ", ".join(f"{scope.name_of(name)} ({count(n, 'unit')})" for name, n in ranked)


def _fitting(whole_table: Iterable[str]) -> tuple[list[str], int]:
    """Its first rows, and how many those are."""
    lines = list(whole_table)
    while _size(lines) > _TABLE_CHARACTERS:
        lines.pop()
    return lines, len(lines) - 3


def _left(change: Change) -> Lines:
    left = [each.difference for each in change.judged(EVERYWHERE) if not each.reviewed]
    if not left:
        return
    yield from heading(3, "Not reviewed")
    yield from ("", "A unit is one definition, run of text or file that the change touches.")
    rows = (_row(unit, change.blanked) for unit in left[:_MOST_ROWS])
    lines, shown = _fitting(table(["Change", "Where", "What"], rows))
    yield from lines
    command = f"auwai changes --base {change.division.base} --unreviewed"
    yield from scope.rest(len(left), shown, "unit", command)


def _row(unit: Difference, blanked: Blanked) -> list[str]:
    side = unit.old if unit.kind == "removed" else unit.new
    where = code(place(unit.path, side.start_line, side.end_line))
    what = code(blanked.hide(unit.symbol)), text(blanked.hide(unit.note))
    return [unit.kind, where, " ".join(filter(None, what))]


def _findings(subject: Subject, found: Sequence[Entry], base: str, room: int) -> Lines:
    listed, shown = _fitting(findings.overview(found[:_MOST_ROWS]))
    lines = [*heading(3, "Findings"), *listed]
    command = f"auwai findings --base {base} --all"
    lines += scope.rest(len(found), shown, "finding", command)
    yield from lines
    room -= _size(lines)
    for entry in found[:shown]:
        in_full = list(findings.in_full(subject, 4, entry))
        if (room := room - _size(in_full)) < 0:
            yield from (
                "",
                f"From no. {entry.number} on there is no room here; see {code(command)}.",
            )
            return
        yield from in_full
