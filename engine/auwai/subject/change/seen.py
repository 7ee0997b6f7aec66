"""Which steps of a change a session was shown, in the views of `viewing/shown.py`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from auwai.git.snapshot import is_within
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import ReviewEntry
from auwai.lineage import landmarks
from auwai.lineage.differences import Difference
from auwai.subject.change.division import Division
from auwai.subject.change.steps import Step
from auwai.viewing import shown
from auwai.viewing.shown import View
from auwai.workspace import Workspace


def markable(
    work: Workspace, change: Division, chosen: Sequence[Difference], by_id: Collection[str]
) -> Iterator[tuple[ReviewEntry, Difference]]:
    """Not those that came, or moved, after the session looked there; but an id names two texts, so
    it needs no trust."""
    views = shown.views(work, {each.path for each in chosen}, change.commit)
    for each in chosen:
        view = views.get(each.path)
        if view and each.id in view.known:
            if each.stands_as_in(entry := codec.decode(ReviewEntry, view.known[each.id])):
                yield landmarks.placed(entry, each.side), each
        elif not view or each.id in by_id:
            yield Step.whole(each).entry(), each


def remember(
    work: Workspace, change: Division, steps: Sequence[Step], places: Collection[str] = ()
) -> None:
    """These were shown, and with them all that there is in these `places`."""
    for step in steps:
        texts = step.start_text.joined(), step.difference.new.text.joined()
        work.warn_unless_utf8(step.difference.path, *texts)
    in_file, wanted = defaultdict(list), {*places, *(step.difference.path for step in steps)}
    for each in change.differences:
        if is_within(each.path, wanted):
            in_file[each.path].append(each)
    by_unit = {step.difference: step for step in steps}

    def updated(path: str, old: View | None) -> View:
        # At the first look, those that are not shown are taken on trust.
        noted = (each for each in in_file[path] if each in by_unit or not old)
        new = {d.id: codec.encode((by_unit.get(d) or Step.whole(d)).entry()) for d in noted}
        return View([], (old.known if old else {}) | new, [])

    shown.update(work, in_file, updated, places, change.commit)
