"""The fix review: what became of each finding since the audited commit, and what else changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from auwai.findings import recording
from auwai.formats import callees
from auwai.formats.phrases import count, share
from auwai.git import writers
from auwai.ledger.index import queries
from auwai.ledger.judge import read_queries
from auwai.ledger.marks import findings as stored
from auwai.ledger.marks.finding_queries import Finding
from auwai.lineage.differences import Difference
from auwai.reports.edition import Edition
from auwai.reports.markdown import findings, scope
from auwai.reports.markdown.findings import Entry
from auwai.reports.markdown_syntax import Lines, code, heading, table, text
from auwai.subject.base import EVERYWHERE
from auwai.subject.change.subject import Change
from auwai.subject.opening import open_subject

_MOST_DIFF_LINES = 120
_MOST_FILES = 200


def report(change: Change, edition: Edition) -> Lines:
    status, division = change.status(EVERYWHERE), change.division
    entries = findings.by_number(open_subject(change.work, None), edition).entries
    fixes = _touching(change, (each.finding for each in entries))
    title = f"{edition.title}: fix review" if edition.title else None
    yield from scope.opening(change, edition._replace(title=title), "Fix review of")
    yield from ("", findings.summary(entries))
    if status.units:
        units = f"{status.reviewed_units:,} of {count(status.units, 'edit')}"
        done = f"{units}, in {count(status.files, 'file')}"
        yield f"**{share(status.percent)}** of the changes since the audit is reviewed: {done}."
    else:
        yield "Nothing has changed since the audit."
    reviews = _Reviews(change)
    rows = (_row(each, fixes[each.finding.id], reviews) for each in entries)
    if entries:
        yield from table(["No.", "Severity", "Finding", "Status", "Its edits reviewed by"], rows)
    yield from heading(2, "Scope")
    commits = {"Audited commit": code(division.span.tip), "Reviewed commit": scope.commit(change)}
    if division.commit != division.span.tip:
        commits["Compared from"] = f"{code(division.commit)}, the last commit that both have"
    yield from scope.facts(change, commits, status.doubts)
    if entries:
        yield from heading(2, "Findings")
    for entry in entries:
        yield from _in_full(change, entry, fixes[entry.finding.id], reviews)
    shown = {unit for units in fixes.values() for unit in units}
    yield from _rest(change, [each for each in division.differences if each not in shown], reviews)


def _touching(change: Change, found: Iterable[Finding]) -> dict[str, list[Difference]]:
    """By id, the units that edit a finding's code, or what that calls. Its code may be on either
    side of them, or may have been a state in between."""
    edits = [d for d in change.division.differences if d.kind not in ("layout", "moved", "dropped")]
    by_code: dict[tuple[str | None, str | None], list[Difference]] = defaultdict(list)
    for unit in edits:
        rows = (row for side in (unit.old, unit.new) for row in side.chunks)
        names = {(row.path, name) for row in rows for name in (row.hash, row.symbol) if name}
        for name in names if unit.symbol else {*names, (unit.path, "")}:
            by_code[name].append(unit)
    result = {}
    for finding in found:
        units: list[Difference] = []
        for part in stored.parts(change.work.db, finding.id):
            # Code outside any definition has no name, so then the rest of its file must do.
            names_in_turn = (part.hash, part.symbol or ("" if part.stale else None))
            units += next(filter(None, (by_code.get((part.path, n)) for n in names_in_turn)), [])
        line = recording.line_of(change.work.db, finding.id)
        helpers = callees.FIXED_IN if finding.status == "fixed" else callees.CALLED
        for callee in callees.read(line, helpers):
            units += by_code.get((callee.path, callee.symbol), [])
        result[finding.id] = list(dict.fromkeys(units))
    return result


class _Reviews:
    def __init__(self, change: Change) -> None:
        self._judge, self._db, root = change.judge(), change.work.db, change.work.repo.root
        self._commits = defaultdict(list)
        made = writers.commits_of(root, change.division.span)[::-1]
        for commit, changed in writers.edits_of(root, made):
            self._commits[changed.name].append(commit.id)

    def who(self, units: Sequence[Difference]) -> str:
        """Empty if nobody has reviewed any."""
        done = list(filter(self._judge.is_reviewed, units))
        if not done and (readers := set.intersection(*map(self._readers, units))):
            return f"{', '.join(map(scope.name_of, sorted(readers)))} (the new code, not the diff)"
        authors = sorted({name for unit in done for name in self._judge.reviewers(unit)})
        names = ", ".join(map(scope.name_of, authors)) or "several people, each in part"
        part = f" (only {len(done):,} of {count(len(units), 'edit')})" * (len(done) < len(units))
        return names + part if done else ""

    def _readers(self, unit: Difference) -> set[str]:
        """Those who have read all of its new text."""
        chunks = queries.chunks_by_id(self._db, [row.id for row in unit.new.chunks])
        reads = read_queries.on_chunks(self._db, (chunk.id for chunk in chunks))
        authors = [self._judge.authors(reads[chunk.id], chunk.lines) for chunk in chunks]
        return set.intersection(*authors) if authors else set()

    def commits(self, units: Sequence[Difference]) -> str:
        ids = dict.fromkeys(id for unit in units for id in self._commits[unit.path])
        return scope.some([code(id[:12]) for id in ids])


def _row(entry: Entry, units: Sequence[Difference], reviews: _Reviews) -> list[str]:
    who = (reviews.who(units) or "**Nobody**") if units else "Not edited"
    return [*findings.first_cells(entry), findings.short_status(entry.finding), who]


def _in_full(change: Change, entry: Entry, units: Sequence[Difference], reviews: _Reviews) -> Lines:
    finding = entry.finding
    is_fixed = findings.state(finding) == "fixed"
    yield from findings.described(3, entry)
    if not is_fixed:
        yield from findings.excerpts(change, finding)
    yield from findings.advice(finding)
    if units:
        yield from ("", "**The fix**" if is_fixed else "**Edits since the audit**")
    elif is_fixed:
        yield from (
            "",
            "Its own code was not edited. Any fix is among the other changes.",
        )
    if commits := reviews.commits(units):
        files = "these files" if len({unit.path for unit in units}) > 1 else "this file"
        yield from ("", f"Commits to {files}: {commits}.")
    for unit in units:
        name = " ".join(filter(None, [code(unit.path), code(change.blanked.hide(unit.symbol))]))
        who = reviews.who([unit])
        yield from ("", f"{name}, {f'reviewed by {who}' if who else '**not reviewed**'}:")
        if diff := change.blanked.hide(unit.diff).rstrip("\n"):
            yield from findings.at_most(_MOST_DIFF_LINES, diff.split("\n"), "diff")
        else:
            yield from ("", text(unit.note))
    yield from findings.discussion(finding)


def _rest(change: Change, units: Sequence[Difference], reviews: _Reviews) -> Lines:
    yield from heading(2, "What else changed")
    by_file = defaultdict(list)
    for unit in units:
        by_file[unit.path].append(unit)
    rows = [
        [code(path), _what(change, some), reviews.who(some) or "**Nobody**"]
        for path, some in list(by_file.items())[:_MOST_FILES]
    ]
    yield from table(["File", "What", "Reviewed by"], rows) if rows else ("", "Nothing.")
    command = f"auwai changes --base {change.division.span.tip[:12]}"
    yield from scope.rest(len(by_file), _MOST_FILES, "file", command)


def _what(change: Change, units: Sequence[Difference]) -> str:
    """Such as "Modified `a`, `b`. Added `c`." """
    by_verb: dict[str, list[str]] = defaultdict(list)
    for unit in units:
        symbol, note = change.blanked.hide((unit.symbol, unit.note))
        if unit.kind in ("file", "dropped"):
            by_verb["Changed"].append("the file" + f" ({text(note)})" * bool(note))
        else:
            verb = "Reformatted" if unit.kind == "layout" else unit.kind.capitalize()
            by_verb[verb].append(code(symbol) or "top-level lines")
    return " ".join(
        f"{v} {scope.some(list(dict.fromkeys(names)))}." for v, names in by_verb.items()
    )
