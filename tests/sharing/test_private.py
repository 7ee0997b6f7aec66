"""What `push` keeps at home, and when it follows."""

import json
import os
import shutil
import subprocess

import pytest

from tests.check.support import ANN, BOB, CAT, FINDINGS, POLICY, Team
from tests.sharing.support import bare_remote, clone, counts, function, texts, worktree
from tests.support import Project


@pytest.fixture
def remote(ann):
    return bare_remote(ann)


def everything_in(remote):
    asked = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(asked, cwd=remote.root, check=True, capture_output=True).stdout


def seen_by_others(remote, *options):
    other = clone(remote, f"other{len(os.listdir(remote.root.parent))}", *options)
    assert other.call("pull").problems == []
    return other


def test_no_marker_is_in_anything_made_for_others(ann, remote, tmp_path):
    home = os.environ["HOME"]
    ann.git("switch", "-c", "MARKER-branch")
    ann.write("MARKER_file.py", function("MARKER_function"))
    ann.write("a.py", function("a") + "\n\n" + function("MARKER_beside"))
    ann.commit("MARKER message")
    with ann.ledger(session="MARKER-session") as ledger:
        ledger.read("MARKER_file.py", "a.py::MARKER_beside")
        ledger.read(".", base="main")
        ledger.label("MARKER_file.py", "MARKER label on a branch")
        ledger.record("MARKER_file.py:2", "MARKER finding on a branch", severity="low")
    ann.git("mv", "c.py", "MARKER_renamed.py")
    ann.commit()
    ann.call("read", "MARKER_renamed.py")
    ann.git("switch", "main")
    ann.git("checkout", "MARKER-branch", "--", ".auwai/findings.jsonl")
    ann.git("reset")

    ann.write("MARKER_draft.py", function("MARKER_draft"))
    ann.call("read", ".")
    ann.call("read", "MARKER_draft.py", undo=True)
    ann.call("record", "MARKER_draft.py:2", "MARKER finding on a draft")
    (ann.root / "MARKER_draft.py").unlink()
    ann.call("label", "a.py", "MARKER label")
    ann.call("label", "a.py", "Adds one")
    words = {name: f"MARKER {name}" for name in ("title", "recommendation", "purpose")}
    id = ann.call("record", "b.py:2", "MARKER text", tags=["MARKER"], severity="low", **words).id
    ann.call("comment", id, "MARKER comment")
    lines = [json.loads(each) for each in (ann.folder / "findings.jsonl").read_text().splitlines()]
    ann.put_findings(*(line for line in lines[:-1] if line["id"] == id))
    ann.call("edit", id, text="Stands", title="", recommendation="", purpose="", tags=[])
    place = {"artifactLocation": {"uri": f"file://{home}/far.py"}}
    said = {"text": f"Reached from {home}/lib/far.py"}
    result = {"message": said, "locations": [{"physicalLocation": place}]}
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "t"}}, "results": [result]}]}
    ann.call("import_file", ann.write("../log.sarif", json.dumps(log)))

    ann.call("push")
    ann.call("push", findings=True)
    ann.git("add", "--all")
    ann.git("commit", "--allow-empty", "-m", "All that git takes")
    ann.git("push", "origin", "main")
    made = {"the remote": everything_in(remote)}
    for format in ("markdown", "github", "gitlab"):
        made[f"check {format}"] = ann.run("check", "--format", format).stdout.encode()
    with ann.ledger(session="MARKER-session") as ledger:
        ledger.comment(id, "MARKER, between us")
        ledger.record("c.py:2", "From a session")
    made |= {format: ann.call("report", format) for format in ("sarif", "lcov")}
    for what, content in made.items():
        assert b"MARKER" not in content and home.encode() not in content, what
        assert str(tmp_path).encode() not in content, what
    assert b"ann@" not in made["sarif"]
    assert all(each in made["the remote"] for each in (b"Stands", b"Adds one", b"far.py"))
    asked = ann.call("report", "sarif", comments=True)
    assert all(each in asked for each in (b"between us", b"ann@example.com", b"MARKER-session"))


def test_one_event_goes_in_parts_and_counts_once(ann, remote):
    ann.write("b.py", function("b", 2))
    ann.write("new.py", function("new"))
    ann.call("read", ".")
    listed = ann.run("push", "--dry-run").stdout
    assert [line.split() for line in listed.splitlines()[:-1]] == [
        ["goes", "1", "read", "a.py"],
        ["goes", "1", "read", "c.py"],
        ["waits", "1", "read", "b.py", "not", "pushed"],
        ["waits", "1", "read", "new.py", "not", "pushed"],
    ]
    assert remote.git("for-each-ref", "refs/auwai") == ""
    assert ann.run("push").stdout.startswith("Sent 1 event to origin. 1 waits for code that is")
    bo = seen_by_others(remote)
    assert b"new.py" not in everything_in(remote) and counts(bo) == {"a.py": 1, "c.py": 1}
    ann.commit()
    ann.git("push", "origin", "main")
    sent = ann.call("push")
    assert (sent.events, sent.waiting, ann.call("push").events) == (1, 0, 0)
    bo.git("pull")
    bo.call("pull")
    bo.call("merge", ann.root)
    shutil.rmtree(ann.folder)
    for each in (ann, bo, seen_by_others(remote)):
        each.call("index")
        assert counts(each) == dict.fromkeys(("a.py", "b.py", "c.py", "new.py"), 1)
        each.assert_verified()


def test_marks_of_a_pushed_branch_go_from_any_checkout_even_after_it_was_rewritten(ann, remote):
    ann.git("switch", "-c", "topic")
    ann.write("new.py", function("new"))
    first = ann.commit()
    ann.git("push", "origin", "topic")
    ann.call("read", "new.py")
    ann.git("switch", "main")
    ann.git("push", "--force", "origin", "main:topic")
    assert ann.call("push").waiting == 0
    ann.git("push", "origin", f"{first}:refs/heads/again")
    assert counts(seen_by_others(remote, "--branch=again")) == {"new.py": 1}


def test_an_undo_follows_its_read_wherever_the_code_is(ann, remote):
    ann.git("switch", "-c", "topic")
    ann.write("new.py", function("new"))
    ann.commit()
    ann.call("read", "new.py")
    assert ann.call("push").events == 1  # as it is checked out
    ann.call("read", "new.py", undo=True)
    ann.git("switch", "main")
    assert ann.call("push").events == 1
    ann.git("push", "origin", "topic")
    assert counts(seen_by_others(remote, "--branch=topic")) == {}


def test_words_can_be_edited_out_after_a_push_that_failed(ann, remote, tmp_path):
    id = ann.call("record", "a.py:2", "The key is 1234").id
    hook = remote.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert ann.call("push", findings=True).problems
    hook.unlink()
    ann.call("edit", id, text="A key is here")
    ann.call("push", findings=True)
    assert b"key is 1234" not in everything_in(remote)
    assert texts(seen_by_others(remote)) == ["A key is here"]


def test_what_another_worktree_withdrew_or_deleted_stays_out(ann, remote):
    task = worktree(ann, "task")
    kept = task.call("record", "a.py:2", "Stands").id
    before = (task.folder / "findings.jsonl").read_text()
    task.call("comment", kept, "Deleted")
    task.call("record", "b.py:2", "Withdrawn")
    task.write(".auwai/findings.jsonl", before)
    task.call("sync")
    ann.call("push", findings=True)
    pushed = everything_in(remote)
    assert b"Stands" in pushed and b"Deleted" not in pushed and b"Withdrawn" not in pushed


def test_a_finding_names_only_the_callees_that_are_public(ann, remote):
    ann.write("draft.py", function("unreleased"))
    calls = "from b import b\nfrom draft import unreleased\n\n\n"
    calls += "def a(x):\n    return b(unreleased(x))\n"
    ann.write("a.py", calls)
    ann.call("record", "a.py:6", "Wrong")
    assert "unreleased" in (ann.folder / "findings.jsonl").read_text()
    ann.call("push", findings=True)
    assert b'"symbol":"b"' in everything_in(remote) and b"unreleased" not in everything_in(remote)


def test_each_remote_has_a_log_of_its_own(ann, remote):
    public = Project(remote.root.parent / "public.git")
    public.git("init", "--bare")
    ann.git("remote", "add", "public", str(public.root))
    ann.git("switch", "-c", "embargo")
    ann.write("exploit.py", function("exploit"))
    ann.commit()
    ann.git("push", "origin", "embargo")
    ann.call("read", ".")
    ann.git("switch", "main")
    assert (ann.call("push", "origin").waiting, ann.call("push", "public").waiting) == (0, 1)
    assert b"a.py" in everything_in(public) and b"exploit" not in everything_in(public)


def test_a_teammates_log_goes_to_another_remote_only_if_all_of_it_may(ann, remote):
    private = Project(remote.root.parent / "private.git")
    private.git("init", "--bare")
    cy, bo = clone(remote, "cy"), clone(remote, "bo")
    ann.write("exploit.py", function("exploit"))
    ann.commit()
    for each, path in ((ann, "exploit.py"), (cy, "a.py")):
        each.call("read", path)
        each.call("record", f"{path}:2", f"About {path}")
        each.call("push", str(private.root), findings=True)
    bo.call("pull", str(private.root))
    assert (bo.call("push").events, remote.git("for-each-ref", "refs/auwai")) == (0, "")
    assert bo.call("push", findings=True, dry_run=True).events == 2
    assert bo.call("push", findings=True).events == 2 and b"exploit" not in everything_in(remote)
    assert texts(seen_by_others(remote)) == ["About a.py"]


@pytest.mark.parametrize("where", ["stash", "tag"])
def test_a_finding_on_code_that_was_put_aside_waits(ann, remote, where):
    ann.git("switch", "--detach")
    ann.commit()
    ann.write("secret.py", function("secret"))
    if where == "tag":
        ann.git("tag", "drop", ann.commit())
    ann.call("record", "secret.py:2", "Private")
    ann.git("stash", "--include-untracked")
    ann.git("switch", "main")
    assert "secret.py::secret is not committed" in ann.run("push", "--findings").stderr
    assert b"secret" not in everything_in(remote)


def test_a_commit_that_brings_a_findings_file_does_not_wipe_an_ignored_one(ann):
    ann.git("switch", "-c", "theirs")
    ann.write(".auwai/findings.jsonl", "")
    ann.commit()
    ann.git("switch", "main")
    ann.call("record", "a.py:2", "Mine")
    ann.git("switch", "theirs")
    assert (ann.folder / "findings.jsonl").read_text() == "" and texts(ann) == ["Mine"]


class TestReviews:
    @pytest.fixture
    def team(self, tmp_path):
        team = Team(tmp_path / "team")
        team.git("init")
        team.save({"a.py": function("a"), "b.py": function("b")}, CAT)
        bare_remote(team)
        team.fork("topic")
        team.save({"a.py": function("a", 2), "new.py": function("new")}, ANN)
        team.call("index")
        return team

    def in_ci(self, team, **options):
        team.git("push", "--force", "origin", "topic")
        sent = team.do(BOB, "push", **options)
        ci = Team(seen_by_others(Project(team.root.parent / "remote.git"), "-b", "topic").root)
        return sent.reasons, {each.code for each in ci.check("origin/main").reasons}

    @pytest.mark.parametrize("severity", ["medium", None])
    def test_one_waits_for_the_finding_that_would_block_it(self, team, severity):
        team.approve(BOB, "a.py")
        team.object_to("new.py:2", severity)
        assert self.in_ci(team) == ({"finding_kept": 1}, {"unreviewed"})
        assert "unknown to CI, without --findings" in team.run("push").stdout
        team.approve(BOB, "new.py")
        assert self.in_ci(team, findings=True) == ({}, {"finding"})

    def test_none_waits_for_a_finding_that_is_mild_closed_elsewhere_or_anothers(self, team):
        team.approve()
        team.object_to("a.py:2", "low")
        team.do(BOB, "resolve", team.object_to("a.py:2"), "dismissed")
        team.do(BOB, "record", "b.py:2", "On the base.", severity="high")
        team.object_to("a.py:2", who=CAT)
        assert self.in_ci(team) == ({}, set())

    def test_the_policy_says_what_would_block(self, team):
        team.on_main({POLICY: 'block = "low"\n'})
        team.git("push", "origin", "main")
        team.approve()
        team.object_to("a.py:2", "low")
        assert self.in_ci(team)[0] == {"finding_kept": 1}

    def test_so_does_that_of_another_branch_which_it_may_merge_into(self, team):
        team.fork("release", "main")
        team.save({POLICY: 'block = "low"\n'})
        team.git("push", "origin", "release")
        team.git("switch", "topic")
        team.approve(base="release")
        team.object_to("a.py:2", "low")
        assert self.in_ci(team)[0] == {"finding_kept": 1}

    def test_a_stash_does_not_let_one_go_without_its_finding(self, team):
        team.save({FINDINGS: ""})
        team.approve()
        team.object_to("a.py:2")
        team.git("stash")
        assert self.in_ci(team) == ({"finding_kept": 1}, {"unreviewed"})

    def test_a_finding_on_a_file_that_only_moved_blocks(self, team):
        team.git("mv", "b.py", "public.py")
        team.save({})
        team.approve()
        team.object_to("public.py")
        assert self.in_ci(team, findings=True) == ({}, {"finding"})

    def test_one_waits_while_others_know_only_a_milder_finding(self, team):
        id = team.object_to("a.py:2", "low")
        self.in_ci(team, findings=True)
        team.do(BOB, "edit", id, severity="high")
        team.approve()
        assert self.in_ci(team) == ({"finding_kept": 1}, {"unreviewed"})

    def test_one_takes_along_the_review_of_the_draft_that_it_started_from(self, team):
        team.approve()
        team.save({"a.py": function("a", 3), "new.py": function("new", 3)}, amend=True)
        team.approve()
        assert self.in_ci(team) == ({}, set())

    def test_a_step_that_was_dropped_before_any_push_is_not_hidden(self, team):
        team.approve()
        team.save({"a.py": function("a")}, amend=True)
        assert self.in_ci(team) == ({}, {"dropped"})

    def test_one_waits_while_a_dropped_step_cannot_be_named(self, team):
        team.approve()
        team.git("rm", "new.py")
        team.save({}, amend=True)
        assert self.in_ci(team)[1] == {"unreviewed"}
        assert "reviewed_together" in {i.waits for i in team.call("push", dry_run=True).items}
        team.approve()
        assert self.in_ci(team)[1] == set()
        assert b"new.py" not in everything_in(Project(team.root.parent / "remote.git"))

    def test_an_untracked_file_holds_nothing_back(self, team):
        team.write("notes.py", function("notes"))
        team.approve()
        assert self.in_ci(team) == ({"not_pushed": 1}, set())
