"""The one place that asks whether there is a base."""

from typing import TYPE_CHECKING

from auwai.ledger.judge.readers import ANYONE, Readers
from auwai.subject.base import Subject
from auwai.workspace import Workspace

if TYPE_CHECKING:
    from auwai.subject.reach import Reach


def open_subject(
    work: Workspace,
    base: str | None,
    readers: Readers = ANYONE,
    *,
    as_diffs: bool = False,
    reach: "Reach | None" = None,
) -> Subject:
    """Call it before taking the lock: a change is parsed here. `as_diffs` offers small edits to
    read code as diffs, as a change always does."""
    subject: Subject
    if base is not None:
        from auwai.subject.change.subject import Change

        subject = Change(work, readers, base)
    elif reach:
        from auwai.subject.tree.reached import Reached

        subject = Reached(work, readers, as_diffs=as_diffs)
    else:
        from auwai.subject.tree.subject import Tree

        subject = Tree(work, readers, as_diffs=as_diffs)
    subject.reach = reach
    return subject
