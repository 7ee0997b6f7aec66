"""Accepting, without a base, that read code was reformatted or removed."""

from collections.abc import Sequence

from auwai import freshness
from auwai.errors import InputError
from auwai.ledger.journal import batches
from auwai.ledger.log.event_types import REVIEWED, ReviewEntry, Reviews
from auwai.lineage import lost, reformatted
from auwai.lineage.since_marked import Lineage
from auwai.subject.base import ReadResult
from auwai.subject.change import marking
from auwai.viewing import targets
from auwai.workspace import Workspace


def new_layout(work: Workspace, names: Sequence[str]) -> ReadResult:
    freshness.ensure(work, targets.paths(work, names))
    with work.db.snapshot():
        ids = {c.id: c.path for name in names for c in targets.to_mark(work, name).chunks}
        lineage, paths = Lineage(work), dict.fromkeys(ids.values())
        found = [each for path in paths for each in reformatted.in_file(lineage, path)]
    return marking.accept_layout(work, [each for each in found if each.new.chunks[0].id in ids])


def removals(work: Workspace, names: Sequence[str]) -> ReadResult:
    if work.actor.agent:
        raise InputError("an agent must see a removal to accept it; use `auwai read --base REV`")
    with freshness.writing(work, freshness.Extent.MARKED) as journal:
        named = [targets.parse(work, name) for name in names]
        found = [
            old.version
            for old in lost.fates(Lineage(work), [each.path for each in named]).removed
            if any(each.holds(old.path, old.version.symbol) for each in named)
        ]
        for batch in batches(ReviewEntry(each, each._replace(hash="")) for each in found):
            journal.append(REVIEWED, Reviews(batch))
    return ReadResult(len(found), 0, units=len(found))
