"""Who read, reviewed and found how much."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from auwai import freshness
from auwai.formats.fields import format_time, time_order
from auwai.formats.tokens import estimate_tokens
from auwai.ledger.judge.readers import Reader, Readers, author_key
from auwai.ledger.marks import finding_queries
from auwai.lineage import old_text
from auwai.workspace import Workspace

_MOST_LINES = 100_000  # of one chunk; another producer may claim any number


@dataclass(frozen=True)
class Activity:
    """One author's work. It stays theirs when the code changes; a second read adds nothing."""

    author: str | None  # None for all who have no name
    sessions: list[str]
    first: str
    last: str
    tokens: int = 0  # read and reviewed
    agent_tokens: int = 0  # of those, by agents
    lines: int = 0  # read
    chunks: int = 0
    units: int = 0  # reviewed
    findings: int = 0
    comments: int = 0
    verified: bool | None = None  # by their signatures; None without `allowed_signers`


class _Deed(NamedTuple):
    reader: Reader
    time: str
    counts: dict[str, int]


def summed(work: Workspace, since: datetime | str | None, by: Sequence[str]) -> list[Activity]:
    """The busiest first."""
    if isinstance(since, str):
        from auwai.formats.dates import parse_date

        since = parse_date(since, datetime.now().astimezone())
    start = time_order(format_time(since)) if since else ""
    freshness.ensure(work)
    deeds = defaultdict(list)
    with work.db.snapshot():
        for source in (_reads, _reviews, _findings):
            for deed in source(work, start, by):
                deeds[author_key(deed.reader)].append(deed)
    found = list(map(_activity, deeds.values()))
    if signatures := work.signatures():
        verified = signatures.verified()
        found = [
            replace(each, verified=signatures.person(each.author) in verified) for each in found
        ]
    return sorted(found, key=lambda each: (-each.tokens, -each.findings, each.author or ""))


def _activity(deeds: list[_Deed]) -> Activity:
    counts: Counter[str] = Counter()
    for deed in deeds:
        counts.update(deed.counts)
        counts["agent_tokens"] += deed.counts.get("tokens", 0) * bool(deed.reader.agent)
    sessions = sorted({deed.reader.session for deed in deeds if deed.reader.session})
    times = sorted((deed.time for deed in deeds if deed.time), key=time_order) or [""]
    sums: dict[str, Any] = {**counts}
    return Activity(deeds[0].reader.author, sessions, times[0], times[-1], **sums)


def _is_wanted(reader: Reader, time: str, start: str, by: Sequence[str]) -> bool:
    return time_order(time) >= start and Readers(by).allow(reader)


def _reads(work: Workspace, start: str, by: Sequence[str]) -> Iterator[_Deed]:
    """Those that a review earned are counted as the review. weAudit knows people by a name that
    is kept as the session."""
    unsized = """SELECT a.hash FROM anchors a JOIN reads r ON r.anchor = a.key
                 WHERE a.chunk IS NULL AND r.tokens IS NULL AND a.hash IS NOT NULL"""
    texts = old_text.find_all(work, work.db.column(unsized), search=False)
    offsets: dict[tuple[str, str], int] = {}  # a bit for each line of a text that an author read
    for author, session, agent, time, text, first, last, tokens, lines in work.db.execute(
        """SELECT iif(r.via = 'weaudit', r.session, r.author), r.session, r.agent, r.time,
                  coalesce(a.hash, a.id), r.first, r.last, coalesce(r.tokens, c.tokens),
                  coalesce(r.lines, c.end_line - c.start_line + 1, 0)
           FROM reads r CROSS JOIN anchors a ON a.key = r.anchor
           LEFT JOIN chunks c ON c.key = a.chunk
           WHERE NOT r.undone AND r.claimed IS NULL
             AND coalesce(r.via, '') NOT IN ('review', 'layout')"""
    ):
        if not _is_wanted(reader := Reader(author, session, agent), time, start, by):
            continue
        if tokens is None:  # an event from before version 5, on code that is gone
            kept = texts.get(text, b"")
            tokens, lines = estimate_tokens(kept), kept.count(b"\n") + 1 if kept else lines
        lines = min(lines, _MOST_LINES)
        span = (first, min(last + 1, lines)) if first is not None else (0, lines)
        before = offsets.get(key := (author_key(reader), text))
        offsets[key] = (before or 0) | ((1 << span[1]) - (1 << min(span)))
        new = offsets[key].bit_count() - (before or 0).bit_count()
        share = tokens * new // lines if lines else 0
        yield _Deed(reader, time, {"tokens": share, "lines": new, "chunks": before is None})


def _reviews(work: Workspace, start: str, by: Sequence[str]) -> Iterator[_Deed]:
    taken = set()
    for author, session, agent, time, step, tokens in work.db.execute(
        """SELECT author, session, agent, time, step, coalesce(entry ->> 'tokens', 0)
           FROM reviews WHERE NOT undone"""
    ):
        reader = Reader(author, session, agent)
        if _is_wanted(reader, time, start, by) and (author_key(reader), step) not in taken:
            taken.add((author_key(reader), step))
            yield _Deed(reader, time, {"tokens": tokens, "units": 1})


def _findings(work: Workspace, start: str, by: Sequence[str]) -> Iterator[_Deed]:
    for finding in finding_queries.findings(work.db, "status <> 'withdrawn'"):
        said = [(Reader(finding.author, finding.session, None), finding.created, "findings")]
        said += ((Reader(c.author, c.session, None), c.time, "comments") for c in finding.comments)
        for reader, time, what in said:
            if _is_wanted(reader, time or "", start, by):
                yield _Deed(reader, time or "", {what: 1})
