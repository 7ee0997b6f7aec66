"""What may take long, and so has a ledger of its own: the verdict, callers, push and pull."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from auwai.errors import AuwaiError
from auwai.formats.phrases import count
from auwai.gate import telling
from auwai.store import Ledger

_MOST_REASONS = 200


@contextmanager
def _opened(root: Path) -> Iterator[Ledger]:
    try:
        with Ledger(root, create=False, warn=None) as ledger:
            yield ledger
    except AuwaiError as error:  # not every kind can pass between processes
        raise AuwaiError(str(error), error.code) from None


def outside(root: Path, base: str | None) -> dict[str, int]:
    """By unit, how many definitions outside the change call it for certain."""
    with _opened(root) as ledger:
        return {u.id: u.callers for u in (ledger.changes(base) if base else ()) if u.callers}


def verdict(root: Path, base: str | None) -> dict[str, Any]:
    """What a sitting cures comes last, as the page shows that anyway."""
    with _opened(root) as ledger:
        found = ledger.check(base, tree=base is None)
    reasons = sorted(found.reasons, key=lambda each: each.wants_reader)
    return {
        "passed": found.passed,
        "headline": telling.headline(found),
        "reasons": reasons[:_MOST_REASONS],
        "more": max(len(reasons) - _MOST_REASONS, 0),
        "remarks": found.remarks[:_MOST_REASONS],
        "tasks": [task._asdict() for task in telling.tasks(found)],
        "hints": found.hints,
    }


def push(ledger: Ledger, findings: bool) -> dict[str, list[str]]:
    sent = ledger.push(findings=findings)
    return {"said": [sent.in_words()], "problems": sent.problems}


def pull(ledger: Ledger) -> dict[str, list[str]]:
    taken = ledger.pull()
    said = f"Took in {count(taken.events, 'event')} from {taken.remote}."
    return {"said": [said], "problems": taken.problems}
