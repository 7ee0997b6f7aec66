"""The pieces of one file: where each stands in it, and who has read or reviewed it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from auwai import freshness
from auwai.formats import source
from auwai.formats.phrases import spelt_out
from auwai.ledger.credit import joined
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Span
from auwai.ledger.judge import read_queries
from auwai.ledger.judge.judge import Judge
from auwai.ledger.judge.readers import Readers
from auwai.lineage import diffs
from auwai.reports import page_change
from auwai.review import neighbours
from auwai.review.sitting import Sitting
from auwai.subject.base import Subject
from auwai.subject.change.subject import Change
from auwai.viewing.handed import Handed

State = Literal["yours", "others", "changed", "unread", "unsaved"]


@dataclass(frozen=True)
class Piece:
    """A unit; or a chunk, with any neighbours that are too slight to stand alone."""

    handed: list[Handed]
    name: str
    first: int
    last: int
    heading: int  # the line that its lens is over
    in_place: bool  # these lines are all that there is to see of it, which a diff is not
    state: State
    others: list[str]  # who else has done all of it
    begun: list[Span] = field(default_factory=list)  # lines that you have read, short of all

    @property
    def id(self) -> str:
        return self.handed[0].id

    def summary(self, done: str) -> str:
        """`done` is "read" or "reviewed"."""
        if self.state == "unsaved":
            return "Not saved"
        names = ["you"] * (self.state == "yours") + self.others
        said = [f"{done} by {', '.join(names)}"] if names else []
        if self.state == "changed":
            said.insert(0, f"changed since it was {done}")
        if self.begun and self.state != "yours":
            said.append(f"partly {done} by you")
        words = "; ".join(said) or f"not {done}"
        if kind := self.handed[0].kind:
            words = f"{kind} {self.name}: {words}"
        return spelt_out(words[0].upper() + words[1:])


def of_file(sitting: Sitting, path: str, lines: list[bytes]) -> list[Piece]:
    """`lines` are the file's, as it is saved."""
    with sitting.looking() as subject:
        work = subject.work
        if isinstance(subject, Change):
            return list(_of_change(sitting, subject, path, lines))
        if work.db.row("SELECT 1 FROM files WHERE path = ?", path):
            freshness.ensure(work, {path})
        with work.db.snapshot():
            return list(_of_tree(sitting, subject, path, lines))


def _of_tree(sitting: Sitting, tree: Subject, path: str, lines: list[bytes]) -> Iterator[Piece]:
    db, scopes = tree.work.db, tree.work.repo.config.counted_scopes
    chunks = {c.id: c for c in queries.chunks_in(db, [path]) if c.scope in scopes}
    reads, left = read_queries.on_chunks(db, chunks), set(tree.wanted(chunks))
    yours = Judge(db, tree.readers)
    anyone = yours.by(Readers(people=tree.readers.people))
    for group in neighbours.grouped(sitting.offer(list(chunks))) if chunks else ():
        main = next((each for each in group if not neighbours.is_slight(each)), group[0])
        made, length = reads[main.id], chunks[main.id].lines
        people = anyone.of_people().authors(made, length)
        by_agents = anyone.is_read([read for read in made if read.agent], length)
        is_yours = left.isdisjoint(each.id for each in group)
        others = _others(tree, people, by_agents, chunks[main.id].read and main.id in left)
        begun = [
            (each.start_line + (read.first or 0), each.start_line + read.last)
            if read.first is not None
            else (each.start_line, each.end_line)
            for each in group
            for read in yours.weighed(reads[each.id])
            if not read.undone
        ]
        is_read = all(chunks[each.id].read for each in group)
        yield Piece(
            group,
            main.symbol or f"lines {main.start_line}-{main.end_line}",
            first=group[0].start_line,
            last=max(each.end_line for each in group),
            heading=main.start_line,
            in_place=all(_is_in_place(each, lines) for each in group),
            state=_state(group, is_yours, is_read),
            others=others,
            begun=joined(begun),
        )


def _of_change(sitting: Sitting, change: Change, path: str, lines: list[bytes]) -> Iterator[Piece]:
    if not (file := page_change.files_of(change.division).get(path)):
        return
    ids = [unit.id for unit in file.units]
    same = diffs.equal_pairs(file.old.lines, file.new.lines) if file.old and file.new else []
    left, anyone = set(change.wanted(ids)), change.judge().by(Readers(people=change.readers.people))
    for unit, handed in zip(file.units, sitting.offer(ids), strict=True):
        at = unit.new.start_line or page_change.now_at(unit.old.start_line, same)
        first = max(1, min(at, len(lines)))
        people, is_reviewed = anyone.of_people().reviewers(unit), anyone.is_reviewed(unit)
        by_agents = is_reviewed and any(each.reader.agent for each in anyone.vouching_for(unit))
        yield Piece(
            [handed],
            unit.symbol or ("lines" if handed.start_line else path),
            first=first,
            last=max(first, unit.new.end_line),
            heading=first,
            in_place=unit.kind == "added" and _is_in_place(handed, lines),
            state=_state([handed], unit.id not in left, is_reviewed),
            others=_others(change, people, by_agents, is_reviewed and unit.id in left),
        )


def _others(subject: Subject, people: Collection[str], agents: bool, anyone: bool) -> list[str]:
    """Imported marks, and parts that add up, are by `anyone` but have no one name."""
    you = subject.readers.person(subject.work.author())
    names = [name or "someone" for name in sorted(people) if name != you] + ["an agent"] * agents
    return names or ["others"] * anyone


def _state(handed: Sequence[Handed], is_yours: bool, is_done: bool) -> State:
    if is_yours:
        return "yours"
    return "changed" if any(each.changed for each in handed) else "others" if is_done else "unread"


def _is_in_place(handed: Handed, lines: list[bytes]) -> bool:
    there = b"\n".join(lines[handed.start_line - 1 : handed.end_line])
    return not (handed.is_diff or handed.is_note) and handed.text == source.as_text(there)


def followed(pieces: Sequence[Piece], saved: list[bytes], held: list[bytes]) -> Iterator[Piece]:
    """At their lines in text that is not saved."""
    comparison = diffs.Comparison(saved, held)
    for each in pieces if saved and held else ():
        lines = each.first, each.last, each.heading
        first, last, heading = (comparison.follow(line - 1) + 1 for line in lines)
        is_same = saved[each.first - 1 : each.last] == held[first - 1 : last]
        state = each.state if is_same else "unsaved"
        yield replace(each, first=first, last=last, heading=heading, state=state, begun=[])
