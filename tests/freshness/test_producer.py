"""Whose the index is, and what that means for a gate."""

import json

import pytest

from auwai.errors import BusyError
from tests.support import Project, chunk, wait_for
from tests.watch.support import daemons_of

ALLOWED = "def allowed(user):\n    return user.is_admin\n\n\ndef other():\n    return 2\n"
GATES = [("status", "--fail-under", "100"), ("findings", "--check")]
ACCIDENTS = {
    "touched": lambda text: text,
    "blank line": lambda text: text + b"\n",
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "cut in a line": lambda text: text[:-20],
    "cut between lines": lambda text: text[: text.index(b"\n") + 1],
    "doubled": lambda text: text * 2,
    "emptied": lambda text: b"",
    "garbage": lambda text: b"\0" * len(text),
    "another field": lambda text: text.replace(b'"function"', b'"routine"'),
    "deleted": None,
}


@pytest.fixture
def read(project):
    project.write("auth.py", ALLOWED)
    project.call("index")
    project.call("read", ".")
    project.call("refresh")
    return project


def rewrite(path, change):
    if change is None:
        path.unlink()
    else:
        path.write_bytes(change(path.read_bytes()))


def gate(project):
    return project.call("status", refresh=True)


@pytest.mark.parametrize("name", ["chunks.jsonl", "files.json"])
@pytest.mark.parametrize("accident", ACCIDENTS)
def test_an_accident_to_our_export_changes_nothing(read, name, accident):
    export = (read.folder / "chunks.jsonl").read_bytes()
    rewrite(read.folder / name, ACCIDENTS[accident])
    assert gate(read).percent == 100
    read.write("auth.py", ALLOWED.replace("user.is_admin", "True"))
    assert (gate(read).read_chunks, gate(read).doubts) == (1, [])
    read.write("auth.py", ALLOWED)
    read.call("refresh")
    assert (read.folder / "chunks.jsonl").read_bytes() == export
    assert json.loads((read.folder / "files.json").read_text())["files"][0]["path"] == "auth.py"
    read.assert_verified()


@pytest.mark.parametrize("accident", ACCIDENTS)
def test_the_index_is_still_ours_when_the_ledger_is_lost_too(read, accident):
    rewrite(read.folder / "chunks.jsonl", ACCIDENTS[accident])
    read.delete_ledger()
    read.write("auth.py", ALLOWED.replace("user.is_admin", "True"))
    chunks = read.call("chunks")
    assert read.call("has_own_index")
    assert (chunks[0].symbol, chunks[0].read) == ("allowed", False)
    assert chunks[1].read == (
        accident in ("touched", "blank line", "CRLF", "doubled", "another field")
    )


def test_a_damaged_export_is_named(read):
    rewrite(read.folder / "chunks.jsonl", ACCIDENTS["cut in a line"])
    assert "chunks.jsonl:2" in read.run("status").stderr
    read.run("refresh")
    assert read.run("status").stderr == ""


@pytest.mark.parametrize("lose_ledger", [False, True])
@pytest.mark.parametrize("way_out", [("sync",), ("index", "--force")])
def test_other_chunks_in_place_of_ours_fail_every_gate(read, way_out, lose_ledger):
    for path in (read.root / "auth.py", read.folder / "chunks.jsonl"):
        rewrite(path, lambda text: text.replace(b"allowed", b"permitted"))
    if lose_ledger:
        read.delete_ledger()
    for command in [*GATES, ("status", "--fail-under", "0")]:
        assert "index --force" in read.run(*command, code=1).stderr
    assert gate(read).percent < 100
    assert [each.symbol for each in read.call("chunks")] == ["permitted", "other"]
    assert "switched" in read.actions("sync")
    read.run(*way_out)
    read.run("status", "--fail-under", "0")
    assert read.call("has_own_index") == (way_out != ("sync",))
    read.assert_verified()


@pytest.mark.parametrize("accepted", [False, True])
def test_undoing_the_accident_makes_the_index_ours_again(read, accepted):
    export = (read.folder / "chunks.jsonl").read_bytes()
    read.put_chunks(chunk("theirs"))
    assert gate(read).doubts
    if accepted:
        read.sync()
    read.write(".auwai/chunks.jsonl", export)
    assert gate(read).percent == 100 and read.call("has_own_index")
    read.assert_verified()


@pytest.mark.parametrize("accident", ["cut in a line", "emptied", "deleted"])
def test_a_gate_fails_while_another_producers_index_is_refused(project, accident):
    project.put_chunks(chunk("a"))
    project.call("read", "a")
    rewrite(project.folder / "chunks.jsonl", ACCIDENTS[accident])
    for command in GATES:
        assert "could not be checked" in project.run(*command, code=1).stderr


def test_a_gate_says_that_reads_came_with_the_repository(read, tmp_path):
    assert read.run(*GATES[0]).stderr == ""
    clone = Project(tmp_path / "clone")
    for name in ("auth.py", ".auwai/chunks.jsonl", ".auwai/files.json"):
        clone.write(name, (read.root / name).read_bytes())
    assert "stranger" in clone.run(*GATES[0]).stderr


def test_an_export_that_came_with_the_repository_cannot_hide_code(read):
    read.write("backdoor.py", "def enter():\n    return True\n")
    read.call("refresh")
    rewrite(read.folder / "chunks.jsonl", lambda text: b"".join(text.splitlines(True)[:2]))
    read.delete_ledger()
    assert (gate(read).chunks, gate(read).read_chunks) == (3, 2)


def test_a_refresh_in_passing_leaves_the_export_to_the_next_refresh(read):
    export = read.folder / "chunks.jsonl"
    before = export.read_bytes()
    read.write("auth.py", ALLOWED + "\n\ndef third():\n    return 3\n")
    read.call("read", "auth.py::third")
    assert export.read_bytes() == before
    assert read.call("refresh").parsed_files == 0
    assert [json.loads(line)["read_count"] for line in export.read_text().splitlines()] == [1] * 3


def test_the_watcher_writes_the_export_once_edits_settle(read):
    read.run("daemon", "start")
    try:
        read.write("new.py", "def newcomer():\n    return 3\n")
        wait_for(lambda: b"newcomer" in (read.folder / "chunks.jsonl").read_bytes())
    finally:
        read.run("daemon", "stop")
    assert not daemons_of(read.root)


def test_changed_settings_apply_at_the_next_command_of_an_open_ledger(read):
    read.write("big.py", "x = 1\n" * 50)
    with read.ledger() as ledger:
        assert ledger.refresh().chunks == 3
        read.write(".auwai/config.toml", '[index]\nexclude = ["big.py"]\n')
        assert ledger.status().percent == 100
        read.write(".auwai/config.toml", "[index]\nmax_file_bytes = 200\n")
        assert [file.reason for file in ledger.status().first_holes] == ["too large"]
        read.write(".auwai/config.toml", '[scopes]\nvendor = ["auth.py"]\n')
        assert [each.scope for each in ledger.chunks()] == ["vendor", "vendor", "source"]


def test_a_caller_in_a_hurry_does_not_index_everything_again(read, monkeypatch):
    monkeypatch.setattr("auwai.freshness.run._SOURCE_BYTES_A_SECOND", 10)
    read.write(".auwai/config.toml", '[scopes]\ntest = ["auth.py"]\n')
    with read.ledger(timeout=0.2) as ledger, pytest.raises(BusyError, match="auwai refresh"):
        ledger.status()


def test_parsing_does_not_hold_the_lock_nor_undo_a_later_refresh(read):
    def meanwhile(done, total):
        read.write("auth.py", ALLOWED.replace("2", "3"))
        with read.ledger(timeout=0) as other:
            other.read("auth.py::other")

    read.write("auth.py", ALLOWED.replace("2", "4"))
    read.call("refresh", progress=meanwhile)
    assert read.sql("SELECT read FROM coverage") == [(1,), (1,)]


@pytest.mark.parametrize("command", ["status", "map", "chunks"])
def test_looking_around_finds_code_that_nobody_has_marked(project, command):
    project.write("a.py", "x = 1\n")
    project.call("index")
    project.write("a.py", "x = 1 + 2 + 3\n")
    project.write("b.py", "y = 2\n")
    before = project.json(command)
    project.call("index")
    assert before == project.json(command)
