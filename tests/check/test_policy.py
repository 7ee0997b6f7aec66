"""What a change needs, and who says so."""

import pytest

from auwai.gate import policy
from auwai.gate.policy import BadPolicy, Terms
from tests.change.support import module
from tests.check.support import ANN, BOB, CAT, POLICY, Team, places, sitting

_B = ("m.py", 9)
_SAMPLE = """\
# What we ask for.
readers = 2
block = "high"

[[rule]]
paths = ["src/auth/**"]
owners = ["ann@example.com"]
"""


def test_with_no_policy_one_other_person_must_review(edited):
    found = edited.check()
    assert (found.units, found.reviewed_units) == (1, 0)
    assert places(found.reasons) == [("unreviewed", *_B)]
    assert found.reasons[0].next == sitting(ANN)
    edited.approve(CAT, agent=True)
    assert edited.why() == [("agent_only", *_B)]
    edited.approve(BOB)
    found = edited.check()
    assert (found.passed, found.units, found.reviewed_units, found.hints) == (True, 1, 1, [])


def test_an_agent_counts_if_the_policy_says_so_but_not_the_authors(edited):
    edited.on_main({POLICY: "human = false\n"})
    edited.approve(ANN, agent=True)
    reason = edited.only_reason()
    assert (reason.code, reason.next) == ("self_review", f"auwai review --base main --not-by {ANN}")
    edited.approve(BOB, agent=True)
    assert edited.why() == []


def test_someone_alone_is_told_the_line_and_it_works(edited):
    edited.approve(ANN)
    found = edited.check()
    assert places(found.reasons) == [("self_review", *_B)]
    assert found.hints == [
        f"Working alone? Commit the line `self_review = true` to {POLICY} on main."
    ]
    edited.git("switch", "main")
    edited.write(POLICY, "self_review = true\n")
    edited.git("add", POLICY)  # it is not ignored
    edited.save({})
    assert edited.why("main", "topic") == []


def test_a_team_is_told_whom_to_ask_instead(edited):
    edited.on_main({"other.py": module("o")}, CAT)
    found = edited.check()
    assert found.reasons[0].reviewers == [CAT]
    assert found.hints == []
    edited.git("remote", "add", "origin", "../remote.git")
    (hint,) = edited.check().hints
    assert "`auwai push`" in hint and "`auwai pull`" in hint


def test_no_readers_asks_for_no_review_and_findings_still_block(edited):
    edited.on_main({POLICY: "readers = 0\n"})
    assert edited.why() == []
    edited.object_to("m.py:11")
    assert edited.why() == [("finding", "m.py", 11)]


def test_two_readers_are_two_people_who_did_not_write_it(edited):
    edited.on_main({POLICY: "readers = 2\n"})
    for who in (ANN, BOB, BOB.upper()):
        edited.approve(who)
    reason = edited.only_reason()
    assert (reason.code, reason.reviewers) == ("too_few", [CAT])
    assert reason.next == sitting(ANN, options="--human --readers 2")
    edited.approve(CAT)
    assert edited.why() == []


def test_one_of_the_readers_must_be_an_owner(edited):
    edited.on_main({POLICY: f'[[rule]]\npaths = ["m.py"]\nowners = ["{ANN}", "{CAT}"]\n'})
    edited.save({"n.py": module("x", "y", y=2)})
    edited.approve(ANN)
    edited.do(BOB, "read", ".", base="main", session=CAT)  # a session's name is no address
    reason = edited.only_reason()
    assert (*places([reason]), reason.reviewers) == (("owner", *_B), [CAT])
    assert reason.next == sitting(ANN, options=f"--human --by {ANN} --by {CAT}")
    edited.approve(CAT, "m.py")
    assert edited.why() == []


def test_an_only_owner_who_wrote_it_is_told_the_way_out(edited):
    edited.on_main({POLICY: f'owners = ["{ANN}"]\n'})
    edited.approve(BOB)
    reason = edited.only_reason()
    assert reason.code == "owner"
    assert "add an owner, or self_review, on the base" in reason.message


def test_the_last_matching_rule_wins_key_by_key():
    rules = policy.parse(b"""
        block = "high"
        [[rule]]
        paths = ["src/"]
        readers = 2
        owners = ["ann@example.com"]
        [[rule]]
        paths = ["*.md", "!SECURITY.md"]
        readers = 0
        [[rule]]
        paths = ["/src/free/**"]
        owners = []
    """)
    assert policy.parse(b"").terms("a.py") == Terms(1, True, False, "medium", ())
    assert rules.terms("a.py") == Terms(block="high")
    assert rules.terms("src/a.py") == Terms(2, block="high", owners=(ANN,))
    assert rules.terms("src/a.md") == Terms(0, block="high", owners=(ANN,))
    assert rules.terms("src/SECURITY.md") == rules.terms("src/a.py")
    assert rules.terms("src/free/a.py") == Terms(2, block="high")
    assert rules.terms("lib/src/free/a.py") == rules.terms("src/a.py")


@pytest.mark.parametrize("strict", ["m.py", "n.py"])
def test_a_move_meets_the_rules_of_both_ends(started, strict):
    started.on_main({POLICY: f'readers = 0\n[[rule]]\npaths = ["{strict}"]\nreaders = 1\n'})
    started.save({"m.py": module("a", "c"), "n.py": module("x", "y", "b")})
    assert started.why() == [("unreviewed", "n.py", 17)]
    started.approve()
    assert started.why() == []


def test_a_file_cannot_be_renamed_out_of_its_rule(started):
    started.on_main({POLICY: 'readers = 0\n[[rule]]\npaths = ["m.py"]\nreaders = 1\n'})
    started.save({"m.py": None, "free.py": module("a", "b", "c", b=2)})
    assert started.why() == [("unreviewed", "free.py", None), ("unreviewed", "free.py", 9)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (POLICY, "readers = 0\n"),
        (".mailmap", f"<{CAT}> <{ANN}>\n<{CAT}> <{BOB}>\n"),
        (".auwai/allowed_signers", f"{ANN} ssh-ed25519 AAAA\n"),
    ],
)
def test_a_change_to_the_rules_is_a_diff_that_the_old_rules_judge(started, name, text):
    started.save({name: text})
    assert [each[:2] for each in started.why()] == [("unreviewed", name)]
    assert started.lines_left() == [f"+{line}" for line in text.splitlines()]
    started.approve(BOB)
    assert started.why() == []


def test_a_change_cannot_delete_the_policy_or_exclude_itself(team):
    team.start({"m.py": module("a"), POLICY: "readers = 2\n"})
    config = '[index]\nexclude = ["m.py"]\n'
    team.save({"m.py": module("a", a=2), POLICY: None, ".auwai/config.toml": config})
    team.approve()
    paths = [".auwai/config.toml", POLICY, "m.py"]
    assert [each[:2] for each in team.why()] == [("too_few", path) for path in paths]


def test_a_policy_on_disk_plays_no_part(edited):
    edited.write(POLICY, "readers = 0\n")
    assert edited.why() == [("unreviewed", *_B)]


def test_a_bad_policy_on_the_base_fails_until_it_is_mended_there(edited):
    edited.approve()
    edited.on_main({POLICY: "human = true\nreader = 0\n"})
    reason = edited.only_reason()
    assert places([reason]) == [("bad_policy", POLICY, 2)]
    assert "did you mean 'readers'?" in reason.message
    assert reason.next == f"git switch main && $EDITOR {POLICY} && git commit {POLICY}"
    edited.on_main({POLICY: "readers = 1\n"})
    assert edited.why() == []


def test_a_change_cannot_bring_a_bad_policy(started):
    started.save({POLICY: '\n\nblock = "hihg"\n'})
    started.approve()
    reason = started.only_reason()
    assert places([reason]) == [("bad_policy", POLICY, 3)]
    assert reason.next == f"$EDITOR {POLICY} && git commit {POLICY}"


_RULE = '[[rule]]\npaths = ["a"]\n'


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("self-review = true", 1, "did you mean 'self_review'?"),
        ("\nReaders = 1", 2, "did you mean 'readers'?"),
        ('[[rules]]\npaths = ["a"]', 1, "did you mean 'rule'?"),
        (f"{_RULE}readers = 1\n{_RULE}owner = []", 6, "did you mean 'owners'?"),
        (f"readers = 1\n{_RULE}readers = -1", 4, "whole number"),
        (f"{_RULE}# readers = 2\nreaders = true", 4, "whole number"),
        (f"# once, readers = 2\nreaders = 1.5\n{_RULE}", 2, "whole number"),
        ('readers = "2"', 1, "without quotes"),
        ('human = "false"', 1, "true or false"),
        ("\nhuman = True", 2, "Invalid value"),
        ("readers = 1\nreaders = 2\n", 2, "overwrite"),
        ("readers = 1\nblock = high", 2, "Invalid value"),
        ("readers = 1\nblock = \u201chigh\u201d", 2, "Invalid value"),
        ('readers = 1\nblock = "high', 2, "Unterminated"),
        ('block = "hihg"', 1, "did you mean 'high'?"),
        ('block = "none"', 1, "unknown severity"),
        ('paths = ["a"]', 1, "unknown key 'paths'"),
        ('\n[rule]\npaths = ["a"]', 2, "[[rule]]"),
        ("\n[[rule]]\nreaders = 2", 2, "needs paths"),
        ("[[rule]]\npaths = []", 1, "needs paths"),
        ("[[rule]]\npaths = ['src\\auth']", 2, "with / only"),
        (f'{_RULE}owners = ["@ann"]', 3, "not one address"),
        (f'{_RULE}owners = "{ANN}, {BOB}"', 3, "not one address"),
    ],
)
def test_a_bad_policy_names_its_line_and_what_was_meant(text, line, words):
    with pytest.raises(BadPolicy) as raised:
        policy.parse(text.encode())
    assert (raised.value.line, words in str(raised.value)) == (line, True), raised.value


@pytest.mark.parametrize(
    "text",
    [
        _SAMPLE.replace("\n", "\r\n"),
        "\ufeff" + _SAMPLE,
        _SAMPLE.rstrip(),
        _SAMPLE.replace("\n", " \t\n\n  "),
        _SAMPLE.replace('"', "'"),
        _SAMPLE.replace("high", "High"),
        _SAMPLE.replace(ANN, f"Ann Lee <{ANN}>"),
        _SAMPLE.replace('["', '"').replace('"]', '"'),
    ],
    ids=["crlf", "bom", "no-last-end", "spaces", "quotes", "capital", "name", "no-brackets"],
)
def test_a_policy_means_the_same_however_it_was_saved(text):
    assert policy.parse(text.encode()).terms("src/auth/a.py") == Terms(
        2, True, False, "high", (ANN,)
    )


@pytest.mark.parametrize("pattern", ["./src/auth/", "./src/auth/**"])
def test_a_path_as_a_shell_completes_it_does_not_switch_its_rule_off(pattern):
    try:
        rules = policy.parse(f'[[rule]]\npaths = ["{pattern}"]\nreaders = 2\n'.encode())
    except BadPolicy as error:
        assert error.line == 2
    else:
        assert rules.terms("src/auth/a.py").readers == 2


def test_a_policy_in_another_encoding_is_refused():
    with pytest.raises(BadPolicy, match="save it as UTF-8"):
        policy.parse(_SAMPLE.encode("utf-16"))


def test_a_pull_request_cannot_loosen_the_check_of_the_tree(tmp_path, monkeypatch):
    team = Team(tmp_path / "team")
    team.git("init")
    team.save({"a.py": "A = 1\n"})
    team.git("update-ref", "refs/remotes/origin/main", "HEAD")
    team.save({POLICY: "readers = 0\n"})
    assert team.check(None, tree=True).passed
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    assert not team.check(None, tree=True).passed
