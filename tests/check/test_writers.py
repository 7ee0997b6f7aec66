"""Who wrote a unit, and so cannot review it."""

import pytest

from auwai.formats import mailmap
from tests.change.support import module
from tests.check.support import ANN, BOB, BOT, CAT, POLICY, sitting

_HOME = "ann@home.example"
_MAP = f"# Who is who\nAnn Lee <{ANN}> <{_HOME}>\n"


def test_a_bots_last_commit_does_not_hide_the_author(edited):
    edited.approve(ANN)
    edited.save({}, BOT)
    reason = edited.only_reason()
    assert (reason.code, reason.next) == ("self_review", sitting(ANN))
    edited.approve(BOB)
    assert edited.why() == []


@pytest.mark.parametrize(
    "how",
    [
        {"message": f"work\n\nCo-authored-by: Bob <{BOB}>"},
        {"message": f"squash\n\n    co-authored-by: Bob <{BOB.upper()}>\n\nMore words."},
        {"GIT_COMMITTER_EMAIL": BOB},
    ],
    ids=["co-author", "squashed-co-author", "committer"],
)
def test_co_authors_and_committers_wrote_it_too(started, how):
    started.save({"m.py": module("a", "b", "c", b=2)}, **how)
    started.approve(BOB)
    reason = started.only_reason()
    assert (reason.code, reason.next) == ("self_review", sitting(ANN, BOB))


def test_two_who_share_a_branch_review_each_others_files(edited):
    edited.save({"n.py": module("x", "y", x=2)}, BOB)
    edited.approve(ANN)
    assert edited.why() == [("self_review", "m.py", 9)]
    edited.approve(BOB)
    assert edited.why() == []
    edited.save({"m.py": module("a", "b", "c", b=2, c=2)}, BOB)
    edited.approve(ANN)
    found = edited.check().reasons
    assert [(each.code, each.line, each.next) for each in found] == [
        ("self_review", line, sitting(ANN, BOB)) for line in (9, 17)
    ]


def test_who_wrote_the_base_or_merged_it_in_may_review(edited):
    edited.on_main({"n.py": module("x", "y", x=2)}, BOB)
    edited.git_as(BOB, "merge", "main")
    edited.approve(BOB)
    assert edited.why() == []


def test_an_edit_inside_a_merge_is_its_makers(edited):
    edited.on_main({"other.py": module("o")})
    edited.git("merge", "--no-commit", "main")
    edited.save({"n.py": module("x", "y", y=2)}, BOB)
    edited.approve(BOB)
    assert edited.why() == [("self_review", "n.py", 9)]


def test_a_merge_that_throws_the_bases_edit_away_is_its_makers(edited):
    edited.on_main({"n.py": module("x", "y", y=2)})
    edited.git_as(BOB, "merge", "-s", "ours", "main")
    edited.approve(BOB)
    reason = edited.only_reason()
    assert (reason.code, reason.path, reason.next) == ("self_review", "n.py", sitting(BOB))


def test_writers_of_a_merged_side_branch_count(edited):
    edited.fork("side")
    edited.save({"n.py": module("x", "y", y=2)}, BOB)
    edited.git("switch", "topic")
    edited.git("merge", "side")
    edited.approve(BOB)
    assert edited.why() == [("self_review", "n.py", 9)]


@pytest.mark.parametrize("first", ["m.py", "new.py"])
def test_a_rename_by_another_does_not_hide_the_author(started, first):
    text = module("a", "b", "c", b=2) if first == "m.py" else module("fresh")
    started.save({first: text})
    started.save({first: None, "moved.py": text}, BOB)
    started.approve(ANN)
    found = started.check().reasons
    assert {(r.code, r.path, r.next) for r in found} == {
        ("self_review", "moved.py", sitting(ANN, BOB))
    }


def test_a_function_that_another_moves_is_still_its_authors(started):
    started.save({"m.py": module("a", "b", "c", "fresh")})
    started.save({"m.py": module("a", "b", "c"), "n.py": module("x", "y", "fresh")}, BOB)
    started.approve(ANN)
    assert started.why() == [("self_review", "n.py", 17)]


def test_addresses_that_the_bases_mailmap_joins_are_one_person(edited):
    edited.approve(_HOME.title())
    assert edited.why() == []
    edited.on_main({".mailmap": _MAP})
    assert edited.why() == [("self_review", "m.py", 9)]


def test_one_person_is_one_reader_and_an_owner_under_any_address(started):
    started.on_main({".mailmap": _MAP, POLICY: f'readers = 2\nowners = ["{ANN}"]\n'})
    started.save({"m.py": module("a", "b", "c", b=2)}, CAT)
    started.approve(_HOME)
    assert started.why() == [("too_few", "m.py", 9)]
    started.approve(ANN)
    assert started.why() == [("too_few", "m.py", 9)]
    started.approve(BOB)
    assert started.why() == []


@pytest.mark.parametrize(
    "content",
    [
        _MAP.replace("\n", "\r\n").encode(),
        _MAP.encode("utf-8-sig"),
        _MAP.rstrip().upper().encode(),
        _MAP.replace("Ann Lee", "Ann L\u00e9e").encode("cp1252"),
        f"<{ANN}>\t<{_HOME}>  # the laptop".encode(),
        f"Ann <{ANN}> Annie <{_HOME}>\n#<{BOB}> <{ANN}>\nBob <{BOB}>\n".encode(),
        f"<old@example.com> <{_HOME}>\n<{ANN}> <old@example.com>\n".encode(),
    ],
    ids=["crlf", "bom", "capitals", "cp1252", "no-names", "two-names", "chain"],
)
def test_a_mailmap_means_the_same_however_it_was_saved(content):
    people = mailmap.people(content)
    assert (people[_HOME], people.get(BOB, BOB)) == (ANN, BOB)
