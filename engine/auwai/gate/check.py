"""`check`: may these commits merge, by the rules of the branch that they merge into?"""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

from auwai import freshness
from auwai.errors import Obstacle
from auwai.formats import severities
from auwai.formats.files import HOLES
from auwai.formats.phrases import count
from auwai.gate import defaults, objections, policy
from auwai.gate.objections import Judges, Objection
from auwai.gate.people import People
from auwai.gate.policy import BadPolicy, Policy, Terms
from auwai.gate.ruling import Reason, overlap, unreadable_logs
from auwai.git import change as git
from auwai.git import checkout, command, commits
from auwai.git.change import Span
from auwai.ledger.judge.readers import Readers
from auwai.lineage import overlaps
from auwai.lineage.differences import Difference
from auwai.lineage.whole_files import FINDINGS_FILE
from auwai.repo import POLICY
from auwai.subject.change import division
from auwai.subject.change.division import Division
from auwai.workspace import Workspace

_SUGGESTED = 3  # reviewers
_BY_OTHERS = ("unreviewed", "self_review", "dropped")  # what `self_review` would let a writer cure


@dataclass(frozen=True)
class Checked:
    passed: bool
    base: str | None  # as it was named; None for a tree
    head: str
    units: int = 0  # of a tree, chunks
    reviewed_units: int = 0
    reasons: list[Reason] = field(default_factory=list)  # why it fails, by file
    remarks: list[Reason] = field(default_factory=list)  # open findings that do not stop it
    hints: list[str] = field(default_factory=list)


def check(work: Workspace, base: str | None, head: str | None, *, tree: bool) -> Checked:
    root = work.repo.root
    git.require_git(root)
    head = head or defaults.head()
    base = base or (head if tree else defaults.base(root))
    freshness.ensure(work)
    try:
        span = _whole(work, base, head) if tree else git.span(root, base, head)
        rules = _policy(work, span.tip, f"git switch {shlex.quote(_branch(base))}")
        change = division.of_commits(work, base, span)
        if any(each.path == POLICY for each in change.differences):
            _policy(work, span.head)  # or no change could pass after this one
    except Obstacle as error:
        reason = Reason(error.code, error.cause, error.path, error.line, error.cure)
        return Checked(False, None if tree else base, head, reasons=[reason])
    with work.db.snapshot():
        return _Hearing(work, change, rules, head).verdict()


def _branch(base: str) -> str:
    return base.removeprefix("refs/remotes/").removeprefix("origin/")


def _whole(work: Workspace, base: str, head: str) -> Span:
    root = work.repo.root
    if checkout.is_shallow(git.require_git(root)):
        raise Obstacle("this clone is too shallow to tell who wrote what", "shallow", git.UNSHALLOW)
    return Span(git.commit_named(root, base), "", git.commit_named(root, head))


def _policy(work: Workspace, commit: str, first: str = "") -> Policy:
    try:
        return policy.parse(commits.file_at(work.repo.root, commit, f"./{POLICY}"))
    except BadPolicy as error:
        whose = "the base's" if first else "this change's"
        cure = " && ".join(filter(None, [first, f"$EDITOR {POLICY}", f"git commit {POLICY}"]))
        problem = f"{whose} policy cannot be used: {error}"
        raise Obstacle(problem, "bad_policy", cure, POLICY, error.line) from None


class _Hearing:
    def __init__(self, work: Workspace, change: Division, rules: Policy, head: str) -> None:
        self._is_tree = not change.span.start
        if self._is_tree:
            change = change._replace(differences=[d for d in change.differences if d.new.chunks])
        self._work, self._change, self._head = work, change, head
        self._terms, self._people = cache(rules.terms), People(work, change)
        self._judge = change.judge(work.db)
        self._done = "read" if self._is_tree else "reviewed"

    def verdict(self) -> Checked:
        work, change, units = self._work, self._change, self._change.differences
        waiting = list(filter(None, map(self._lack, units)))
        reasons, remarks = [*self._obstacles(), *waiting], list[Reason]()
        judges = Judges(
            self._people.person, self._is_impartial, self._needs_person, self._will_be_seen
        )
        for each in objections.standing(work, change, judges):
            least = min(severities.gravity(terms.block) for terms in self._at_each_end(each.unit))
            blocks = severities.gravity(each.severity) >= least
            (reasons if blocks else remarks).append(self._objection(each))
        for listed in (reasons, remarks):
            listed.sort(key=lambda each: (each.path or "", each.line or 0, each.message))
        base, sizes = (
            None if self._is_tree else change.base,
            (len(units), len(units) - len(waiting)),
        )
        hints = list(self._hints(waiting))
        return Checked(not reasons, base, self._head, *sizes, reasons, remarks, hints)

    def _obstacles(self) -> Iterator[Reason]:
        work, change = self._work, self._change
        yield from unreadable_logs(work)
        for line, problem in objections.unreadable(work, change):
            message = f"this line may be an open finding, and cannot be read: {problem}"
            cure = f"$EDITOR {FINDINGS_FILE} && git commit {FINDINGS_FILE}"
            yield Reason("unreadable_finding", message, FINDINGS_FILE, line, cure)
        if not self._is_tree:
            for unit in overlaps.with_base(work, change.span, change.config, change.differences):
                yield overlap(unit, change.base)
        for _, file in change.pairs if self._is_tree else ():
            if file and file.reason in HOLES and not file.is_left_out:
                message = f"it would count, but cannot be read ({file.reason})"
                yield Reason("hole", message, file.path, None, "$EDITOR .auwai/config.toml")

    # Reviews

    def _at_each_end(self, unit: Difference) -> list[Terms]:
        return [self._terms(path) for path in dict.fromkeys((unit.path, unit.old.version.path))]

    def _lack(self, unit: Difference) -> Reason | None:
        """What it still needs. A move must meet the terms of both its files."""
        for terms in self._at_each_end(unit):
            writers = [] if terms.self_review else sorted(self._people.writers(unit))
            one = replace(self._people.anyone, not_by=writers, human=terms.human)
            wanted = [replace(one, by=terms.owners)] if terms.owners else []
            wanted += [replace(one, at_least=terms.readers)] if terms.readers else []
            if missing := next((each for each in wanted if not self._is_done(unit, each)), None):
                return self._unreviewed(unit, missing)
        return None

    def _is_done(self, unit: Difference, readers: Readers) -> bool:
        judge = self._judge.by(readers)
        if self._is_tree:
            return all(judge.is_read(judge.reads_of(text)) for text in unit.new.as_starts())
        return judge.is_reviewed(unit)

    def _unreviewed(self, unit: Difference, wanted: Readers) -> Reason:
        person, name = self._people.person, unit.symbol or unit.note or "text outside definitions"
        about = f"the file ({name})" if name == unit.note else f"{name} ({unit.kind})"
        what = name if self._is_tree else about
        alone = replace(wanted, at_least=1)
        free = [
            each
            for each in map(person, wanted.by or self._people.team)
            if each not in wanted.not_by
        ]
        free = [each for each in free if not self._is_done(unit, replace(alone, by=[each]))]
        if unit.kind == "dropped":
            code, message = (
                "dropped",
                " ".join(filter(None, [unit.symbol and f"{unit.symbol}:", unit.note])),
            )
        elif wanted.by:
            code, message = "owner", f"{what} must be {self._done} by one of its owners"
            if all(person(each) in wanted.not_by for each in wanted.by):
                message += ", and they all wrote it; add an owner, or self_review, on the base"
        elif self._is_done(unit, alone):
            code, message = "too_few", f"{what} needs {count(wanted.at_least, 'reader')}"
        elif self._is_done(unit, replace(alone, human=False)):
            code, message = "agent_only", f"{what} was {self._done} only by an agent"
        elif self._is_done(unit, replace(alone, human=False, not_by=())):
            code, message = "self_review", f"{what} was {self._done} only by someone who wrote it"
        else:
            code, message = "unreviewed", f"{what} is not {self._done}"
        line, id = unit.new.start_line or None, None if self._is_tree else unit.id
        return Reason(code, message, unit.path, line, self._sitting(wanted), id, free[:_SUGGESTED])

    def _sitting(self, wanted: Readers) -> str:
        """The command that shows a reviewer what these readers have yet to see."""
        words = ["auwai", "review", *([] if self._is_tree else ["--base", self._change.base])]
        words += ["--human"] * wanted.human
        words += ["--readers", str(wanted.at_least)] * (wanted.at_least > 1)
        words += (word for name in wanted.by for word in ("--by", name))
        return shlex.join(
            [*words, *(word for name in wanted.not_by for word in ("--not-by", name))]
        )

    def _hints(self, waiting: list[Reason]) -> Iterator[str]:
        work, root, codes = self._work, self._work.repo.root, {each.code for each in waiting}
        if (
            self._head == "HEAD"
            and command.attempt(root, "diff", "--quiet", "HEAD").returncode == 1
        ):
            yield "Your uncommitted edits were not judged."
        if not waiting:
            return
        where = POLICY if self._is_tree else f"{POLICY} on {_branch(self._change.base)}"
        is_shut_out = any(r.code in _BY_OTHERS and "--not-by" in str(r.next) for r in waiting)
        if (
            is_shut_out
            and len({*self._people.team, self._people.person(work.author())} - {""}) <= 1
        ):
            yield f"Working alone? Commit the line `self_review = true` to {where}."
        elif command.answer(root, "remote"):
            yield "The reviewer checks it out first, then runs `auwai push`; you run `auwai pull`."
        if "agent_only" in codes:
            yield f"To let an agent's review count, commit the line `human = false` to {where}."
        if checkout.is_shallow(git.require_git(work.repo.root)):
            yield f"This clone is shallow, which can void older reviews; run `{git.UNSHALLOW}`."

    # Findings

    def _is_impartial(self, author: str | None, unit: Difference) -> bool:
        if all(terms.self_review for terms in self._at_each_end(unit)):
            return True
        writers = self._people.writers(unit if self._is_tree else None)
        return bool(author) and self._people.person(author) not in writers

    def _needs_person(self, unit: Difference) -> bool:
        return any(terms.human for terms in self._at_each_end(unit))

    def _will_be_seen(self, unit: Difference) -> bool:
        if any(terms.readers or terms.owners for terms in self._at_each_end(unit)):
            return True
        others = replace(self._people.anyone, not_by=sorted(self._people.writers(unit)))
        return self._is_done(unit, replace(others, human=self._needs_person(unit)))

    def _objection(self, found: Objection) -> Reason:
        about = " ".join(filter(None, [found.severity, "finding", found.id]))
        message = f"{about}: {found.words.strip().partition(chr(10))[0]}"
        if found.overruled:
            message += f" (a writer or an agent {found.overruled}, which does not count)"
        elif severities.gravity(found.severity) == severities.UNKNOWN:
            message += " (it has no known severity, so it blocks)"
        others = [each for each in self._people.team if self._is_impartial(each, found.unit)]
        who = list(dict.fromkeys(filter(None, [self._people.person(found.recorder), *others])))
        cure = shlex.join(["auwai", "resolve", found.id, "--as", "dismissed"])
        return Reason(
            "finding", message, found.unit.path, found.line, cure, found.id, who[:_SUGGESTED]
        )
