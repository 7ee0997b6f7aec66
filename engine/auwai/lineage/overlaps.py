"""Code that a change and its base have both edited. Nobody has seen the two edits together."""

from collections.abc import Iterator, Sequence

from auwai.git import change as git
from auwai.lineage import files
from auwai.lineage.differences import Difference
from auwai.lineage.dividing import divided
from auwai.repo import Config
from auwai.workspace import Workspace


def with_base(
    work: Workspace, span: git.Span, config: Config, units: Sequence[Difference]
) -> list[Difference]:
    """Those of the units whose code the base's tip has edited too, in another way."""
    if span.tip == span.start or not units:
        return []
    paths = {path for each in units for path in each.paths}
    changed = git.between(work.repo.root, span.start, span.tip)
    shared = [each for each in changed if each.name in paths]
    if any(not each.new for each in shared):  # it may have been renamed
        shared += [each for each in changed if not each.old and each.name not in paths]
    pairs = [p for p in files.load(work, shared, config) if any(f and f.path in paths for f in p)]
    theirs = divided(work, pairs)
    edited = {place for each in theirs for place in _places(each)}
    same = {each.ends for each in theirs}
    return [each for each in units if each.ends not in same and edited.intersection(_places(each))]


def _places(unit: Difference) -> Iterator[object]:
    """A definition is one place, however many chunks it has."""
    if unit.kind != "dropped":
        for side in (unit.old, unit.new):
            if side.version.symbol:
                yield side.version[:2]
        yield from (row.id for row in unit.old.chunks)
        if unit.old.version.hash.startswith("content:"):
            yield unit.old.version
