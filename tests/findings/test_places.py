"""Ranges, several places, and code that comes back."""

import json

import pytest

from tests.findings.support import LOGIN, VAULT, lines, only, replace, spans
from tests.sharing.support import bare_remote, clone


def test_a_finding_keeps_all_its_fields(lead):
    said = {"title": "Overdraft", "recommendation": "Check first.", "severity": "High"}
    lead.call("record", "vault.py:2-3", "No check.", also=["login.py:2"], **said)
    lead.call("rebuild")
    (found,) = lead.json("findings")
    assert {key: found[key] for key in said} == said
    assert (found["line"], found["end_line"]) == (2, 3)
    assert [(each["path"], each["line"]) for each in found["locations"]] == [
        ("vault.py", 2),
        ("login.py", 2),
    ]
    assert found["author"] == "lead@example.com"
    assert found["commit"] == lead.git("rev-parse", "HEAD").strip()
    lead.assert_verified()


def test_every_place_follows_its_code(lead):
    lead.call("record", "vault.py:2-7", "Both.", also=["login.py:1-2"])
    replace(lead, "vault.py", "def withdraw", "import os\n\n\ndef withdraw")
    (lead.root / "login.py").rename(lead.root / "auth.py")
    assert spans(only(lead)) == [("vault.py", 5, 10, False), ("auth.py", 1, 2, False)]
    lead.assert_verified()


@pytest.mark.parametrize(
    ("name", "word"), [("vault.py", "send"), ("vault.py", "target.balance"), ("login.py", "==")]
)
def test_it_is_stale_when_any_place_changes_and_revives_with_it(lead, name, word):
    id = lead.call("record", "vault.py:2-7", "All.", also=["login.py:2"]).id
    replace(lead, name, word, f"{word}  ")
    assert only(lead, stale=True).id == id
    (diff,) = lead.call("diff", id)
    assert diff.path == name
    replace(lead, name, f"{word}  ", word)
    assert not only(lead).stale
    lead.assert_verified()


def test_reanchor_moves_only_the_places_that_changed(lead):
    id = lead.call("record", "vault.py:2-3", "All.", also=["login.py:2"]).id
    replace(lead, "login.py", "    return", "    log(user)\n    return")
    found = lead.call("reanchor", id)
    assert spans(found) == [("vault.py", 2, 3, False), ("login.py", 3, None, False)]


def test_it_shows_with_the_code_of_each_place(lead):
    id = lead.call("record", "vault.py:3", "Both.", also=["login.py:2"]).id
    assert [each.id for each in lead.call("show", "login.py")[0].findings] == [id]
    replace(lead, "login.py", "==", "is")
    then = lead.call("show_finding", id[:5])
    assert [(each.path, each.current) for each in then.code] == [
        ("vault.py", True),
        ("login.py", False),
    ]
    assert then.code[1].text == LOGIN.rstrip()
    assert [each.what for each in then.history] == ["recorded", "its code changed"]


def test_edit_replaces_the_places_that_it_is_given(lead):
    id = lead.call("record", "vault.py:2-7", "All.", also=["login.py:2"]).id
    assert spans(lead.call("edit", id, also=[])) == [("vault.py", 2, 7, False)]
    lead.call("edit", id, also=["login.py:1"])
    moved = lead.call("edit", id, target="vault.py:8")
    assert spans(moved) == [("vault.py", 8, None, False), ("login.py", 1, None, False)]
    lead.assert_verified()


@pytest.mark.parametrize("resolve_first", [False, True])
def test_a_fix_that_is_undone_is_a_regression(lead, resolve_first):
    id = lead.call("record", "login.py:2", "In the clear.").id
    if resolve_first:
        assert not lead.call("resolve", id, "fixed").regressed
    replace(lead, "login.py", "user.password == password", "verify(user, password)")
    lead.call("findings")
    if not resolve_first:
        lead.call("resolve", id, "fixed")
    assert lead.call("findings") == []

    lead.write("login.py", LOGIN)
    (found,) = lead.json("findings", "--check", code=1)
    assert (found["status"], found["regressed"]) == ("fixed", True)
    assert only(lead, stale=True).id == id
    assert lead.call("status").regressed_findings == 1
    lead.call("rebuild")
    assert only(lead).regressed
    lead.assert_verified()

    assert not lead.call("resolve", id, "fixed").regressed  # someone looked, and stands by it
    assert lead.call("findings") == []


def test_a_dismissed_finding_never_regresses(lead):
    id = lead.call("record", "login.py:2", "In the clear.").id
    replace(lead, "login.py", "==", "is")
    lead.call("resolve", id, "dismissed")
    lead.write("login.py", LOGIN)
    assert lead.call("findings") == []


def test_a_clone_that_never_saw_the_fix_sees_the_regression(lead):
    id = lead.call("record", "login.py:2", "In the clear.").id
    replace(lead, "login.py", "==", "is")
    lead.call("resolve", id, "fixed")
    lead.write("login.py", LOGIN)
    lead.commit()
    assert only(clone(bare_remote(lead), "ci")).regressed


def test_a_range_shows_in_one_piece_and_a_definition_whole(lead):
    lead.write("long.py", "def steps():\n" + "    step()\n" * 9)
    id = lead.call("record", "vault.py:2-7", "Both.", also=["long.py::steps"]).id
    whole, definition = lead.call("show_finding", id).code
    assert (whole.line, whole.end_line, whole.text) == (2, 7, VAULT.rstrip())
    assert definition.text.count("step()") == 9
    replace(lead, "vault.py", "def transfer", "def between():\n    pass\n\n\ndef transfer")
    code = lead.call("show_finding", id).code
    assert [(each.line, each.end_line) for each in code[:2]] == [(2, 3), (10, 11)]


def test_it_is_listed_under_each_of_its_files(lead):
    id = lead.call("record", "vault.py:2", "Both.", also=["login.py:2"]).id
    lead.call("record", "vault.py:7", "One.")
    assert only(lead, path="login.py").id == id


@pytest.mark.parametrize("spelt", [str, float])
def test_numbers_that_another_program_respelt_lose_no_place(lead, spelt):
    found = lead.call("record", "vault.py:2-3", "Both.", also=["login.py:1-2"])
    (line,) = lines(lead)
    lead.put_findings(json.loads(json.dumps(line), parse_int=spelt))
    assert only(lead) == found


def test_a_place_typed_into_the_file_is_not_ignored_in_silence(lead, caplog):
    also = [{"path": "login.py", "line": 2}]
    lead.put_findings({"id": "a", "path": "vault.py", "text": "Both.", "also": also})
    assert len(only(lead).locations) == 1
    assert "auwai edit a --also" in caplog.text
