"""The record outlives `.auwai/`."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from auwai import store
from auwai.sharing import lines, outbox
from tests.sharing.support import counts, function, logs, texts, worktree
from tests.support import Project

RECORD = "SELECT session, time, chunk_id, undone FROM reads ORDER BY time, chunk_id"


def state(project):
    return project.call("chunks"), project.call("findings", all=True), project.sql(RECORD)


def clean(project):
    project.git("clean", "-ffdx")
    assert not project.database.exists()


def test_index_brings_everything_back_and_says_so(ann):
    ann.write("a.py", function("a", 2))  # never committed, so git cannot give it back
    ann.call("read", "a.py", "b.py", "c.py:1-2", session="morning")
    ann.call("export")
    ann.call("read", "b.py", undo=True)
    ann.call("label", "b.py", "Adds one")
    stale = ann.call("record", "a.py:2", "Why two?").id
    ann.call("resolve", ann.call("record", "b.py:2", "Fine").id, "dismissed")
    ann.write("a.py", function("a", 3))
    before = state(ann)
    for _ in range(2):
        clean(ann)
        done = ann.run("index")
        assert "was lost" in done.stderr and "from other logs" in done.stdout
        assert state(ann) == before
    for name in (stale, "a.py"):
        assert "-    y = x + 2" in ann.call("diff", name)[0].diff
    assert {e.author for e in ann.call("events", kind="read")} == {"ann@example.com"}
    assert ann.call("status").imported_reads == 0
    ann.assert_verified()


def test_an_export_does_not_bring_back_what_was_undone(ann):
    ann.call("read", ".")
    ann.call("export")
    ann.call("read", "a.py", undo=True)
    ann.delete_ledger()
    assert counts(ann) == {"b.py": 1, "c.py": 1}
    assert "imported" not in ann.actions("read")


def test_recovered_findings_return_to_the_file_but_withdrawn_ones_do_not(ann):
    ann.call("record", "a.py:2", "Kept")
    kept = (ann.folder / "findings.jsonl").read_bytes()
    ann.call("record", "b.py:2", "Deleted")
    ann.write(".auwai/findings.jsonl", kept)
    ann.sync()
    clean(ann)
    ann.call("index")
    assert (texts(ann), texts(ann, all=True)) == (["Kept"], ["Deleted", "Kept"])
    ann.call("export")
    assert (ann.folder / "findings.jsonl").read_bytes() == kept


def test_what_was_merged_and_imported_survives(ann, tmp_path):
    outsider = Project(tmp_path / "outsider")
    outsider.write("a.py", function("a"))
    outsider.call("index")
    outsider.run("read", "a.py", env={"AUWAI_AUTHOR": "oz"})
    outsider.run("record", "a.py:2", "Theirs", "--session", "late", env={"AUWAI_AUTHOR": "oz"})
    ann.call("merge", outsider.root)
    marks = tmp_path / "bo.weaudit"
    marks.write_text(json.dumps({"auditedFiles": [{"path": "b.py", "author": "bo"}]}))
    ann.call("import_file", marks)
    before = state(ann)
    clean(ann)
    ann.call("index")
    assert state(ann) == before
    assert ann.call("import_file", marks).reads == 0
    (made,) = (e for e in ann.call("events", kind="finding") if e.action == "recorded")
    assert (made.author, made.session, ann.call("findings")[0].author) == ("oz", "late", "oz")


def test_what_a_version_1_ledger_holds_survives(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "compat/v1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    project = Project(tmp_path / "own")
    project.git("init")
    before = state(project)
    assert project.git("status", "--porcelain", "-uall", ".auwai") == ""
    shutil.rmtree(project.folder)
    project.call("index")
    assert state(project)[:2] == before[:2]


def test_the_lost_ledgers_history_is_kept_for_an_auditor(ann):
    first = ann.call("events")[0]
    clean(ann)
    ann.call("index")
    kept = [json.loads(path.read_text().splitlines()[0]) for path in logs(ann, "history")]
    assert (first.hash, first.data) in [(each["origin"], each["data"]) for each in kept]


def test_a_removed_worktree_leaves_its_work_behind(ann):
    task = worktree(ann, "task")
    task.call("read", "a.py")
    ann.git("worktree", "remove", str(task.root))
    assert counts(ann) == {"a.py": 1}


def test_a_setting_turns_the_logs_off(ann):
    ann.call("read", "a.py")
    ann.write(".auwai/config.toml", "[sharing]\nlogs = false\n")
    before = logs(ann)[0].read_bytes()
    ann.call("read", "b.py")
    assert logs(ann)[0].read_bytes() == before and ann.call("status").unsaved_events == 0
    assert "logs is false" in ann.run("push", code=1).stderr
    ann.delete_ledger()
    assert counts(ann) == {}


def test_a_kill_between_the_commit_and_the_log_heals(ann):
    ann.call("read", "a.py")
    real_append = outbox._append

    def die(log, content):
        real_append(log, content[:cut])
        os._exit(9)

    for path, cut in (("b.py", 0), ("c.py", 40), ("a.py", None)):  # noqa: B007
        if (child := os.fork()) == 0:
            outbox._append = die
            ann.call("read", path)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        assert ann.call("status").unsaved_events == 0
    assert len(logs(ann)) == 1
    ann.assert_verified()
    clean(ann)
    ann.call("index")
    assert counts(ann) == {"a.py": 2, "b.py": 1, "c.py": 1}


def test_recording_works_while_gits_folder_cannot_be_written(ann):
    # A file in its place stops root too, which permissions would not.
    folder, aside = ann.root / ".git/auwai", ann.root.parent / "aside"
    folder.rename(aside)
    folder.touch()
    ann.run("read", "a.py")
    ann.run("record", "a.py:2", "Noted")
    assert "not yet safe  2 events" in ann.run("status").stdout
    assert "nothing was pushed" in ann.run("push", code=1).stderr
    folder.unlink()
    aside.rename(folder)
    assert ann.call("status").unsaved_events == 0
    clean(ann)
    ann.call("index")
    assert (counts(ann), texts(ann)) == ({"a.py": 1}, ["Noted"])


def test_a_restored_ledger_starts_a_new_log_and_catches_up(ann):
    ann.call("read", "a.py")
    backup = ann.database.read_bytes()
    ann.call("read", "b.py")
    ann.database.write_bytes(backup)
    ann.call("read", "c.py")
    assert (len(logs(ann)), counts(ann)) == (2, {"a.py": 1, "b.py": 1, "c.py": 1})
    ann.assert_verified()


def test_a_copied_ledger_starts_a_new_log(ann, tmp_path):
    ann.call("read", "a.py")
    copy = Project(shutil.copytree(ann.root, tmp_path / "copy"))
    copy.call("read", "b.py")
    assert (len(logs(ann)), len(logs(copy))) == (1, 2)


@pytest.mark.parametrize("loss", ["folder", "cut", "edited"])
def test_a_ledger_writes_again_what_its_log_has_lost(ann, loss):
    worktree(ann, "task").call("read", "b.py")
    before = set(logs(ann))
    ann.call("read", "a.py", session="ann")
    (own,) = set(logs(ann)) - before
    if loss == "folder":
        shutil.rmtree(ann.root / ".git/auwai")
    else:
        own.write_bytes(b"" if loss == "cut" else own.read_bytes().replace(b'"ann"', b'"eve"'))
    ann.call("status")
    clean(ann)
    ann.call("index")
    assert counts(ann) == {"a.py": 1, "b.py": 1}
    assert bool(store.verify(ann.root).problems) == (loss == "edited")


def test_a_full_log_gives_way_to_a_new_one(ann, monkeypatch):
    monkeypatch.setattr(lines, "FULL_LOG_BYTES", 100)
    monkeypatch.setattr(outbox, "_BYTES_AT_ONCE", 100)
    for name in "abc":
        ann.call("read", f"{name}.py")
    assert len(logs(ann)) == 3
    clean(ann)
    ann.call("index")
    assert counts(ann) == {"a.py": 1, "b.py": 1, "c.py": 1}


def test_a_root_below_the_top_has_logs_of_its_own(ann):
    inner = Project(ann.root / "inner")
    inner.write("a.py", function("a"))
    inner.folder.mkdir()
    inner.call("index")
    inner.call("read", "a.py")
    inner.delete_ledger()
    assert (counts(ann), counts(inner)) == ({}, {"a.py": 1})


def test_every_new_event_says_who_made_it_and_at_which_commit(ann):
    commit = ann.commit()
    ann.run("read", "a.py")
    ann.git("pack-refs", "--all")
    ann.run("read", "a.py", env={"CLAUDECODE": "1", "AUWAI_AUTHOR": "bo"})
    said = [(e["author"], e["agent"], e["commit"]) for e in ann.json("events", "--kind", "read")]
    assert said == [("ann@example.com", False, commit), ("bo", True, commit)]
    assert ann.call("events")[0].author == "ann@example.com"


@pytest.mark.parametrize("committed_by_version_1", [False, True])
def test_our_dotfiles_block_no_checkout_and_the_ledger_stays_ignored(ann, committed_by_version_1):
    ann.git("switch", "-c", "audit")
    ann.call("record", "a.py:2", "Noted")
    if committed_by_version_1:
        ann.git("add", "--force", ".auwai/.gitignore", ".auwai/.gitattributes")
    ann.commit()
    for command in (("switch", "audit"), ("merge", "audit")):
        ann.git("switch", "main")
        ann.git("clean", "-fd")
        assert ann.database.exists() and ann.git("status", "--porcelain") == ""
        ann.call("status")
        ann.git(*command)
    ann.git("clean", "-fdx")
    assert ann.git("check-attr", "merge", ".auwai/findings.jsonl").endswith("union\n")


def test_the_next_listing_says_what_a_stash_withdrew(ann):
    ann.call("record", "a.py:2", "Committed")
    ann.commit()
    id = ann.call("record", "b.py:2", "Precious").id
    ann.git("stash")
    ann.call("status")
    said = ann.run("findings").stderr
    assert id in said and "--as open" in said
    assert ann.run("findings").stderr == ""
    ann.call("resolve", id, "open")
    assert texts(ann) == ["Committed", "Precious"]
