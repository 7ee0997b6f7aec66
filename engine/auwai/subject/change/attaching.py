"""Which findings are about a change.

This goes by their lines and by git alone, so every clone gives one answer, with or without an
index or the commit on which a finding was made.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from auwai.formats.finding_lines import Line
from auwai.git import commits, history, writers
from auwai.indexer import past
from auwai.ledger.marks import anchors, finding_places
from auwai.lineage import likeness, sketch
from auwai.lineage.differences import Difference
from auwai.subject.change.division import Division
from auwai.workspace import Workspace

_NAMES = ("path", "symbol", "hash", "chunk_id")


class _Spot(NamedTuple):
    """One of a finding's places, as it was recorded."""

    path: str
    symbol: str
    hash: str
    chunk_id: str
    line: int
    may_move: bool  # no other chunk had its text


def units_of(work: Workspace, change: Division, lines: Iterable[Line]) -> dict[str, Difference]:
    """The unit of each finding that has one. Several lines may have the same id."""
    index, found = _Index(work, change), {}
    unsure = defaultdict(list)  # by file: whether they stay depends on the base's history
    for line in lines if change.differences else ():
        for spot in _spots(line):
            if unit := index.with_text(spot, line):
                found[line["id"]] = unit
                break
            is_near = change.is_tree or index.at_place(spot) or index.was_made_here(line)
            if not index.still_has(spot) and (is_near or index.alike(spot, line)):
                unsure[spot.path].append((line, spot))
    last = change.commit or change.span.head
    names = {path: f"{last}:./{path}" for path in unsure if "\0" not in path}
    on_base = commits.blobs(work.repo.root, names.values())
    for path, in_file in unsure.items():
        # Most are still there, and a search runs git several times for each file.
        old = past.texts_in(work.cache, work.repo, path, on_base.get(names.get(path, ""), b""))
        lacking = [each for each in in_file if each[1].hash not in old]
        if marks := {spot.hash: str(line.get("commit")) for line, spot in lacking}:
            old |= past.search(work.cache, work.repo, path, marks, last)
        for line, spot in in_file:
            if unit := index.after_edits(spot, line, was_on_base=spot.hash in old):
                found.setdefault(line["id"], unit)
    return found


def unchanged(change: Division, lines: Iterable[Line]) -> set[str]:
    """The findings whose code is all in the change's files as it was when they were made."""
    texts = {row.hash for _, new in change.pairs if new for row in new.chunks}
    units = {each.id for each in change.differences}

    def holds(line: Line, spot: _Spot) -> bool:
        if line.get("unit") == "file":
            return spot.hash in units
        return not spot.hash or (spot.hash in texts) != (line.get("unit") == "removed")

    return {line["id"] for line in lines if all(holds(line, spot) for spot in _spots(line))}


def place_now(change: Division, unit: Difference, line: Line) -> tuple[str, int | None]:
    """The file and line at which to point."""
    for row in unit.new.chunks:
        if row.hash == line.get("hash"):
            return unit.path, min(row.start_line + int(line.get("offset") or 0), row.end_line)
    if change.is_tree and unit.symbol != line.get("symbol", ""):  # any unit is as near as this
        return line.get("path", unit.path), None
    return unit.path, unit.new.start_line or None


def _spots(line: Line) -> Iterator[_Spot]:
    for place in (line, *finding_places.others(line)):
        path, symbol, hash, id = (str(place.get(key) or "") for key in _NAMES)
        yield _Spot(path, symbol, hash, id, place.get("line") or 0, place.get("unique") is True)


class _Index:
    """The units of a change, by all that a finding may know them by. The first has the claim."""

    def __init__(self, work: Workspace, change: Division) -> None:
        self._work, self._change = work, change
        self._new_files = {file.path: pair.new for pair in change.pairs for file in pair if file}
        self._sketch = cache(lambda unit: sketch.features(sketch.of(unit.new.content or b"")))

    @cached_property
    def _units(self) -> dict[object, Difference]:
        judge = self._change.judge(self._work.db)
        found: dict[object, Difference] = {}
        reviewed_at: list[set[str | None]] = []
        for unit in reversed(self._change.differences):
            sides = [side for side in (unit.old, unit.new) if side.chunks]
            keys: list[object] = [unit.id, *(side.version[:2] for side in sides)]
            paths = unit.paths if unit.kind != "dropped" else ()
            keys += (("file", path) for path in paths)
            for row in (row for side in sides for row in side.chunks):
                keys += (row.id, ("text", row.hash), ("text", row.hash, row.path))
            keys += (("earlier", each.entry.new.hash) for each in judge.chain(unit))
            reviewed_at.append({review.commit for review in judge.vouching_for(unit)})
            if unit.kind == "file":
                keys.append(("whole", unit.path))
            found |= dict.fromkeys(keys, unit)
        # A commit at which some of it was reviewed. If all of it was, it has gained no code since
        # that could be a finding's.
        some = set().union(*reviewed_at) - set.intersection(*reviewed_at) - {None}
        return found | {("commit", each): self._change.differences[0] for each in some}

    @cached_property
    def _commits(self) -> set[str]:
        """Their ids, their birthmarks, and the half of each mark that names the author."""
        made = writers.commits_of(self._work.repo.root, self._change.span)
        marks = {history.birthmark(each.author, each.date) for each in made}
        return {*(each.id for each in made), *marks, *(mark.partition("-")[0] for mark in marks)}

    def with_text(self, spot: _Spot, line: Line) -> Difference | None:
        keys: list[object] = [spot.chunk_id]
        if not (isinstance(twins := line.get("twins"), int) and twins > 1 and self.still_has(spot)):
            keys += [("text", spot.hash, spot.path), spot.may_move and ("text", spot.hash)]
        new = self._new_files.get(spot.path)
        if line.get("unit") == "file" or (new and new.reason):
            keys.append(("whole", spot.path))
        if not spot.hash:  # only a line is known, or not even that
            rows = [r for r in new.chunks if r.start_line <= spot.line <= r.end_line] if new else []
            keys += [row.id for row in rows] or [("file", spot.path)]
        return next(filter(None, map(self._units.get, keys)), None)

    def still_has(self, spot: _Spot) -> bool:
        """Whether the change edits its file, and has left its code alone."""
        new = self._new_files.get(spot.path)
        return not spot.hash or bool(new and new.copies[spot.symbol, spot.hash])

    def at_place(self, spot: _Spot) -> Difference | None:
        """Or the unit whose reviews went by way of its text."""
        places = ((path, spot.symbol) for path in (spot.path, self._renamed.get(spot.path)))
        return next(filter(None, map(self._units.get, [*places, ("earlier", spot.hash)])), None)

    @cached_property
    def _renamed(self) -> dict[str, str]:
        db = self._work.db
        logged = {
            old: anchors.present_path(db, old) for old in db.column("SELECT old FROM renames")
        }
        return logged | dict(self._change.past.renamed)

    def alike(self, spot: _Spot, line: Line) -> Difference | None:
        """Code like its own, by the same author, under a new name in its file or under its name in
        another. If the name is still in its file, the code has not gone anywhere."""
        rivals = [
            *self._arrivals.get(spot.path, ()),
            *self._arrivals.get(("name", spot.symbol), ()),
        ]
        if not (rivals and isinstance(line.get("sketch"), str) and self._may_be_ours(line)):
            return None
        new = self._new_files.get(spot.path)
        if new and spot.symbol and any(row.symbol == spot.symbol for row in new.chunks):
            return None
        own = sketch.features(line["sketch"])
        scores = {unit: likeness.likeness(own, self._sketch(unit)) for unit in rivals}
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= likeness.ALIKE else None

    @cached_property
    def _arrivals(self) -> dict[object, list[Difference]]:
        """The units that put code in a new place, by its file and by its name."""
        found: dict[object, list[Difference]] = defaultdict(list)
        for unit in self._change.differences:
            if unit.new.chunks and not (
                unit.old.chunks and unit.old.version[:2] == unit.new.version[:2]
            ):
                for key in (*unit.paths, ("name", unit.symbol or None)):
                    found[key].append(unit)
        return found

    def _may_be_ours(self, line: Line) -> bool:
        brought = line.get("brought")
        return not isinstance(brought, str) or brought.partition("-")[0] in self._commits

    def was_made_here(self, line: Line) -> bool:
        commit, brought = str(line.get("commit")), str(line.get("brought"))
        is_ours = commit in self._commits or brought in self._commits
        return is_ours or ("commit", commit) in self._units

    def after_edits(self, spot: _Spot, line: Line, *, was_on_base: bool) -> Difference | None:
        """For a finding whose text is gone. One on the base's code goes with whoever edits that
        place. One on a branch's code stays with that branch, wherever the code went."""
        unit = self.at_place(spot)
        if was_on_base and not self._change.is_tree:
            return unit
        if was_on_base or self.was_made_here(line):
            return unit or self._units.get(("file", spot.path)) or self._likeliest(spot)
        if self._change.is_tree:
            return None
        if self._may_be_ours(line):
            return unit or self.alike(spot, line)
        root, head = self._work.repo.root, self._change.span.head
        return unit if history.is_ancestor(root, str(line.get("commit")), head) else None

    def _likeliest(self, spot: _Spot) -> Difference:
        """Only to point at."""
        units = self._change.differences
        return max(
            units,
            key=lambda unit: (
                bool(unit.new.chunks),
                unit.symbol == spot.symbol,
                unit.kind == "added",
            ),
        )
