"""What may take long, and so has a ledger and a thread of its own: the verdict, push and pull."""

from typing import Any

from auwai.formats.phrases import count
from auwai.gate import telling
from auwai.store import Ledger

_MOST_REASONS = 200


class Errands:
    def __init__(self, ledger: Ledger, base: str | None) -> None:
        self._ledger, self._base = ledger, base

    def close(self) -> None:
        self._ledger.close()

    def check(self) -> dict[str, Any]:
        found = self._ledger.check(self._base, tree=self._base is None)
        reasons = sorted(found.reasons, key=lambda each: each.code == "unreviewed")
        return {
            "passed": found.passed,
            "headline": telling.headline(found),
            "reasons": reasons[:_MOST_REASONS],
            "more": max(len(reasons) - _MOST_REASONS, 0),
            "remarks": found.remarks[:_MOST_REASONS],
            "tasks": [task._asdict() for task in telling.tasks(found)],
            "hints": found.hints,
        }

    def push(self, findings: bool) -> dict[str, list[str]]:
        sent = self._ledger.push(findings=findings)
        return {"said": [sent.in_words()], "problems": sent.problems}

    def pull(self) -> dict[str, list[str]]:
        taken = self._ledger.pull()
        said = f"Took in {count(taken.events, 'event')} from {taken.remote}."
        return {"said": [said], "problems": taken.problems}
