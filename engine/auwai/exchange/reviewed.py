"""The lines that weAudit has as audited become reads."""

from dataclasses import dataclass, field

from auwai.exchange.locating import Basis, Origin
from auwai.exchange.marks import Reviewed, key_of
from auwai.exchange.versions import Anchored
from auwai.formats.tokens import estimate_tokens
from auwai.ledger import credit
from auwai.ledger.credit import Evidence
from auwai.ledger.db.database import Database
from auwai.ledger.index.queries import Span
from auwai.ledger.journal import Journal
from auwai.ledger.log.event_types import Anchor, ReadEntry
from auwai.ledger.log.events import Actor


@dataclass
class ReadIntake:
    journal: Journal
    read: set[tuple[str, str | None]] = field(default_factory=set)  # chunks' ids and hashes
    known: int = 0
    unconfirmed: int = 0
    changed: set[str] = field(default_factory=set)  # files whose marks may be about an older text

    def take(self, marks: list[Reviewed], paths: dict[str, str], origin: Origin) -> set[str]:
        """Returns the paths at which no code was found."""
        lost = set()
        for mark in sorted(marks, key=lambda mark: mark.path):
            path = paths[mark.path]
            is_found = self._take(mark, path, origin)
            if not is_found and (mark.span or not origin.version.has(path)):  # else it is empty
                lost.add(path or mark.path)
        return lost

    def _take(self, mark: Reviewed, path: str, origin: Origin) -> bool:
        db, commit = self.journal.db, origin.version.commit
        name = f"weaudit:{key_of(None, mark.author, path, mark.span)}"
        call = f"{name}@{commit.id}" if commit else name
        # Only the user can say that a mark which has counted on one text holds for another too.
        on_any_text = "SELECT 1 FROM calls WHERE call BETWEEN ?1 AND ?1 || '@g'"
        if credit.was_credited(db, call) or (
            origin.basis is not Basis.CONFIRMED and db.row(on_any_text, name)
        ):
            self.known += 1
            return True
        first, last = mark.span or (0, 2**53)
        passages = origin.file(path).passages
        marked = [p for p in passages if p.start_line <= last and p.end_line >= first]
        unread = {}
        for passage in marked:
            span = credit.overlap(passage.start_line, passage.end_line, (first, last))
            if spans := _not_yet_imported(db, passage.anchor, mark.author, span):
                unread[passage] = spans
        in_doubt = origin.basis is Basis.HINTED or path in self.changed
        if origin.basis is Basis.MISSING or (unread and in_doubt):
            self.unconfirmed += 1
        elif unread:
            self._credit(unread, mark.author, call)
        elif marked:
            self.known += 1
        return bool(marked)

    def _credit(self, unread: dict[Anchored, list[Span]], author: str, call: str) -> None:
        evidence = []
        for passage, spans in unread.items():
            length = passage.end_line - passage.start_line + 1
            tokens = None if passage.content is None else estimate_tokens(passage.content)
            entry = ReadEntry(passage.anchor, tokens=tokens, lines=length)
            evidence.append(Evidence(entry, spans, length, passage.content))
            self.read.add((passage.anchor.id, passage.anchor.hash))
            passage.keep_text(self.journal.db)
        by = Actor(author, author="")  # it was not whoever imports it that read the code
        credit.credit(self.journal, evidence, via="weaudit", call=call, by=by, repeatable=True)


def _not_yet_imported(db: Database, anchor: Anchor, author: str, span: Span) -> list[Span]:
    """weAudit joins regions as they grow. Their old lines must not count twice, nor revive."""
    first, last = span
    spans = []
    query = """SELECT coalesce(r.first, 0), coalesce(r.last, ?) FROM anchors a
               JOIN reads r ON r.anchor = a.key
               WHERE a.id = ? AND a.hash IS ? AND r.via = 'weaudit' AND r.session = ? ORDER BY 1"""
    for start, end in db.rows(query, last, anchor.id, anchor.hash, author):
        spans.append((first, min(start - 1, last)))
        first = max(first, end + 1)
    return [(start, end) for start, end in [*spans, (first, last)] if start <= end]
