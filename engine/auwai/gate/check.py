"""`check`: may these commits merge, by the rules of the branch that they merge into?"""

import os
import shlex
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from auwai import freshness
from auwai.errors import Obstacle
from auwai.formats import severities
from auwai.formats.files import HOLES
from auwai.formats.phrases import cut_short
from auwai.gate import defaults, objections, policy, signing
from auwai.gate.needs import SUGGESTED, Needs
from auwai.gate.objections import Objection
from auwai.gate.people import People, Trust
from auwai.gate.policy import BadPolicy, Policy
from auwai.gate.ruling import Reason, overlap, unreadable_logs
from auwai.git import change as git
from auwai.git import checkout, command, commits, default_branch
from auwai.git.change import Span
from auwai.ledger.judge.readers import Readers
from auwai.lineage import overlaps
from auwai.lineage.whole_files import FINDINGS_FILE
from auwai.repo import POLICY, SETTINGS
from auwai.subject.change import division
from auwai.subject.change.division import Division
from auwai.workspace import Workspace

_MOST_WORDS = 300  # characters of a finding's, in a reason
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
    verified: list[str] = field(default_factory=list)  # reviewers whose signatures count


def check(
    work: Workspace,
    base: str | None,
    head: str | None,
    *,
    tree: bool = False,
    among: Container[str] | None = None,
) -> Checked:
    """With `among`, as it is for someone who has only the events with those identities."""
    root = work.repo.root
    git.require_git(root)
    head = head or defaults.head()
    base = base or (head if tree and not default_branch.of_pull_request() else defaults.base(root))
    freshness.ensure(work)
    try:
        _refuse_a_shipped_ledger(work)
        span = _whole(work, base, head) if tree else git.span(root, base, head)
        rules = _policy(work, span.tip, f"git switch {shlex.quote(_branch(base))}")
        trust = Trust(work.signatures(span.tip), among)
        change = division.of_commits(work, base, span, Readers(counted=trust.counted))
        if any(each.path == POLICY for each in change.differences):
            _policy(work, span.head)  # or no change could pass after this one
    except Obstacle as error:
        reason = Reason(error.code, error.cause, error.path, error.line, error.cure)
        return Checked(False, None if tree else base, head, reasons=[reason])
    with work.db.snapshot():
        needs = Needs(work, change, rules, People(work, change, trust))
        return _verdict(work, change, needs, head)


def _refuse_a_shipped_ledger(work: Workspace) -> None:
    """Whoever wrote it could have put anything in, even that a signature was verified."""
    root, path = work.repo.root, work.repo.database
    name = os.path.relpath(path, root)
    asked = ("--literal-pathspecs", "ls-files", "--", name, f"{name}-wal")
    if command.attempt(root, *asked).stdout:
        cure = f"{shlex.join(['git', 'rm', name])} && git commit"
        raise Obstacle("git tracks the ledger, so it proves nothing", "tracked_ledger", cure, name)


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


def _verdict(work: Workspace, change: Division, needs: Needs, head: str) -> Checked:
    waiting = list(filter(None, map(needs.unmet, change.differences)))
    reasons, remarks = [*_obstacles(work, change), *waiting], list[Reason]()
    for each in objections.standing(work, change, needs):
        blocks = needs.blocks(each.severity, each.unit) and each.through_callee != "affected"
        (reasons if blocks else remarks).append(_told(each, needs))
    for listed in (reasons, remarks):
        listed.sort(key=lambda each: (each.path or "", each.line or 0, each.message))
    hints = (
        list(_hints(work, change, needs, waiting))
        if any(each.wants_reader for each in waiting)
        else []
    )
    if head == "HEAD" and command.attempt(work.repo.root, "diff", "--quiet", head).returncode == 1:
        hints.insert(0, "Your uncommitted edits were not judged.")
    verified = set[str]()
    if signatures := needs.people.signatures:
        verified = verified.union(
            *(needs.readers(d, needs.people.anyone) for d in change.differences)
        )
        hints += signing.hints(reasons, signatures, _branch(change.base))
    base, units = None if change.is_tree else change.base, len(change.differences)
    counts = units, units - len(waiting)
    return Checked(not reasons, base, head, *counts, reasons, remarks, hints, sorted(verified))


def _obstacles(work: Workspace, change: Division) -> Iterator[Reason]:
    yield from unreadable_logs(work)
    for line, problem in objections.unreadable(work, change):
        message = f"this line may be an open finding, and cannot be read: {problem}"
        cure = f"$EDITOR {FINDINGS_FILE} && git commit {FINDINGS_FILE}"
        yield Reason("unreadable_finding", message, FINDINGS_FILE, line, cure)
    if not change.is_tree:
        for unit in overlaps.with_base(work, change.span, change.config, change.differences):
            yield overlap(unit, change.base)
    for _, file in change.pairs if change.is_tree else ():
        if file and file.reason in HOLES and not file.is_left_out:
            message = f"it would count, but cannot be read ({file.reason})"
            yield Reason("hole", message, file.path, None, f"$EDITOR {SETTINGS}")


def _told(found: Objection, needs: Needs) -> Reason:
    about = " ".join(filter(None, [found.severity, "finding", found.id]))
    first_line = found.words.strip().partition("\n")[0]
    message = f"{about}: {cut_short(first_line, _MOST_WORDS)}"
    if found.through_callee == "affected":
        message += f" (affected: its code calls {found.unit.symbol})"
        return Reason(
            "affected", message, found.path, found.line, f"auwai diff {found.id}", found.id
        )
    if found.through_callee:
        message += f" (regressed: this undoes its fix in {found.unit.symbol})"
    if found.overruled:
        message += f" ({found.overruled}, which does not count)"
    elif severities.gravity(found.severity) == severities.UNKNOWN:
        message += " (it has no known severity, so it blocks)"
    others = [each for each in needs.people.team if needs.is_impartial(each, found.unit)]
    who = list(dict.fromkeys(filter(None, [needs.people.person(found.recorder), *others])))
    cure = shlex.join(["auwai", "resolve", found.id, "--as", "dismissed"])
    cure += " && auwai push --findings" * bool(needs.people.signatures)
    return Reason("finding", message, found.path, found.line, cure, found.id, who[:SUGGESTED])


def _hints(work: Workspace, change: Division, needs: Needs, waiting: list[Reason]) -> Iterator[str]:
    where = POLICY if change.is_tree else f"{POLICY} on {_branch(change.base)}"
    is_shut_out = any(r.code in _BY_OTHERS and "--not-by" in str(r.next) for r in waiting)
    everyone = {*needs.people.team, needs.people.person(work.author())} - {""}
    if is_shut_out and len(everyone) <= 1:
        yield f"Working alone? Commit the line `self_review = true` to {where}."
    elif command.answer(work.repo.root, "remote"):
        yield "The reviewer checks it out first, then runs `auwai push`; you run `auwai pull`."
    if any(each.code == "agent_only" for each in waiting):
        yield f"To let an agent's review count, commit the line `human = false` to {where}."
    if checkout.is_shallow(git.require_git(work.repo.root)):
        yield f"This clone is shallow, which can void older reviews; run `{git.UNSHALLOW}`."
