"""Edits, comments and verdicts, made by two people at once."""

import random

import pytest

from auwai.errors import InputError
from tests.findings.support import lines, only, spans
from tests.sharing.support import bare_remote, clone


@pytest.fixture
def pair(lead):
    id = lead.call("record", "vault.py:2", "No check.", severity="low", tags=["money"]).id
    lead.commit()
    return lead, clone(bare_remote(lead), "second"), id


def through_git(one, other):
    for each in (one, other):
        each.commit()
    one.git("push", "origin", "main")
    other.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    other.git("push", "origin", "main")
    one.git("pull", "origin", "main")


def through_logs(one, other):
    for each in (one, other):
        each.call("push", findings=True)
    for each in (one, other):
        each.call("pull")


def through_merge(one, other):
    one.call("merge", other.root)
    other.call("merge", one.root)


WAYS = pytest.mark.parametrize("share", [through_git, through_logs, through_merge])


@WAYS
def test_edits_of_different_fields_and_comments_all_hold(pair, share):
    lead, second, id = pair
    lead.call("edit", id, severity="high", tags=[])
    second.call("comment", id, "Reproduced.")
    lead.call("comment", id, "Told the client.")
    second.call("edit", id, title="Overdraft")
    second.call("resolve", id, "dismissed", reason="By design.")
    share(lead, second)
    for each in (lead, second):
        found = only(each, all=True)
        assert (found.severity, found.tags, found.title) == ("high", [], "Overdraft")
        assert (found.status, found.reason) == ("dismissed", "By design.")
        assert found.author == "lead@example.com"
        assert [(c.author.split("@")[0], c.text) for c in found.comments] == [
            ("second", "Reproduced."),
            ("lead", "Told the client."),
            ("second", "By design."),
        ]
        each.assert_verified()


@WAYS
def test_the_history_says_who_made_each_edit(pair, share):
    lead, second, id = pair
    second.call("edit", id, title="Overdraft")
    second.call("resolve", id, "dismissed")
    lead.call("edit", id, severity="high")
    share(lead, second)
    for each in (lead, second):
        assert [(h.author, h.what) for h in each.call("show_finding", id).history] == [
            ("lead@example.com", "recorded"),
            ("second@example.com", "edited: title"),
            ("second@example.com", "dismissed"),
            ("lead@example.com", "edited: severity (was low)"),
        ]


def test_an_edit_by_hand_is_nobodys_in_the_history(lead):
    id = lead.call("record", "vault.py:2", "No check.").id
    lead.call("edit", id, title="Overdraft")
    first, second = lines(lead)
    lead.put_findings(first, second | {"text": "By hand."})
    last = lead.call("show_finding", id).history[-1]
    assert (last.author, last.what) == (None, "edited: text")
    assert last.time > second["time"]


@pytest.mark.parametrize(
    ("before", "after", "span"),
    [("2", "3", (3, None)), ("2-7", "3", (3, None)), ("2", "3-8", (3, 8))],
)
def test_a_new_first_place_and_a_new_other_one_both_hold(pair, before, after, span):
    lead, second, id = pair
    lead.call("edit", id, target=f"vault.py:{before}")
    through_git(lead, second)
    second.call("edit", id, also=["login.py:2"])
    lead.call("edit", id, target=f"vault.py:{after}")
    through_git(lead, second)
    for each in (lead, second):
        assert spans(only(each)) == [("vault.py", *span, False), ("login.py", 2, None, False)]
        each.assert_verified()


def test_a_comment_does_not_undo_a_new_place_that_is_still_on_its_way(pair):
    lead, second, id = pair
    second.call("edit", id, target="vault.py:7", also=["login.py:2"])
    through_logs(lead, second)
    lead.call("comment", id, "Seen.")
    through_git(lead, second)
    for each in (lead, second):
        assert spans(only(each)) == [("vault.py", 7, None, False), ("login.py", 2, None, False)]
        each.assert_verified()


@WAYS
def test_of_two_edits_of_one_field_the_later_holds(pair, share):
    lead, second, id = pair
    second.call("edit", id, severity="medium")
    lead.call("edit", id, severity="high")
    second.call("comment", id, "Later still, but not about that.")
    share(lead, second)
    assert [only(each).severity for each in (lead, second)] == ["high", "high"]


@WAYS
def test_a_line_edited_by_hand_is_not_reverted(pair, share):
    lead, second, id = pair
    (line,) = lines(lead)
    lead.put_findings(line | {"text": "No check of the balance."})
    lead.sync()
    second.call("edit", id, severity="high")
    share(lead, second)
    for each in (lead, second):
        assert (only(each).text, only(each).severity) == ("No check of the balance.", "high")


@WAYS
def test_nor_is_one_that_had_no_stamps(lead, share):
    line = {"id": "f", "path": "vault.py", "line": 2, "text": "Old.", "time": "2026-01-01"}
    lead.put_findings(line)
    lead.commit()
    second = clone(bare_remote(lead), "second")
    lead.sync()
    lead.put_findings(line | {"text": "New."})
    lead.sync()
    second.call("comment", "f", "Seen.")
    share(lead, second)
    for each in (lead, second):
        assert (only(each).text, len(only(each).comments)) == ("New.", 1)


def test_the_order_of_the_lines_and_repeats_change_nothing(pair):
    lead, second, id = pair
    for number in range(3):
        lead.call("edit", id, text=f"Text {number}")
        second.call("edit", id, title=f"Title {number}")
        second.call("comment", id, f"Comment {number}")
    every, chance, results = lines(lead) + lines(second), random.Random(1), []
    for _ in range(5):
        lead.put_findings(*chance.sample(every * 2, 2 * len(every)))
        results.append(only(lead))
    assert results == results[:1] * 5
    assert (results[0].text, results[0].title, len(results[0].comments)) == ("Text 2", "Title 2", 3)


def test_a_program_that_copies_a_line_with_a_later_time_sets_every_field(lead):
    lead.call("record", "vault.py:2", "No check.")
    (line,) = lines(lead)
    closed = line | {"status": "fixed", "time": "2999-01-01"}
    lead.put_findings(line, closed, line | {"time": "2999-01-02"})
    assert only(lead).status == "open"


def test_another_producers_title_and_fields_are_kept(lead):
    odd = {"also": 7, "comments": "none", "end_line": "far", "stamps": [1], "cwe": 20}
    lead.put_findings(
        {"id": "a", "path": "vault.py", "title": "Short", "description": "Long."} | odd,
        {"id": "b", "path": "vault.py", "line": 7, "title": "Only this"},
    )
    lead.call("comment", "a", "Seen.")
    assert [(f.title, f.text) for f in lead.call("findings")] == [
        ("Short", "Long."),
        ("Only this", "Only this"),
    ]
    assert lines(lead)[-1]["cwe"] == 20
    lead.assert_verified()


def test_a_reason_belongs_to_its_verdict(lead):
    id = lead.call("record", "vault.py:2", "No check.").id
    assert lead.call("resolve", id, "dismissed", reason="By design.").reason == "By design."
    assert lead.call("resolve", id, "open").reason is None
    again = lead.call("resolve", id, "dismissed")
    assert (again.reason, len(again.comments)) == (None, 1)


@pytest.mark.parametrize(
    ("method", "arguments", "options"),
    [("edit", (), {}), ("edit", (), {"text": ""}), ("comment", (" ",), {})],
)
def test_an_empty_revision_is_refused(lead, method, arguments, options):
    id = lead.call("record", "vault.py:2", "No check.").id
    with pytest.raises(InputError):
        lead.call(method, id, *arguments, **options)
    assert len(lines(lead)) == 1
