"""Signed logs, with real keys."""

import json
import os
import subprocess

import pytest

from auwai.errors import AuwaiError
from auwai.formats.finding_lines import binding_key
from auwai.git import refs
from auwai.ledger.log import events
from auwai.sharing import held, lines
from tests.check.support import ANN, BOB, CAT, Team
from tests.sharing.support import bare_remote, function
from tests.support import wait_for

SIGNERS = ".auwai/allowed_signers"
UNSIGNED = {"unsigned"}


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in (ANN, BOB, "spare"):
        made = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / name]
        subprocess.run(made, check=True)
    return folder


def public(keys, name):
    return (keys / f"{name}.pub").read_text().strip()


class Signers(Team):
    """Ann has pushed a change, in a repository that lists her key and Bob's."""

    def start(self, keys):
        self.keys = keys
        self.git("init")
        listed = "".join(f"{name} {public(keys, name)}\n" for name in (ANN, BOB))
        self.save({"a.py": function("a"), SIGNERS: listed}, CAT)
        self.remote = bare_remote(self)
        self.fork("topic")
        self.save({"a.py": function("a", 2)}, ANN)
        self.git("push", "origin", "topic")
        self.git("config", "gpg.format", "ssh")
        self.call("index")
        return self

    def push_as(self, who, key=None, **options):
        self.git("config", "user.signingkey", str(self.keys / (key or who)))
        return self.do(who, "push", **options)

    def lists(self, content):
        self.on_main({SIGNERS: content})
        self.git("push", "origin", "main")

    def clone(self):
        other = Signers(self.root.parent / f"clone{len(os.listdir(self.root.parent))}")
        other.keys, other.remote = self.keys, self.remote
        other.git("clone", "--branch", "topic", self.remote.root.as_uri(), ".")
        other.git("branch", "main", "origin/main")
        other.git("config", "gpg.format", "ssh")
        other.pulled = other.call("pull")
        return other

    def codes(self):
        return {each.code for each in self.check("origin/main").reasons}

    def ref(self, stream):
        (name,) = self.remote.git(
            "for-each-ref", "--format=%(refname)", f"refs/auwai/{stream}"
        ).split()
        return name

    def events_in(self, stream):
        content = self.remote.git("show", f"{self.ref(stream)}:{held.part_name(0)}")
        return [lines.parse_line(each.encode()) for each in content.splitlines()]

    def forge(self, stream, *rows):
        """A log that is read before any other."""
        content, end = lines.chained(lines.end_of(b""), rows)
        subject, files = str(held.Length(end.seq, end.size)), {held.part_name(0): content}
        refs.add(
            self.remote.root,
            [refs.Addition(f"refs/auwai/{stream}/{'0' * 16}", None, subject, files)],
        )

    def replace_head(self, edit):
        ref, root = self.ref("marks"), self.remote.root
        tip, head = refs.tips(root, ref)[""], self.remote.git("show", f"{ref}:head").encode()
        refs.add(root, [refs.Addition(ref, tip.commit, tip.subject, {"head": edit(head)})])


@pytest.fixture
def team(tmp_path, keys):
    return Signers(tmp_path / "team").start(keys)


def with_data(row, data):
    return row._replace(data=events.as_json(data))


def test_a_review_counts_once_it_is_signed_and_any_clone_can_pass_it_on(team):
    team.approve()
    assert not team.do(BOB, "push").signed
    reason = team.clone().only_reason("origin/main")
    assert (reason.code, reason.next, reason.reviewers) == ("unsigned", "auwai push", [BOB])
    assert team.codes() == UNSIGNED
    assert team.push_as(BOB).signed and team.push_as(BOB).events == 0
    relay = team.clone()
    for ref in team.remote.git("for-each-ref", "--format=%(refname)", "refs/auwai").split():
        team.remote.git("update-ref", "-d", ref)
    relay.call("push")
    for each in (team, team.clone()):
        assert (each.codes(), each.check("origin/main").verified) == (set(), [BOB])
    assert f"Verified by their signatures: {BOB}." in relay.run("check").stdout
    assert [(each.author, each.verified) for each in relay.call("activity")] == [(BOB, True)]
    assert f"Verified by signature:** `{BOB}`" in relay.call("report", "markdown").decode()


def test_a_key_counts_only_for_its_owner_and_check_prints_the_line_to_add(team, keys):
    team.approve()
    team.push_as(BOB, ANN)
    assert team.clone().codes() == {"unknown_key"}
    team.push_as(BOB, "spare")
    ci = team.clone()
    ci.save({SIGNERS: f"{BOB} {public(keys, 'spare')}\n"})  # which the change cannot do
    assert "unknown_key" in ci.codes()
    assert [each.verified for each in ci.call("activity")] == [False]


def test_the_printed_line_is_the_cure(team):
    team.approve()
    team.push_as(BOB, "spare")
    cure = team.only_reason("origin/main").next
    team.git("switch", "main")
    subprocess.run(cure, shell=True, cwd=team.root, check=True)
    team.git("commit", "-am", "Know the key")
    team.git("push", "origin", "main")
    assert team.clone().codes() == set()


def test_a_key_that_is_removed_or_has_expired_voids_its_reviews_until_they_are_signed_again(
    team, keys
):
    team.approve()
    team.push_as(BOB)
    key = public(keys, BOB)
    for listed, codes in (
        (f'\ufeff# Us\r\n{BOB.upper()} valid-before="29990101Z" {key} bob\r\n', set()),
        (f"# Us\r{BOB} {key}\r", set()),
        (f'{BOB} valid-before="20200101Z" {key}\n', {"unknown_key"}),
        (f'{BOB} namespaces="git" {key}\n', {"unknown_key"}),
        ("", {"unknown_key"}),
        (f"*@example.com {public(keys, 'spare')}", {"unknown_key"}),
    ):
        team.lists(listed)
        assert team.codes() == codes, listed
    team.push_as(BOB, "spare")
    assert team.clone().codes() == set()


def test_a_key_in_an_agent_signs_and_without_it_nothing_is_sent(team, keys, tmp_path, monkeypatch):
    team.approve()
    team.git("config", "user.signingkey", f"key::{public(keys, BOB)}")
    monkeypatch.setenv("SSH_AUTH_SOCK", str(socket := tmp_path / "agent"))
    with pytest.raises(AuwaiError, match="signing failed, so nothing was pushed"):
        team.call("push")
    assert team.remote.git("for-each-ref", "refs/auwai") == ""
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_for(socket.exists)
            subprocess.run(["ssh-add", "-q", keys / BOB], check=True)
            assert team.call("push").signed
        finally:
            agent.terminate()
    assert team.clone().codes() == set()


@pytest.mark.parametrize("how", ["deleted", "cut"])
def test_taking_away_the_findings_voids_the_review(team, how):
    team.object_to("a.py:2", "low")
    team.approve()
    team.push_as(BOB, findings=True)
    team.object_to("a.py:2")
    team.push_as(BOB, findings=True)
    ref = team.ref("findings")
    team.remote.git("update-ref", *(["-d", ref] if how == "deleted" else [ref, f"{ref}~1"]))
    ci = team.clone()
    assert ref in ci.pulled.problems[0] and ci.codes() == {"unreviewed"}
    team.push_as(BOB, findings=True)
    assert team.clone().codes() == {"finding"}


def test_a_review_needs_the_findings_from_its_reviewers_other_clone(team):
    team.object_to("a.py:2")
    team.push_as(BOB, findings=True)
    ref, desktop = team.ref("findings"), team.clone()
    desktop.approve()
    desktop.push_as(BOB)
    team.remote.git("update-ref", "-d", ref)
    assert team.clone().codes() == {"unreviewed"}


@pytest.mark.parametrize(
    ("edit", "cause", "codes"),
    [
        (lambda head: head[:-60], "signature of the log", UNSIGNED),
        (lambda head: head.replace(b"{", b"{ ", 1), None, UNSIGNED),
        (lambda head: head + b" " * 70_000, "over 64 KiB", {"unreviewed"}),
        (lambda head: b"[]\n", "head is malformed", {"unreviewed"}),
    ],
    ids=["cut short", "false", "too large", "malformed"],
)
def test_a_bad_signature_is_refused_by_name_and_the_others_apply(team, edit, cause, codes):
    team.approve()
    team.push_as(BOB)
    name = team.ref("marks").removeprefix("refs/auwai/")
    team.replace_head(edit)
    other = team.clone()
    assert other.codes() == codes
    said = other.pulled.problems[0] if cause else other.only_reason("origin/main").message
    assert name in said and (cause or "is false") in said
    other.approve()
    other.push_as(BOB)
    assert team.clone().codes() == set()


def test_nothing_can_be_slipped_in_under_a_signed_events_identity(team):
    team.approve()
    team.push_as(BOB)
    ((row, _),) = team.events_in("marks")
    team.save({"a.py": function("a", 3)})
    team.git("push", "origin", "topic")
    team.approve()
    (*_, forged) = team.call("events", kind="review")
    team.forge("marks", with_data(row, forged.data))
    assert team.clone().codes() == UNSIGNED


def test_a_signature_does_not_vouch_for_what_was_merged_or_appended_by_others(team):
    team.do(BOB, "read", "a.py")
    team.push_as(BOB)
    forger = team.clone()
    forger.approve()
    ref, (*_, forged) = team.ref("marks"), forger.call("events", kind="review")
    before = team.remote.git("show", f"{ref}:{held.part_name(0)}").encode()
    row = events.Row(0, forged.time, "review", "reviewed", None, "", forged.hash, "")
    content, end = lines.chained(lines.end_of(before), [with_data(row, forged.data)])
    files, tip = {held.part_name(len(before)): content}, team.remote.git("rev-parse", ref).strip()
    refs.add(
        team.remote.root, [refs.Addition(ref, tip, str(held.Length(end.seq, end.size)), files)]
    )
    forger.approve()
    team.call("merge", forger.root)
    team.do(BOB, "read", "a.py")
    assert team.push_as(BOB).problems == []
    assert team.clone().codes() == UNSIGNED


def test_an_unsigned_finding_blocks_and_only_a_signed_word_closes_it(team):
    team.approve()
    team.push_as(BOB)
    stranger = team.clone()
    id = stranger.object_to("a.py:2", who=CAT)
    stranger.do(BOB, "resolve", id, "dismissed")
    stranger.call("push", findings=True)
    assert "without a signature marked it dismissed" in team.clone().only_reason().message
    team.call("pull")
    team.do(BOB, "comment", id, "Who closed this?")
    team.push_as(BOB, findings=True)
    assert team.clone().codes() == {"finding"}
    team.do(BOB, "resolve", id, "dismissed")
    team.push_as(BOB, findings=True)
    assert team.clone().codes() == set()


def test_a_line_that_a_reviewer_only_synced_is_not_their_word(team):
    id = team.object_to("a.py:2")
    team.approve()
    team.push_as(BOB, findings=True)
    author = team.clone()
    author.do(BOB, "resolve", id, "dismissed")
    with (team.folder / "findings.jsonl").open("a") as file:
        print(
            json.dumps(list(author.call("events", kind="finding"))[-1].data["finding"]), file=file
        )
    team.push_as(BOB, findings=True)
    assert team.clone().codes() == {"finding"}


def test_a_writer_cannot_pose_as_the_recorder_or_move_the_finding(team):
    id = team.object_to("a.py:2")
    team.approve()
    team.push_as(BOB, findings=True)
    ((row, event),) = team.events_in("findings")
    line = event.data["finding"] | {"author": ANN, "time": "2020-01-01T00:00:00.000Z"}
    del line["stamps"]
    far = {"id": "x", "hash": "y", "path": "z.py", "symbol": "", "unique": True}
    binding = {"id": id, "anchor": far, "line": 1, "offset": 0, "key": binding_key(line)}
    bound = with_data(row, binding)._replace(action="bound", origin="b" * 64)
    team.forge("findings", with_data(row, event.data | {"finding": line}), bound)
    author = team.clone()
    author.do(ANN, "resolve", id, "dismissed")
    author.push_as(ANN, findings=True)
    assert team.clone().codes() == {"finding"}


def test_a_second_check_verifies_only_what_is_new(team):
    team.approve()
    team.push_as(BOB)
    ci = team.clone()
    runs = [ci.run("--verbose", "check").stderr.count("ssh-keygen") for _ in range(2)]
    assert runs == [1, 0]


def test_the_tree_counts_only_signed_reads(team):
    team.do(BOB, "read", "a.py")
    assert [each.code for each in team.check(tree=True).reasons] == ["unsigned"]
    team.push_as(BOB)
    assert team.clone().check(tree=True).passed


def test_a_ledger_that_came_with_the_change_proves_nothing(team):
    team.approve()
    team.push_as(BOB)
    team.git("add", "--force", ".auwai/auwai.sqlite")
    assert team.codes() == {"tracked_ledger"}
