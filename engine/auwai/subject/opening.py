"""The one place that asks whether there is a base."""

from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.subject.base import Subject
from auwai.workspace import Workspace


def open_subject(
    work: Workspace, base: str | None, readers: Readers = ANYONE, *, as_diffs: bool = False
) -> Subject:
    """Call it before taking the lock: a change is parsed here. `as_diffs` offers small edits to
    read code as diffs, as a change always does."""
    if base is None:
        from auwai.subject.tree.subject import Tree

        return Tree(work, readers, as_diffs=as_diffs)
    from auwai.subject.change.subject import Change

    return Change(work, readers, base)
