"""The written report of a tree, for someone who has never used Auwai."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from auwai.formats.phrases import count, share
from auwai.git.snapshot import is_within
from auwai.ledger.db.database import Database
from auwai.ledger.index import partitions
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.read_counts import Read
from auwai.ledger.judge.readers import Readers
from auwai.ledger.summaries import Status, percent_of
from auwai.reports.edition import Edition
from auwai.reports.markdown import findings, scope
from auwai.reports.markdown_syntax import Lines, code, heading, table, text
from auwai.subject.base import Places, Subject
from auwai.subject.tree import overview

_FOLDER_ROWS = 40
_UNREAD_FILES = 100

Reading = list[tuple[Chunk, set[str]]]  # chunks, each with those who read all of it


def report(subject: Subject, edition: Edition) -> Lines:
    places = subject.places(edition.scope or ())
    status = overview.status(subject.work, places, subject.readers, as_gate=True)
    chunks = [each for each in subject.counted_chunks() if is_within(each.path, set(places))]
    entries, dismissed = findings.by_number(subject, edition)
    yield from scope.opening(subject, edition, "Audit of")
    yield from ("", findings.summary(entries))
    read = f"{status.read_lines:,} of {count(status.lines, 'line')}"
    yield f"**{share(status.percent)}** of the code, by amount of text, has been read: {read}."
    if status.holes:
        yield f"Not in that total: {count(status.holes, 'source file')} that could not be opened."
    if entries:
        yield from findings.overview(entries)
    yield from heading(2, "Scope")
    files = count(len({chunk.path for chunk in chunks}), "file")
    where = f" in {', '.join(map(code, places))}" * any(places)
    kinds = ", ".join(subject.work.repo.config.counted_scopes)
    first = _commits(subject, edition) | {"Code": f"{files}{where}, of these kinds: {kinds}"}
    yield from scope.facts(subject, first, status.doubts)
    if entries:
        yield from heading(2, "Findings")
    for entry in entries:
        yield from findings.in_full(subject, 3, entry)
    yield from findings.dismissed(dismissed)
    yield from _read(subject, places, status, chunks)
    yield from _unread(status, chunks)
    yield from _left_out(subject, places)


def _commits(subject: Subject, edition: Edition) -> dict[str, str]:
    now = scope.commit(subject)
    if not edition.commit or now == code(edition.commit):
        return {"Commit": now}
    return {"Audited commit": code(edition.commit), "Lines and figures are those of": now}


def _read(subject: Subject, places: Places, status: Status, chunks: list[Chunk]) -> Lines:
    yield from heading(2, "What was read")
    yield ""
    yield "Code counts as read if someone recorded reading it, and it has not changed since."
    yield "Blank lines between definitions are not counted."
    work, readers = subject.work, subject.readers
    read = [chunk for chunk in chunks if chunk.read]
    reading = _reading(work.db, read, readers)
    within: dict[str, set[str]] = defaultdict(set)
    for path, in_file in groupby(reading, lambda each: each[0].path):
        authors = {author for _, names in in_file for author in names}
        for id in (path, *partitions.ancestors(path)):
            within[id] |= authors
    tree = subject.map(places, None, _FOLDER_ROWS)
    parents = {part.parent for part in tree}
    rows = []
    for part in tree:
        is_unread_file = not part.read_tokens and not part.id.endswith("/")  # the next table has it
        if part.id not in parents and not is_unread_file:
            names = ", ".join(map(scope.name_of, sorted(within[part.id])))
            rows.append([code(part.id), f"{part.lines:,}", share(part.percent), names])
    if rows:
        yield from table(["Path", "Lines", "Read", "Readers"], rows, right={1, 2})
    if read:
        yield from _readers(status, reading, _reading(work.db, read, replace(readers, human=True)))


def _reading(db: Database, read: list[Chunk], readers: Readers) -> Reading:
    """What came from weAudit has no author, but its session is a person's name."""
    judge, reads = Judge(db, readers), read_queries.on_chunks(db, (chunk.id for chunk in read))

    def named(read: Read) -> Read:
        return read._replace(author=read.session) if read.via == "weaudit" else read

    def authors(chunk: Chunk) -> set[str]:
        own = list(map(named, reads[chunk.id]))
        spelt = {(r.author or "").casefold(): r.author or "" for r in own if r.via == "weaudit"}
        return {spelt.get(name, name) for name in judge.authors(own, chunk.lines)}

    return [(chunk, authors(chunk)) for chunk in read]


def _readers(status: Status, reading: Reading, in_person: Reading) -> Lines:
    lines, own = (_by_author(each, lambda chunk: chunk.lines) for each in (reading, in_person))
    tokens = _by_author(reading, lambda chunk: chunk.tokens)

    def row(author: str) -> list[str]:
        is_all = tokens[author] == status.tokens
        percent = 100 if is_all else percent_of(tokens[author], status.tokens)
        return [scope.name_of(author), f"{lines[author]:,}", share(percent), f"{own[author]:,}"]

    names = ["Reader", "Lines", "Share", "Lines read in person"][: 3 if own == lines else 4]
    ranked = sorted(lines, key=lambda author: (-tokens[author], author))
    if ranked:
        yield from table(names, (row(each)[: len(names)] for each in ranked), right={1, 2, 3})
    if own != lines:
        yield from ("", "The rest was read by the reader's AI agent, or the record does not say.")
    if shared := sum(chunk.lines for chunk, authors in reading if not authors):
        yield from ("", f"Read in parts, with no one reader seeing all: {count(shared, 'line')}.")


def _by_author(reading: Reading, size: Callable[[Chunk], int]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for chunk, authors in reading:
        totals.update(dict.fromkeys(authors, size(chunk)))
    return totals


def _unread(status: Status, chunks: list[Chunk]) -> Lines:
    yield from heading(2, "What was not read")
    files = [list(group) for _, group in groupby(chunks, lambda chunk: chunk.path)]
    files = [file for file in files if not all(chunk.read for chunk in file)]
    largest = sorted(files, key=lambda file: -sum(c.tokens for c in file if not c.read))
    rows = []
    for file in sorted(largest[:_UNREAD_FILES], key=lambda file: file[0].path):
        lines = _ranges(file) if any(chunk.read for chunk in file) else "all"
        note = " (some were read, and have changed since)" * any(chunk.changed for chunk in file)
        rows.append([code(file[0].path), lines + note])
    if files:
        yield from table(["File", "Lines"], rows)
    else:
        yield from ("", "Nothing that is in the count.")
    yield from scope.rest(len(files), _UNREAD_FILES, "file", "auwai chunks --unread")
    if status.removed_chunks:
        removed = count(status.removed_chunks, "piece")
        yield from ("", f"Removed after being read, with no review of that: {removed} of code.")


def _ranges(file: Sequence[Chunk]) -> str:
    runs = [list(run) for is_read, run in groupby(file, lambda chunk: chunk.read) if not is_read]
    spans = [(run[0].start_line, max(chunk.end_line for chunk in run)) for run in runs]
    return scope.some([f"{first}-{last}" if last > first else str(first) for first, last in spans])


def _left_out(subject: Subject, places: Places) -> Lines:
    by_reason = defaultdict(list)
    for file in (f for p in places for f in overview.left_out(subject.work, p, as_gate=True)):
        reason = str(file.reason).removeprefix("scope ")
        why = f"source that could not be opened: {reason}" if file.hole else reason
        by_reason[why].append(file)
    rows = [
        [text(reason), f"{len(files):,}", scope.some([code(file.path) for file in files])]
        for reason, files in sorted(by_reason.items(), key=lambda each: not each[1][0].hole)
    ]
    if rows:
        yield from heading(2, "What is left out of the count")
        yield from table(["Why", "Files", "Which"], rows, right={1})
