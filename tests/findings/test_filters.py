import pytest

from tests.findings.support import replace


@pytest.fixture
def listed(lead, monkeypatch):
    lead.call("record", "vault.py:2", "Pays first", severity="HIGH", tags=["Money"], title="Order")
    monkeypatch.setenv("AUWAI_AUTHOR", "second@example.com")
    lead.call("record", "vault.py:7", "Caf\u00e9 100%", severity="low", session="night")
    id = lead.call("record", "login.py:2", "Plain", severity="hihg", recommendation="Use scrypt").id
    lead.call("comment", id, "Seen on staging")
    return lead


@pytest.mark.parametrize(
    ("options", "texts"),
    [
        ({"severity": ["high"]}, ["Pays first"]),
        ({"severity": ["Low, high"]}, ["Pays first", "Caf\u00e9 100%"]),
        ({"tags": ["money", "other"]}, ["Pays first"]),
        ({"by": ["Second@Example.com"], "severity": ["low"]}, ["Caf\u00e9 100%"]),
        ({"by": ["night"]}, ["Caf\u00e9 100%"]),
        ({"grep": "order PAYS"}, ["Pays first"]),
        ({"grep": "scrypt staging"}, ["Plain"]),
        ({"grep": "cafe\u0301"}, ["Caf\u00e9 100%"]),
        ({"grep": "%"}, ["Caf\u00e9 100%"]),
        ({"grep": "order plain"}, []),
    ],
)
def test_filters(listed, options, texts):
    assert [each.text for each in listed.call("findings", **options)] == texts


def test_a_severity_that_looks_misspelt_is_pointed_out(listed, caplog):
    assert "'hihg' is kept as typed; did you mean 'high'" in caplog.get_records("setup")[0].message
    listed.call("findings", severity=["high"])
    assert "'hihg' looks misspelt" in caplog.text
    listed.call("findings", severity=["critcal"])
    assert "did you mean 'critical'" in caplog.text


def test_search_covers_findings_and_files_that_were_just_edited(listed):
    assert [each.symbol for each in listed.call("search", "scrypt")] == ["login"]
    replace(listed, "vault.py", "def transfer", "def move_money")
    listed.write("new.py", "def move_house():\n    pass\n")
    assert {each.symbol for each in listed.call("search", "move")} == {"move_money", "move_house"}
    assert "does not search the code" in listed.run("search", "balance").stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Uses MD5", "md5 USES"),
        ('Sends "a\\b"\ttwice', '"a\\b" twice'),
        ("Con\ufb01g is \uff37eak", "config weak"),
        ("Stra\u00dfe", "STRASSE"),
        ("\u5bc6\u7801", "\u5bc6\u7801"),
    ],
)
def test_search_finds_what_grep_finds(lead, text, words):
    lead.call("record", "login.py:2", text)
    assert [each.text for each in lead.call("findings", grep=words)] == [text]
    assert [each.symbol for each in lead.call("search", words)] == ["login"]


@pytest.mark.parametrize(
    ("options", "meant"),
    [({"by": ["second"]}, "second@example.com"), ({"tags": ["mony"]}, "Money")],
)
def test_a_name_or_a_tag_that_nearly_matches_is_pointed_out(listed, caplog, options, meant):
    assert listed.call("findings", **options) == []
    assert f"did you mean '{meant}'" in caplog.text
