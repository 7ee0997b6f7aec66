"""The rarer reasons, and that doing what each says makes the check pass."""

import shlex
import subprocess

from tests.change.support import module
from tests.change.terminal import Terminal
from tests.check.support import BOB, POLICY, acting


def test_one_sitting_cures_an_edit_and_the_drop_that_comes_to_light_with_it(edited):
    edited.save({"n.py": module("x", "y", y=2)})
    edited.approve()
    edited.save({"n.py": module("x", "y"), "m.py": module("a", "b", "c", b=3)}, amend=True)
    with acting(BOB):
        sitting = Terminal(edited.root, *shlex.split(edited.only_reason().next)[1:])
    try:
        assert "1 unit to go" in sitting.screen
        assert "no longer in the change" in sitting.press("y")
        sitting.press("y")
    finally:
        sitting.close()
    assert edited.why() == edited.fresh().why() == []


def test_a_damaged_log_of_findings_blocks_until_it_is_dropped(edited):
    edited.approve()
    edited.object_to("m.py:11", "low")
    clone = edited.fresh()
    [log] = clone.root.glob(".git/auwai/**/findings/*.jsonl")
    log.write_bytes(log.read_bytes() + b"not an event\n")
    reason = clone.only_reason()
    assert reason.code == "unreadable_finding"
    subprocess.run(["sh", "-ec", reason.next], cwd=clone.root, check=True, capture_output=True)
    assert clone.why() == []


def test_a_tree_fails_on_source_that_cannot_be_read(team):
    team.start({"wide.py": "x = 1\n".encode("utf-16"), POLICY: "readers = 0\n"})
    assert team.why(None, tree=True) == [("hole", "wide.py", None)]
    team.save({".auwai/config.toml": '[index]\nexclude = ["wide.py"]\n'})
    assert team.why(None, tree=True) == []


def test_an_agent_cannot_dismiss_what_a_person_found(edited):
    edited.approve()
    id = edited.object_to("m.py:11")
    with acting(BOB), edited.ledger(agent=True) as ledger:
        ledger.resolve(id, "dismissed")
    assert edited.why() == edited.fresh().why() == [("finding", "m.py", 11)]
    edited.do(BOB, "resolve", id, "dismissed")
    assert edited.why() == []


def test_a_clone_of_one_branch_does_not_take_it_for_the_base(edited):
    clone = edited.fresh()
    clone.git("config", "remote.origin.fetch", "+refs/heads/topic:refs/remotes/origin/topic")
    clone.git("remote", "set-head", "origin", "topic")
    assert clone.why(None) == [("unreviewed", "m.py", 9)]


def test_a_policy_is_tracked_beside_the_ignore_file_of_an_earlier_release(started):
    started.put({".auwai/.gitignore": "*\n!config.toml\n!findings.jsonl\n", POLICY: ""})
    started.check()
    assert started.git("status", "--porcelain", "-uall") == f"?? {POLICY}\n"


def test_a_tree_answers_for_its_own_stale_findings_and_for_no_branchs(team):
    team.start({"m.py": module("a", "b"), "n.py": module("x"), POLICY: "readers = 0\n"})
    team.save({"m.py": module("a", "b", b=2)})
    team.object_to("m.py:11")
    assert team.fresh().why("main", "main", tree=True) == []
    team.land(squash=True)
    team.save({"m.py": None})
    team.git("branch", "--delete", "--force", "topic")
    assert team.fresh("main").why(None, tree=True) == [("finding", "m.py", None)]


def test_a_file_of_a_tree_cannot_exempt_itself(team):
    team.start({"made.py": "# @generated\n" + module("a")})
    team.call("index")
    reason = team.check(None, tree=True).reasons[0]
    assert reason.code == "unreviewed" and "[scopes]" in reason.message
    for command in reason.next.split(" && "):
        with acting(BOB):
            team.run(*shlex.split(command)[1:])
    assert team.why(None, tree=True) == []
    team.save({"made.py": "# @generated\n" + module("b")})
    assert team.why(None, tree=True) != []
    team.save({".auwai/config.toml": '[scopes]\ngenerated = ["made.py"]\n'})
    assert team.why(None, tree=True) == []
