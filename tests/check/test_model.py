"""Random histories of a team. After each step, `check` is asked in a fresh clone.

MODEL_EXAMPLES=200 runs that many histories, and longer ones.
"""

import random
import shlex
import shutil
from unittest.mock import patch

import pytest

from auwai.ledger.index import inputs
from auwai.store import Readers
from tests.check.world import World, lines_of, name_of
from tests.models import MORE


@pytest.mark.parametrize("seed", range(MORE or 2))
def test_the_verdict_holds_through_a_history(tmp_path, seed):
    world, done = World(tmp_path, random.Random(seed)), []
    witness = world.clone("ci")  # it stays on the first commit
    with patch.object(inputs, "SETTLE_SECONDS", 0):
        for _ in range(20 if MORE else 10):
            step, branch = world.step()
            done.append(step)
            print(step)
            if world.bases:
                branch = (
                    branch if branch in world.bases else world.random.choice(sorted(world.bases))
                )
                judge(world, branch, [witness, world.random.choice(world.people)])
    assert len(set(done)) > 3


def judge(world, branch, old_hands):
    base, head, fresh = world.base(branch), f"origin/{branch}", world.clone("eve")
    with fresh.acting():
        fresh.call("pull")
        verdict = fresh.call("check", base, head)
        print("   ", branch, [each.code for each in verdict.reasons] or "passes")
        for clone in old_hands:
            clone.catch_up()
            assert gist(clone.call("check", base, head)) == gist(verdict), clone.person
        if verdict.passed:
            assert_seen_by_another(world, fresh, base, head)
            assert_nothing_stands_against(world, fresh, branch)
        else:
            assert_curable(fresh, branch, base, verdict)
    shutil.rmtree(fresh.root)


def gist(verdict):
    return verdict.passed, verdict.units, [(r.code, r.path, r.line, r.id) for r in verdict.reasons]


def merged(clone, base, head):
    """The functions before the merge and after it. One that conflicts brings nothing."""
    tree = clone.attempt("merge-tree", "--write-tree", base, head)
    return clone.texts(base), clone.texts(tree.strip() if tree else base)


def assert_seen_by_another(world, clone, base, head):
    before, after = map(lines_of, merged(clone, base, head))
    for line in {f"+{each}" for each in after - before} | {f"-{each}" for each in before - after}:
        writers = world.writers(clone, base, head, f"-S{line[1:]}")
        assert {look.person for look in world.looks if line in look.lines} - writers, line


def assert_nothing_stands_against(world, clone, branch):
    base, head = world.base(branch), f"origin/{branch}"
    before, after = merged(clone, base, head)
    writers = world.writers(clone, base, head)
    for finding in world.findings:
        is_closed = any(
            who == finding.recorder
            or who not in writers
            or (how == "fixed" and finding.text not in after)
            for who, how in finding.closers
        )
        # Its function, under any name, still has a line that this branch brought.
        lives_on = finding.branch == branch and any(
            lines_of([text]) & (lines_of([finding.text]) - lines_of(before)) for text in after
        )
        assert is_closed or not (lives_on or finding.text in after - before), name_of(finding.text)


def assert_curable(clone, branch, base, verdict):
    """In one round; or in two, if the first is a merge, which brings more to review."""
    clone.go_to(branch)
    if merges := {each.next for each in verdict.reasons if each.next.startswith("git merge")}:
        follow(clone, shlex.split(*merges))
        verdict = clone.call("check", base)
    for command in sorted({each.next for each in verdict.reasons}):
        follow(clone, shlex.split(command))
    assert clone.call("check", base).reasons == []


def follow(clone, words):
    match words:
        case ["git", "merge", base]:
            with patch.dict("os.environ", dict.fromkeys(_GIT_ROLES, "fay@example.com")):
                clone.merge(base)
        case ["auwai", "resolve", id, "--as", status]:
            clone.call("resolve", id, status)
        case ["auwai", "review", "--base", base, "--human", *others]:
            assert set(others[::2]) == {"--not-by"}
            clone.sit(base, Readers(not_by=others[1::2], human=True))
        case _:
            raise AssertionError(f"no such cure: {words}")


_GIT_ROLES = ("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL")
