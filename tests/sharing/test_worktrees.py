"""Worktrees see each other's work."""

import pytest

from auwai import store
from auwai.errors import LedgerError
from auwai.sharing import lines
from tests.sharing.support import counts, function, logs, texts, worktree
from tests.support import wait_for


@pytest.fixture
def task(ann):
    return worktree(ann, "task")


def test_reads_labels_and_findings_show_at_once_and_dirty_nothing(ann, task):
    task.call("read", "a.py", "b.py")
    task.call("label", "a.py", "Adds")
    id = task.call("record", "a.py:2", "Why?").id
    assert (counts(ann), ann.call("chunks")[0].label) == ({"a.py": 1, "b.py": 1}, "Adds")
    assert texts(ann) == ["Why?"]
    ann.call("read", "b.py", undo=True)
    ann.call("resolve", id, "fixed")
    ann.call("export")
    assert (counts(task), texts(task)) == ({"a.py": 1}, [])
    assert (ann.folder / "findings.jsonl").read_text() == ""
    for each in (ann, task):
        each.assert_verified()


@pytest.mark.parametrize("ids", ["01", "10"])
def test_an_undo_counts_whichever_log_is_read_first(ann, task, ids):
    ann.call("read", "a.py")
    task.call("read", "a.py", undo=True)
    in_order = sorted(logs(ann), key=lambda path: b"undone" in path.read_bytes())
    for path, digit in zip(in_order, ids, strict=True):
        path.rename(path.with_stem(digit * 16))
    assert counts(worktree(ann, "late")) == {}


def test_the_daemon_takes_them_in(ann, task):
    ann.run("daemon", "start")
    try:
        task.call("read", "a.py")
        wait_for(lambda: ann.sql("SELECT sum(read) FROM coverage") == [(1,)])
    finally:
        ann.run("daemon", "stop")


@pytest.mark.parametrize("committed", [False, True])
def test_a_finding_on_code_that_this_branch_never_had_is_elsewhere(ann, task, committed):
    task.write("a.py", function("a", 2))
    if committed:
        task.commit()
    task.call("record", "a.py:2", "Why two?")
    (found,) = ann.call("findings", all=True)
    assert (found.status, found.stale, texts(ann)) == ("elsewhere", False, [])
    assert (ann.call("status").elsewhere_findings, ann.call("status").findings) == (1, 0)
    for options in ((), ("--stale",), ("--all",)):
        ann.run("findings", "--check", *options)

    ann.write("a.py", function("a", 2))
    assert [each.stale for each in ann.call("findings")] == [False]
    ann.commit()
    ann.write("a.py", function("a", 3))
    ann.commit()
    ann.run("findings", "--stale", "--check", code=1)
    ann.git("reset", "--hard", "HEAD~2")
    ann.run("findings", "--stale", "--check")
    ann.assert_verified()


def test_a_finding_on_code_that_was_edited_here_is_stale(ann, task):
    ann.write("a.py", function("a", 2))
    id = task.call("record", "a.py:2", "Why one?").id
    assert [each.id for each in ann.call("findings", stale=True)] == [id]
    ann.call("reanchor", id)
    assert not ann.call("findings")[0].stale and not (ann.folder / "findings.jsonl").exists()


def test_a_read_from_a_log_does_not_count_for_what_was_edited_here(ann, task):
    ann.write("a.py", function("a", 2))
    task.call("read", "a.py")
    assert ann.call("status").read_chunks == 0


def test_withdrawal_stays_with_its_checkout(ann, task):
    task.call("record", "a.py:2", "Why?")
    task.put_findings()
    assert (texts(task), texts(ann)) == ([], ["Why?"])


def test_a_finding_that_comes_by_log_and_by_git_is_one(ann, task):
    id = task.call("record", "a.py:2", "Why?", session="reader").id
    task.commit()
    assert texts(ann) == ["Why?"]
    ann.git("merge", "task")
    assert ann.actions("finding") == ["recorded", "filed"]
    ann.call("resolve", id, "fixed")
    assert '"fixed"' in (ann.folder / "findings.jsonl").read_text()


def test_a_line_edited_by_hand_reaches_the_others(ann, task):
    task.call("record", "a.py:2", "first")
    path = task.folder / "findings.jsonl"
    for old, new in (("first", "second"), ("second", "third")):
        path.write_text(path.read_text().replace(old, new))
        assert texts(task) == texts(ann) == [new]


def test_two_worktrees_cannot_name_one_ledger(ann, task, tmp_path):
    for each in (ann, task):
        each.write(".auwai/config.toml", f'[database]\npath = "{tmp_path}/one.sqlite"\n')
    ann.call("index")
    with pytest.raises(LedgerError, match=f"is the ledger of {ann.root}"):
        task.call("index")
    ann.root.rename(tmp_path / "moved")
    assert store.sync_index(tmp_path / "moved").chunks == 3


def test_a_log_that_is_cut_short_or_still_being_written_is_fine(ann, task):
    for name in "ab":
        task.call("read", f"{name}.py")
    (log,) = logs(ann)
    whole = log.read_bytes()
    for content, read in ((whole[:-9], 1), (whole, 2), (whole[:50], 2), (whole, 2)):
        log.write_bytes(content)
        done = ann.run("status")
        assert f"{read} of 3" in done.stdout and done.stderr == ""
    ann.assert_verified()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace(b"b.py", b"c.py"), "does not match its hash"),
        (lambda text: text + b"[]\n", "line 3 is not an event"),
        (lambda text: text * 2, "out of order"),
        (lambda text: b" " + text, "edited, or forks"),
        (lambda text: text + b" " * 5000, "over 256 MiB"),
    ],
)
def test_a_bad_log_is_refused_by_name_and_the_rest_apply(ann, task, damage, cause, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LOG_BYTES", 4000)
    task.call("read", "a.py")
    assert counts(ann) == {"a.py": 1}
    task.call("read", "b.py")
    (log,) = logs(ann)
    whole = log.read_bytes()
    worktree(ann, "third").call("read", "c.py")
    log.write_bytes(damage(whole))
    said = []
    with ann.ledger(warn=said.append) as ledger:
        assert [each.path for each in ledger.chunks() if each.read] == ["a.py", "c.py"]
    assert str(log) in said[0] and cause in said[0]
    log.write_bytes(whole)
    assert len(counts(ann)) == 3 and ann.run("status").stderr == ""


def test_verify_finds_an_edit_to_what_was_taken_in_already(ann, task):
    task.call("read", "a.py", session="ann")
    ann.call("status")
    (log,) = logs(ann)
    log.write_bytes(log.read_bytes().replace(b'"ann"', b'"eve"'))
    assert str(log) in ann.run("verify", code=1).stdout


def test_a_reanchor_on_another_branch_leaves_our_finding_in_its_place(ann):
    id = ann.call("record", "a.py:2", "Why?").id
    ann.commit()
    task = worktree(ann, "task")
    task.write("a.py", function("a", 2))
    task.call("reanchor", id)
    assert [each.stale for each in ann.call("findings")] == [False]
    task.commit()
    ann.git("merge", "task")
    assert [each.stale for each in ann.call("findings")] == [False]
    ann.assert_verified()


def test_a_new_worktree_does_not_inherit_from_one_of_the_same_name(ann, task):
    task.write("new.py", function("new"))
    task.call("record", "new.py:2", "Why?")
    ann.git("worktree", "remove", "--force", str(task.root))
    ann.git("branch", "-D", "task")
    assert [each.status for each in worktree(ann, "task").call("findings", all=True)] == [
        "elsewhere"
    ]


def test_what_came_from_a_log_that_is_deleted_is_logged_again(ann, task):
    ann.call("read", "a.py", "b.py")
    task.call("read", "a.py", undo=True)
    ann.call("status")
    next(path for path in logs(ann) if b"undone" in path.read_bytes()).unlink()
    ann.call("status")
    assert counts(worktree(ann, "late")) == {"b.py": 1}
