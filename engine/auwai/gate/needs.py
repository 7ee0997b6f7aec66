"""What the policy asks of each unit, and whose word counts about it."""

import shlex
from dataclasses import replace
from functools import cache
from itertools import islice

from auwai.formats import severities
from auwai.formats.phrases import count
from auwai.gate import signing
from auwai.gate.people import People
from auwai.gate.policy import Policy, Terms
from auwai.gate.ruling import Reason
from auwai.indexer.scopes import scope_of
from auwai.ledger.judge.readers import Readers
from auwai.lineage.differences import Difference
from auwai.repo import SETTINGS
from auwai.subject.change.division import Division
from auwai.workspace import Workspace

SUGGESTED = 3  # reviewers


class Needs:
    def __init__(self, work: Workspace, change: Division, rules: Policy, people: People) -> None:
        self.people = people
        self._change, self._judge, self._terms = change, change.judge(work.db), cache(rules.terms)
        self._scope = cache(lambda file: scope_of(file.path, file.lines, change.config))

    def _at_each_end(self, unit: Difference) -> list[Terms]:
        """A move must meet the terms of both its files."""
        return list(map(self._terms, unit.paths))

    # Reviews

    def unmet(self, unit: Difference) -> Reason | None:
        for terms in self._at_each_end(unit):
            writers = [] if terms.self_review else sorted(self.people.writers(unit))
            one = replace(self.people.anyone, not_by=writers, human=terms.human)
            wanted = [replace(one, by=terms.owners)] if terms.owners else []
            wanted += [replace(one, at_least=terms.readers)] if terms.readers else []
            if missing := next((each for each in wanted if not self._is_done(unit, each)), None):
                id = None if self._change.is_tree else unit.id
                place, who = (unit.path, unit.new.start_line or None), self._free(unit, missing)
                reason = Reason(
                    *self._why(unit, missing), *place, self._cure(unit, missing), id, who
                )
                return self._if_unsigned(reason, unit, missing)
        return None

    def _if_unsigned(self, reason: Reason, unit: Difference, wanted: Readers) -> Reason:
        """Another reason, if all that it lacks is a signature."""
        signatures, lax = self.people.signatures, replace(wanted, counted=None)
        if not signatures or not self._is_done(unit, lax):
            return reason
        names = sorted(self.readers(unit, lax) - self.readers(unit, wanted) - {""})
        if not names:
            return reason
        what, done = self._subject(unit)
        return signing.reason(replace(reason, message=f"{what} was {done}"), names[0], signatures)

    def readers(self, unit: Difference, among: Readers) -> set[str]:
        """All who had a part in it."""
        judge = self._judge.by(replace(among, at_least=1))
        if not self._change.is_tree:
            return {judge.person(each.reader) for each in judge.chain(unit)}
        texts = unit.new.as_starts()
        return {judge.person(each.reader) for text in texts for each in judge.reads_of(text)}

    def _is_done(self, unit: Difference, readers: Readers) -> bool:
        judge = self._judge.by(readers)
        if self._change.is_tree:
            return all(judge.is_read(judge.reads_of(text)) for text in unit.new.as_starts())
        return judge.is_reviewed(unit)

    def _subject(self, unit: Difference) -> tuple[str, str]:
        """What to call it, and what must be done to it."""
        what = unit.symbol or "text outside definitions"
        if self._change.is_tree:
            return what, "read"
        is_of_file = unit.note and not unit.side.chunks
        return f"the file ({unit.note})" if is_of_file else f"{what} ({unit.kind})", "reviewed"

    def _why(self, unit: Difference, wanted: Readers) -> tuple[str, str]:
        """A code and a message."""
        what, done = self._subject(unit)
        alone = replace(wanted, at_least=1)
        if unit.kind == "dropped":
            return "dropped", f"{unit.symbol}: {unit.note}" if unit.symbol else unit.note
        if wanted.by:
            message = f"{what} must be {done} by one of its owners"
            if all(self.people.person(each) in wanted.not_by for each in wanted.by):
                message += ", and they all wrote it; add an owner, or self_review, on the base"
            return "owner", message
        if self._is_done(unit, alone):
            return "too_few", f"{what} needs {count(wanted.at_least, 'reader')}"
        if self._is_done(unit, replace(alone, human=False)):
            return "agent_only", f"{what} was {done} only by an agent"
        if self._is_done(unit, replace(alone, human=False, not_by=())):
            return "self_review", f"{what} was {done} only by someone who wrote it"
        if self._exempts_itself(unit):
            advice = f"if its file really is generated, say so under [scopes] in {SETTINGS}"
            return "unreviewed", f"{what} is not {done}; {advice}"
        return "unreviewed", f"{what} is not {done}"

    def _free(self, unit: Difference, wanted: Readers) -> list[str]:
        """Some who may review it, and have not."""
        names = map(self.people.person, wanted.by or self.people.team)
        alone = (
            replace(wanted, by=[name], at_least=1) for name in names if name not in wanted.not_by
        )
        return list(islice((one.by[0] for one in alone if not self._is_done(unit, one)), SUGGESTED))

    def _exempts_itself(self, unit: Difference) -> bool:
        """Whether `status` leaves its file out for its content, which a tree's check does not."""
        file, config = unit.new.file, self._change.config
        if not (file and self._change.is_tree):
            return False
        return self._scope(file) not in config.counted_scopes

    def _cure(self, unit: Difference, wanted: Readers) -> str:
        """The command that shows a reviewer what these readers have yet to see."""
        if self._exempts_itself(unit):  # no sitting offers it
            path = shlex.quote(unit.path)
            return f"auwai show {path} && auwai read {path}"
        words = ["auwai", "review"]
        words += [] if self._change.is_tree else ["--base", self._change.base]
        words += ["--human"] if wanted.human else []
        words += ["--readers", str(wanted.at_least)] if wanted.at_least > 1 else []
        words += (word for name in wanted.by for word in ("--by", name))
        words += (word for name in wanted.not_by for word in ("--not-by", name))
        return shlex.join(words)

    # Findings

    def blocks(self, severity: str | None, unit: Difference) -> bool:
        least = min(severities.gravity(terms.block) for terms in self._at_each_end(unit))
        return severities.gravity(severity) >= least

    def is_impartial(self, author: str | None, unit: Difference) -> bool:
        if all(terms.self_review for terms in self._at_each_end(unit)):
            return True
        writers = self.people.writers(unit if self._change.is_tree else None)
        return bool(author) and self.people.person(author) not in writers

    def needs_person(self, unit: Difference) -> bool:
        return any(terms.human for terms in self._at_each_end(unit))

    def will_be_seen(self, unit: Difference) -> bool:
        """It is reviewed, or the check fails until it is."""
        if any(terms.readers or terms.owners for terms in self._at_each_end(unit)):
            return True
        others = replace(self.people.anyone, not_by=sorted(self.people.writers(unit)))
        return self._is_done(unit, replace(others, human=self.needs_person(unit)))
