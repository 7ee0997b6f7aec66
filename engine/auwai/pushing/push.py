"""One push: choose, sign and send; and again if another clone got in between."""

import os
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from auwai import freshness
from auwai.errors import LedgerError
from auwai.formats import finding_lines
from auwai.formats.finding_lines import Line
from auwai.formats.phrases import count
from auwai.git import refs, signing
from auwai.ledger.log.events import FINDINGS, MARKS, from_row
from auwai.pushing import marks, passing
from auwai.pushing.findings import Unsent
from auwai.pushing.objections import Objections
from auwai.pushing.plan import REASONS, Item, Plan, own_rows
from auwai.pushing.public import Public
from auwai.sharing import fetching, folder, held
from auwai.sharing.held import Clone
from auwai.sharing.published import PUSHING, Publisher
from auwai.sharing.remotes import Remote
from auwai.workspace import Workspace

_ATTEMPTS = 4


@dataclass(frozen=True)
class Pushed:
    remote: str
    events: int = 0  # sent, other clones' too
    problems: list[str] = field(default_factory=list)  # the logs that were refused
    waiting: int = 0  # events that were kept back, in whole or in part
    signed: bool = False
    reasons: dict[str, int] = field(default_factory=dict)  # how many wait for each
    kept_findings: int = 0  # that were not asked for
    items: list[Item] = field(default_factory=list)  # in a dry run: what would go, and what waits
    dry_run: bool = False

    def in_words(self) -> str:
        what = count(self.events, "signed event" if self.signed and self.events else "event")
        said = [f"{'Would send' if self.dry_run else 'Sent'} {what} to {self.remote}."]
        for reason, number in self.reasons.items():
            said.append(f"{number:,} {'waits' if number == 1 else 'wait'} {REASONS[reason]}.")
        if self.kept_findings:
            stay = "stays" if self.kept_findings == 1 else "stay"
            kept = count(self.kept_findings, "finding")
            said.append(f"{kept} {stay} here, unknown to CI, without --findings.")
        return " ".join(said)


def push(work: Workspace, named: str | None, *, findings: bool, dry_run: bool) -> Pushed:
    if os.environ.get(PUSHING):
        return Pushed(named or "")
    # The index helps to tell what is public, so none of it may be another branch's.
    freshness.ensure(work, freshness.Extent.EVERYTHING)
    work.save_log()
    if folder.count_unsaved(work.db, work.repo):
        raise LedgerError("git's folder cannot be written from here, so nothing was pushed")
    with held.locked(work.repo, work.warn) as clone:
        remote = refs.remote_for(work.repo.root, named, pushing=True)
        public = Public(work, remote)
        if not dry_run:
            _look_for_earlier_pushes(clone, remote)
        events, refused = 0, list[str]()
        for _ in range(_ATTEMPTS):
            publisher = _publisher(work, clone, remote)
            with work.db.snapshot():
                plan, kept = _plan(work, clone, publisher, public, findings=findings)
            if dry_run:
                events, problems = (
                    sum(map(len, plan.rows.values())) + sum(plan.passing.values()),
                    [],
                )
                break
            sent = publisher.send(
                plan.rows, _needed(work, publisher), plan.passing, findings=findings
            )
            events += sent.events
            problems = sent.problems + [
                next((each for each in refused if name in each), None)
                or f"{remote} moved on while the log {name} was sent; push again"
                for name in sent.contended
            ]
            if all(any(name in each for each in refused) for name in sent.contended):
                break
            refused = fetching.fetch(clone, remote)
    reasons = dict(Counter(plan.waiting.values()))
    items = plan.items() if dry_run else []
    return Pushed(
        remote,
        events,
        problems,
        len(plan.waiting),
        bool(publisher.key),
        reasons,
        kept,
        items,
        dry_run,
    )


class Shared(NamedTuple):
    """What a remote has, or would have after a push."""

    events: set[str]  # their identities
    findings: dict[str, Line]  # as they stand there, by id


def shared(work: Workspace, remote: str, *, findings: bool) -> Shared:
    with held.locked(work.repo, work.warn) as clone, work.db.snapshot():
        publisher = _publisher(work, clone, remote)
        plan, _ = _plan(work, clone, publisher, Public(work, remote), findings=findings)
    going = [from_row(row) for rows in plan.rows.values() for row in rows]
    lines = publisher.findings
    for line in filter(None, (each.data.get("finding") for each in going)):
        lines[line["id"]].append(line)
    identities = {*publisher.identities, *(each.identity for each in going)}
    return Shared(identities, {id: finding_lines.merged(*each) for id, each in lines.items()})


def _publisher(work: Workspace, clone: Clone, remote: str) -> Publisher:
    damaged = {log.name for log in folder.refused(work.db, work.repo)}
    return Publisher(clone, remote, signing.configured(work.repo.root), damaged)


def _look_for_earlier_pushes(clone: Clone, remote: str) -> None:
    """An earlier release kept no record of which remote has which log, and it committed private
    ones before it knew whether they would be taken."""

    def unaccounted() -> set[str]:
        return clone.tips().keys() - Remote(clone, remote, pushing=False).ever_seen()

    if unaccounted():
        fetching.fetch(clone, remote)
        clone.hold(dict.fromkeys(unaccounted()))


def _plan(
    work: Workspace, clone: Clone, publisher: Publisher, public: Public, *, findings: bool
) -> tuple[Plan, int]:
    """Also returns how many findings stay because they were not asked for."""
    db, plan = work.db, Plan()
    unsent = Unsent(work, clone.place, own_rows(db, clone.place, FINDINGS), publisher)
    kept = unsent.placed.keys() - (unsent.choose(public, plan) if findings else set())
    objections = Objections(work, unsent, kept, public)
    rows = (row for row, _ in own_rows(db, clone.place, MARKS))
    marks.choose(db, rows, publisher, public, objections.to, plan)
    passing.choose(clone, publisher, public, plan, findings=findings)
    return plan, 0 if findings else len(kept)


def _needed(work: Workspace, publisher: Publisher) -> set[str]:
    """The logs in which this author has published findings, from whichever clone."""
    query = """SELECT coalesce(origin, hash) FROM events WHERE kind = 'finding'
               AND lower(data ->> 'author') = lower(?)"""
    return {
        name
        for name in publisher.logs_with(set(work.db.column(query, work.author())))
        if name.startswith(FINDINGS)
    }
