"""Which of the logs that came from one remote may be passed on to another. A log cannot be cut
without losing its signature, so it goes whole or not at all."""

from collections.abc import Iterator

from auwai.ledger.log.event_types import Version
from auwai.ledger.log.events import FINDINGS, MARKS, Event
from auwai.pushing.findings import names_of
from auwai.pushing.marks import Mark
from auwai.pushing.plan import Plan
from auwai.pushing.public import Public
from auwai.sharing import heads, held, lines, parts
from auwai.sharing.held import Clone
from auwai.sharing.published import Publisher


def choose(
    clone: Clone, publisher: Publisher, public: Public, plan: Plan, *, findings: bool
) -> None:
    for name, tip in sorted(publisher.foreign.items()):  # findings first
        log = clone.log(name)
        if log.stream == MARKS:
            head = heads.load(log)
            lacking = {
                end.log(clone.place).name
                for end in (head.ends if head else ())
                if end.stream == FINDINGS and not publisher.has(end)
            }
            lacking |= publisher.foreign.keys() & {f"{FINDINGS}/{log.id}"}
            if not lacking <= plan.passing.keys():
                continue
        elif not findings:
            continue
        events = (lines.parse_line(each).event for each in clone.content(name, tip).splitlines())
        names = {each._replace(hash="") for event in events for each in _names(event) if each.path}
        if public.among(names) == names:
            plan.passing[name] = held.length(tip.subject).events


def _names(event: Event) -> Iterator[Version]:
    for each in parts.entries(event):
        yield from Mark(event, *each).named
    yield from names_of(event.data.get("finding") or event.data.get("anchor") or {})
