"""The part of the tree that some entry points reach."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from auwai.git.snapshot import is_within
from auwai.ledger.index import partitions, queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge
from auwai.ledger.marks.finding_queries import Finding
from auwai.ledger.summaries import Partition, Status, Sums
from auwai.subject.base import Items, Places
from auwai.subject.tree import overview
from auwai.subject.tree.subject import Tree


class Reached(Tree):
    def _turn(self, path: str | None, symbol: str | None) -> int:
        """0 for what is not reached."""
        return self.reach.turns.get((path or "", symbol or ""), 0) if self.reach else 0

    def _files(self, places: Places) -> list[str]:
        wanted, reached = set(places), self.reach.turns if self.reach else ()
        return sorted(path for path in {path for path, _ in reached} if is_within(path, wanted))

    def chunks(self, places: Places) -> list[Chunk]:
        """Callers before callees."""
        listed = overview.chunks(self.work, self._files(places), self.readers)(self.work.db)
        reached = (chunk for chunk in listed if self._turn(chunk.path, chunk.symbol))
        return sorted(reached, key=lambda chunk: self._turn(chunk.path, chunk.symbol))

    def _findings(self, places: Places, *, closed: bool) -> list[Finding]:
        found = super()._findings(places, closed=closed)
        return [f for f in found if any(self._turn(at.path, at.symbol) for at in f.locations)]

    def _sums(self, places: Places) -> Iterator[tuple[str, Sums]]:
        """Of each chunk that counts, with its file."""
        db, scopes = self.work.db, self.work.repo.config.counted_scopes
        chunks = [chunk for chunk in self.chunks(places) if chunk.scope in scopes]
        judge = Judge(db, self.readers)
        reads = read_queries.on_chunks(db, (chunk.id for chunk in chunks if chunk.read))
        for c in chunks:
            by = judge.read_by(reads[c.id], c.lines) if c.read else None
            sums = Sums(
                chunks=1,
                tokens=c.tokens,
                read_chunks=int(c.read),
                read_tokens=c.read * c.tokens,
                changed_chunks=int(c.changed),
                changed_tokens=c.changed * c.tokens,
                imported_reads=sum(read.claimed or 0 for read in reads[c.id]) if c.read else 0,
                lines=c.lines,
                read_lines=c.read * c.lines,
                human_tokens=(by == "person") * c.tokens,
                agent_tokens=(by == "agent") * c.tokens,
            )
            yield c.path, sums

    def status(self, places: Places, *, as_gate: bool = True) -> Status:
        """The files that are left out are still those of the whole: a callee may lie in a hole."""
        whole, sums = super().status(places, as_gate=as_gate), Sums()
        for _, each in self._sums(places):
            sums = sums.plus(each)
        found = self._findings(places, closed=False)
        return replace(
            whole,
            **sums._asdict(),
            percent=sums.percent(complete=not whole.holes and not whole.doubts),
            findings=sum(each.status == "open" for each in found),
            stale_findings=sum(each.status == "open" and each.stale for each in found),
            regressed_findings=sum(each.regressed for each in found),
            uncounted_chunks=len(self.chunks(places)) - sums.chunks,
            removed_chunks=0,
        )

    def map(self, places: Places, depth: int | None, rows: int | None) -> list[Partition]:
        sums: dict[str, Sums] = defaultdict(Sums)
        for path, each in self._sums(places):
            for id in (path, *partitions.ancestors(path)):
                sums[id] = sums[id].plus(each)
        found = Counter(
            (id, each.stale)
            for each in self._findings(places, closed=False)
            if each.path and each.status == "open"
            for id in (each.path, *partitions.ancestors(each.path))
        )
        tree = [
            replace(
                row,
                **{k: sum for k, sum in sums[row.id]._asdict().items() if k != "imported_reads"},
                percent=sums[row.id].percent(complete=True),
                findings=found[row.id, False] + found[row.id, True],
                stale_findings=found[row.id, True],
            )
            for row in super().map(places, depth, None)
            if row.id in sums
        ]
        while rows and len(tree) > rows and (deepest := max(row.depth for row in tree)) > 1:
            tree = [row for row in tree if row.depth < deepest]
        return tree

    def waiting(self, places: Places) -> Iterator[Items]:
        turns = {
            chunk.id: self._turn(chunk.path, chunk.symbol)
            for chunk in queries.chunks_in(self.work.db, self._files(places))
        }
        each_alone = [
            items._replace(ids=[id], tokens=[tokens], turn=turns[id])
            for items in super().waiting(self._files(places))
            for id, tokens in zip(items.ids, items.tokens, strict=True)
            if turns[id]
        ]
        return iter(sorted(each_alone, key=lambda items: items.turn))
