"""A ledger that is damaged, emptied or replaced."""

import itertools
import random
import shutil
from contextlib import suppress

import apsw
import pytest

from auwai import store
from auwai.errors import BusyError, DamagedLedgerError, InputError, LedgerError
from auwai.freshness import rebuilding
from auwai.ledger.db.database import PAGE_SIZE
from tests.crash.faults import Fault, failing_sqlite
from tests.crash.scenes import Saved, state
from tests.sharing.support import function
from tests.support import Project, chunk


def use(project):
    for name in "abc":
        project.write(f"{name}.py", function(name))
    with project.ledger(session="s") as ledger:
        ledger.index()
        ledger.read("a.py", "b.py")
        ledger.read("b.py", undo=True)
        ledger.resolve(ledger.record("c.py:1", "mended").id, "fixed")
        ledger.record("a.py:2", "open")
        ledger.plan()
    return project


@pytest.fixture
def used(project, monkeypatch):
    monkeypatch.setenv("AUWAI_AUTHOR", "ann@example.com")
    return use(project)


def warned(project, method, *arguments):
    said = []
    with project.ledger(warn=said.append) as ledger:
        getattr(ledger, method)(*arguments)
    return " ".join(said)


def overwrite(project, page, content=bytes(PAGE_SIZE)):
    with project.database.open("r+b") as file:
        file.seek((page - 1) * PAGE_SIZE)
        file.write(content)


def root_page(project, name):
    return project.sql("SELECT rootpage FROM sqlite_schema WHERE name = ?", name)[0][0]


def assert_repaired(project, before):
    damaged = project.database.read_bytes()
    said = warned(project, "rebuild")
    (kept,) = project.folder.glob("*.damaged-*")
    assert said == f"the ledger was damaged, and is made anew; the damaged file is kept as {kept}"
    assert kept.read_bytes()[100 : len(damaged)] == damaged[100:]  # the header has counters
    after = state(project)
    assert (after.chunks, after.findings) == (before.chunks, before.findings)
    assert after.events == [*before.events, ("sync", "rebuilt")]
    project.assert_verified()


def test_rebuild_repairs_pages_other_than_those_of_the_log(used):
    saved, before, rng = Saved(used.root), state(used), random.Random(1)
    pages = used.sql("SELECT pageno FROM dbstat WHERE name <> 'events'")
    assert len(pages) > 50
    for (page,) in pages[:4] + pages[4::3]:  # those of the schema come first
        saved.restore()
        overwrite(used, page, rng.choice([bytes, rng.randbytes])(PAGE_SIZE))
        assert_repaired(used, before)


@pytest.mark.parametrize(
    "statement", ["DROP TABLE meta", "DROP INDEX chunks_path", "UPDATE inputs SET problems = '['"]
)
def test_rebuild_repairs_what_a_stray_statement_did(used, statement):
    before = state(used)
    used.sql(statement)
    assert_repaired(used, before)


def test_rebuild_repairs_a_file_that_was_cut_short(used):
    before = state(used)
    with used.database.open("r+b") as file:
        file.truncate(10 * PAGE_SIZE)
    assert_repaired(used, before)


def test_the_error_names_the_command_that_helps(used):
    used.write("a.py", function("a", 2))
    overwrite(used, root_page(used, "totals"))
    with pytest.raises(DamagedLedgerError, match="`auwai rebuild` repairs it"):
        used.call("status")
    used.call("rebuild")
    assert used.read_ids() == set()
    assert "x + 1" in used.call("diff", "a.py")[0].diff


@pytest.mark.parametrize("in_git", [True, False])
def test_the_events_around_a_damaged_page_are_kept(project, in_git):
    if in_git:
        project.commit()
    project.put_chunks(
        *(chunk(f"c{n}", f"{'m' * 200}/{'n' * 200}/{'o' * 200}{n}.py") for n in range(60))
    )
    with project.ledger() as ledger:
        for number in range(60):
            ledger.read(f"c{number}")
    leaves = project.sql("SELECT pageno, ncell FROM dbstat WHERE name = 'events' AND path <> '/'")
    page, lost = leaves[1]
    overwrite(project, page)
    assert f"breaks off at event {leaves[0][1] + 1};" in warned(project, "rebuild")
    assert len(leaves) > 2
    assert len(project.read_ids()) == (60 if in_git else 60 - lost)
    project.assert_verified()


def test_nobody_writes_between_the_salvage_and_the_swap(used, monkeypatch):
    def derive(run):
        with pytest.raises(BusyError), used.ledger(timeout=0) as ledger:
            ledger.read("c.py")
        real(run)

    real = rebuilding._derive
    monkeypatch.setattr(rebuilding, "_derive", derive)
    overwrite(used, root_page(used, "review_undos"))
    with used.ledger() as open_all_along:
        assert "made anew" in warned(used, "rebuild")
        open_all_along.read("c.py")
    assert len(used.read_ids()) == 2


def test_a_repair_that_fails_changes_nothing(project):
    project.put_chunks(chunk("a"))
    project.call("read", "a")
    overwrite(project, root_page(project, "totals"))
    project.write(".auwai/chunks.jsonl", "not JSON\n")
    before = Saved(project.root).files
    with pytest.raises(InputError, match=r"chunks\.jsonl"):
        project.call("rebuild")
    assert Saved(project.root).files == before


def test_a_repair_can_be_repeated_after_any_of_its_writes_fails(used):
    before = state(used)
    overwrite(used, root_page(used, "totals"))
    saved, outcomes = Saved(used.root), set()
    for first in itertools.count(1, 37):
        saved.restore()
        with suppress(LedgerError), failing_sqlite(fault := Fault(first, apsw.IOError)):
            used.call("rebuild")
        outcomes.add(store.verify(used.root).ok)
        used.call("rebuild")
        assert (state(used).chunks, state(used).findings) == (before.chunks, before.findings)
        if fault.calls < first:
            break
    assert outcomes == {False, True}


def test_rebuild_leaves_alone_a_file_that_the_settings_name_by_mistake(project):
    notes = project.write("notes.db", "my notes\n" * 100)
    project.write(".auwai/config.toml", '[database]\npath = "notes.db"\n')
    with pytest.raises(LedgerError, match="not an auwai ledger"):
        project.call("rebuild")
    assert notes.read_text() == "my notes\n" * 100


def test_a_ledger_with_damaged_tables_can_be_merged_from(used, tmp_path):
    for table in ("totals", "texts"):
        overwrite(used, root_page(used, table))
    other = Project(tmp_path / "other")
    other.write("a.py", function("a"))
    other.call("index")
    assert other.call("merge", used.root).reads == 2
    overwrite(used, root_page(used, "events"))
    with pytest.raises(DamagedLedgerError, match=f"{used.database} is damaged"):
        other.call("merge", used.root)


@pytest.mark.parametrize("loss", ["emptied", "deleted", "older", "another"])
def test_a_loss_is_reported_until_someone_accepts_it(used, tmp_path, loss):
    older = shutil.copy(used.database, tmp_path / "older.sqlite")
    used.call("read", "c.py")
    whole = shutil.copy(used.database, tmp_path / "whole.sqlite")
    match loss:
        case "emptied":
            used.database.write_bytes(b"")
        case "deleted":
            used.delete_ledger()
        case "older":
            shutil.copy(older, used.database)
        case "another":
            shutil.copy(use(Project(tmp_path / "another")).database, used.database)
    with used.ledger(warn=None) as unheard:  # as the hook does
        unheard.refresh()
    for _ in range(2):
        assert "emptied or replaced" in warned(used, "label", "a.py:1", "written since")
    assert "emptied or replaced" in store.verify(used.root).problems[0]
    assert "emptied or replaced" in warned(
        used, *(["merge", whole] if loss == "older" else ["sync"])
    )
    assert warned(used, "status") == ""
    used.assert_verified()


def test_in_git_an_emptied_ledger_says_once_that_its_record_is_back(project):
    project.commit()
    read = use(project).read_ids()
    project.database.write_bytes(b"")
    with pytest.raises(LedgerError, match="is empty; `auwai rebuild`"):
        store.verify(project.root)
    assert "its record is back" in warned(project, "status")
    assert (warned(project, "status"), project.read_ids()) == ("", read)


@pytest.mark.parametrize("note", [b"", b"\xff\0", b"000000000000099 abc abc\n"])
def test_a_damaged_note_of_the_last_event_raises_no_alarm(used, note):
    used.write(".auwai/ledger.head", note)
    assert warned(used, "read", "c.py") == ""
    used.delete_ledger()
    assert "emptied or replaced" in warned(used, "status")
