"""Whose reads count, and who did how much."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from auwai.errors import InputError
from auwai.formats.dates import parse_date
from auwai.store import Readers
from tests.sharing.support import function
from tests.support import chunk


@pytest.fixture
def read_as(project, monkeypatch):
    for name in "abcd":
        project.write(f"{name}.py", function(name))
    project.call("index")

    def read(author, *targets, **actor):
        monkeypatch.setenv("AUWAI_AUTHOR", author)
        with project.ledger(**actor) as ledger:
            ledger.read(*targets)

    read("lead@example.com", "a.py", "b.py")
    read("Lead@example.com", "b.py", "c.py", session="bot", agent=True)
    read("second@example.com", "a.py", "c.py:1-2")
    return read


@pytest.mark.parametrize(
    ("readers", "files"),
    [
        (Readers(), "abc"),
        (Readers(by=["second@example.com"]), "a"),
        (Readers(by=["bot"]), "bc"),
        (Readers(not_by=["lead@example.com"]), "a"),
        (Readers(human=True), "ab"),
        (Readers(at_least=2), "a"),  # a person and their agent are one author
        (Readers(at_least=2, not_by=["second@example.com"]), ""),
    ],
)
def test_status_map_and_chunks_agree_on_whose_reads_count(project, read_as, readers, files):
    read = [each.path[0] for each in project.call("chunks", readers=readers) if each.read]
    assert "".join(read) == files
    status, (top, *_) = (
        project.call("status", readers=readers),
        project.call("map", readers=readers),
    )
    for total in (status, top):
        assert (total.read_chunks, total.read_lines, total.lines) == (
            len(files),
            3 * len(files),
            12,
        )


def test_a_gate_can_ask_for_two_people(project, read_as):
    gate = ("status", "b.py", "--readers", "2", "--fail-under", "100")
    project.run(*gate, code=1)
    read_as("second@example.com", "b.py")
    assert "by 2 authors" in project.run(*gate).stdout


def test_a_reader_with_no_name_is_nobody_else(project, read_as):
    read_as("", "d.py")
    read_as("lead@example.com", "d.py")
    for readers in (Readers(at_least=2), Readers(not_by=["lead@example.com"])):
        assert project.call("status", "d.py", readers=readers).read_chunks == 0


def test_activity_counts_each_authors_work_once(project, read_as):
    id = project.call("record", "a.py:2", "Odd.").id
    project.call("comment", id, "Very.")
    project.write("a.py", function("a", 2))
    project.call("refresh")
    lead, second = project.call("activity", since="1h")
    assert (lead.lines, lead.chunks, lead.findings, lead.sessions) == (9, 3, 0, ["bot"])
    assert 0 < lead.agent_tokens < lead.tokens
    assert (second.lines, second.findings, second.comments) == (5, 1, 1)
    assert [each.lines for each in project.call("activity", by=["bot"])] == [6]
    assert project.call("activity", since=datetime.now(UTC) + timedelta(days=1)) == []


ZONE = timezone(timedelta(hours=-10))
NOW = datetime(2026, 3, 4, 15, 30, tzinfo=ZONE)  # a Wednesday


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-02-01", "2026-02-01 00:00"),
        ("2026/2/1", "2026-02-01 00:00"),
        ("2026-02-01T10:00Z", "2026-02-01 00:00"),
        ("1 Feb", "2026-02-01 00:00"),
        ("Dec 24", "2025-12-24 00:00"),
        ("february", "2026-02-01 00:00"),
        (" Yesterday ", "2026-03-03 00:00"),
        ("monday", "2026-03-02 00:00"),
        ("friday", "2026-02-27 00:00"),
        ("last wednesday", "2026-02-25 00:00"),
        ("this week", "2026-03-02 00:00"),
        ("last week", "2026-02-25 15:30"),
        ("3 days ago", "2026-03-01 15:30"),
        ("2.weeks.ago", "2026-02-18 15:30"),
        ("an hour ago", "2026-03-04 14:30"),
        ("2w", "2026-02-18 15:30"),
    ],
)
def test_dates_as_people_type_them(written, meant):
    assert parse_date(written, NOW) == datetime.fromisoformat(meant).replace(tzinfo=ZONE)


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("01/02/2026", "not a"),
        ("5m", "minutes or months"),
        ("7", "not a"),
        ("soon", "not a"),
    ],
)
def test_a_date_in_doubt_is_refused(written, cause):
    with pytest.raises(InputError, match=cause):
        parse_date(written, NOW)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("second", "second@example.com"),
        ("secnd@example.com", "second@example.com"),
        ("second@example.org", "second@example.com"),
        ("SECOND@example.com", None),
        ("bot", None),
        ("new@example.com", None),  # an author who has read nothing yet
    ],
)
def test_a_mistyped_name_is_pointed_out(project, read_as, name, meant):
    expected = [f"nobody has read anything as {name}; did you mean {meant}?"] if meant else []
    for method in ("status", "map", "chunks", "plan"):
        warnings = []
        with project.ledger(warn=warnings.append) as ledger:
            getattr(ledger, method)(readers=Readers(not_by=[name]))
        assert warnings == expected


def test_a_read_count_from_a_file_is_no_persons(project):
    project.put_chunks(chunk("a", read_count=1))
    project.call("sync")
    assert [project.call("status", readers=Readers(human=h)).read_chunks for h in (0, 1)] == [1, 0]
