import json
from pathlib import Path

import pytest
import zstandard

from auwai.errors import InputError
from auwai.store import Backfilled, Sighting
from tests.agents import transcripts
from tests.agents.support import (
    codex_bash,
    function,
    module,
    printed,
    read_payload,
    send,
    symbols_read,
)
from tests.agents.transcripts import (
    TIME,
    claude_read,
    claude_shell,
    codex_opening,
    codex_script,
    codex_shell,
    save,
)
from tests.support import jsonl

A, B = "a0 a1 a2 a3 a4 a5", "b0 b1 b2"
CLAUDE, CODEX = ".claude/projects/slug/s1.jsonl", ".codex/sessions/2026/03/01/rollout-t1.jsonl"


def shell(project, command, **more):
    return codex_shell(command, printed(project, command), **more)


def test_both_agents_and_their_subagents_with_their_own_sessions_and_times(indexed):
    root, a = indexed.root, indexed.root / "a.py"
    save(CLAUDE, claude_read(a, 1, 10, promptId="p1", timestamp="2026-02-01T09:00:00+01:00"))
    save(".claude/projects/slug/s1/subagents/agent-x.jsonl", claude_read(a, 13, 22, mark="→"))
    blocks = [{"type": "text", "text": "Exit code 1\n" + printed(indexed, "sed -n 25,34p a.py")}]
    failed = claude_shell(root, "sed -n 25,34p a.py; false", blocks, agentId="y")
    save(".claude/projects/slug/s1/subagents/workflows/w/agent-y.jsonl", failed)
    save(CODEX, codex_opening(root) + codex_shell("cat b.py", module("b", 3), workdir="src"))
    older = transcripts.codex_call(
        "shell",
        {"command": ["bash", "-lc", "tail a.py"]},
        json.dumps({"output": function("a5"), "metadata": {}}),
    )
    packed = save(".codex/archived_sessions/rollout-t2.jsonl.zst", [])
    packed.write_bytes(zstandard.compress(jsonl(codex_opening(root, "t2") + older)))

    assert indexed.json("backfill") == [{"transcripts": 5, "sessions": 5, "calls": 5, "chunks": 7}]
    assert symbols_read(indexed) == f"a0 a1 a2 a5 {B}"
    assert indexed.sql("SELECT DISTINCT session, turn, time FROM reads ORDER BY 1") == [
        ("s1", "p1", "2026-02-01T08:00:00.000Z"),
        ("s1/x", None, TIME),
        ("s1/y", None, TIME),
        ("t1", "turn1", TIME),
        ("t2", "turn1", TIME),
    ]
    assert {each.agent for each in indexed.call("events", kind="read")} == {True}
    assert "Nothing new" in indexed.run("backfill").stdout
    indexed.assert_verified()


def test_a_call_counts_once_whoever_brings_it(indexed):
    root, id = indexed.root, transcripts.new_id("toolu_")
    send(read_payload(indexed, "src/b.py", tool_use_id="1", agent_id="x"))
    send(codex_bash(indexed, "tail a.py") | {"tool_use_id": "call_1", "session_id": "t1"})
    save(".claude/projects/slug/agent-x.jsonl", claude_read(root / "src/b.py", id="1"))
    save(CODEX, codex_opening(root) + shell(indexed, "tail a.py", id="call_1"))
    save(CLAUDE, claude_read(root / "a.py", 1, 10, id=id) * 2)
    save(".claude/projects/slug/s2.jsonl", claude_read(root / "a.py", 1, 10, id=id, sessionId="s2"))
    assert indexed.call("backfill") == Backfilled(4, 1, 1, 1)
    assert send(read_payload(indexed, "a.py", 1, 10, tool_use_id=id))["chunks"] == 0
    assert [chunk.read_count for chunk in indexed.call("chunks")] == [1, 0, 0, 0, 0, 1, 1, 1, 1]
    indexed.call("read", ".", undo=True)
    indexed.delete_ledger()
    indexed.call("index")
    assert indexed.call("backfill").chunks == 0


@pytest.mark.parametrize(
    "halves",
    [
        lambda p: claude_read(p.root / "a.py", 1, 40) + claude_read(p.root / "a.py", 41),
        lambda p: shell(p, "sed -n 1,40p a.py") + shell(p, "nl -ba a.py | sed -n '41,$p'"),
        lambda p: shell(p, "cat a.py; echo; git log -1"),
    ],
)
def test_lines_that_moved_still_count_and_changed_ones_do_not(indexed, halves):
    lines = halves(indexed)
    save(CLAUDE, lines if "cwd" in lines[0] else codex_opening(indexed.root) + lines)
    edited = module("a", 6).replace("a1 step 3", "other")
    indexed.write("a.py", f"{function('new')}\n\n{edited}")
    indexed.call("backfill")
    assert symbols_read(indexed) == "a0 a2 a3 a4 a5"


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        (lambda p: claude_read(p.root / "a.py"), "a1 a3"),
        (lambda p: claude_shell(p.root, "cat a.py", printed(p, "cat a.py")), "a1 a3"),
        # Here the first line and the last could be the other command's.
        (lambda p: claude_shell(p.root, "cat a.py; true", printed(p, "cat a.py")), "a0 a1 a3 a5"),
    ],
)
def test_a_function_that_lost_its_first_or_last_line_is_unread(indexed, reader, expected):
    old = [function(f"a{n}") for n in range(6)]
    old[0], old[2] = (f"@admin_only\n{old[n]}" for n in (0, 2))
    old[4], old[5] = (f"{old[n]}    check()\n" for n in (4, 5))
    indexed.write("a.py", "\n\n".join(old))
    save(CLAUDE, reader(indexed))
    indexed.write("a.py", module("a", 6))
    indexed.call("backfill")
    assert symbols_read(indexed) == expected


def test_of_equal_code_in_two_files_only_the_one_shown_counts(indexed):
    indexed.write("copy.py", module("a", 6))
    save(CLAUDE, claude_shell(indexed.root, "cat a.py copy.py", module("a", 2)))
    assert indexed.call("backfill").chunks == 2
    assert {each.path for each in indexed.call("chunks") if each.read} == {"a.py"}


def test_the_end_of_another_function_does_not_complete_one(indexed):
    lines = shell(indexed, "head -9 a.py; tail -1 src/b.py") + shell(
        indexed, "sed -n '13,21p;34p' a.py"
    )
    indexed.call("backfill", save(CODEX, codex_opening(indexed.root) + lines))
    assert symbols_read(indexed) == ""


def test_a_result_saved_to_a_file_earns_its_preview(indexed):
    preview = f"Preview (first 2KB):\n{module('a', 2)}...\n</persisted-output>"
    lines = claude_shell(indexed.root, "cat a.py", f"<persisted-output>\nToo large.\n\n{preview}")
    lines[1]["toolUseResult"] = {"stdout": module("a", 6)}
    save(CLAUDE, lines)
    indexed.call("backfill")
    assert symbols_read(indexed) == "a0 a1"


def test_a_script_earns_only_what_it_printed(indexed):
    a, b = module("a", 6), module("b", 3)
    escaped = json.dumps([{"exit_code": 0, "output": text} for text in (a, b)])
    cut = (
        f"{escaped[: escaped.index('a1 step')]}…9 tokens truncated…{escaped[escaped.index('b1') :]}"
    )
    for output, expected in {
        "2 files": "",
        b: B,
        f"--- b\n{b}--- a\n{a}": f"{A} {B}",
        escaped: f"{A} {B}",
        cut: "a0 b2",
    }.items():
        script = codex_script(indexed.root / "src", {"cat ../a.py": a, "cat b.py": b}, output)
        indexed.call("backfill", save(CODEX, codex_opening(indexed.root) + script))
        assert symbols_read(indexed) == expected
        indexed.call("read", ".", undo=True)


def test_a_script_whose_inner_calls_were_credited_does_not_count_again(indexed):
    seen = Sighting("a.py", 1, module("a", 1).splitlines())
    indexed.call("read_seen", [seen], call="t1:exec-1")
    script = codex_script(indexed.root, {"head a.py": ""}, module("a", 1), ids=["exec-1"])
    save(CODEX, codex_opening(indexed.root) + script)
    assert indexed.call("backfill").chunks == 0


def test_a_codex_subagent_does_not_earn_its_parents_history(indexed):
    lines = codex_opening(indexed.root, "child", subagent_history_start_ordinal=6)
    lines += codex_opening(indexed.root, "parent") + shell(indexed, "cat a.py")
    lines += codex_opening(indexed.root, "parent") + shell(indexed, "cat src/b.py")
    save(CODEX, [line | {"ordinal": number} for number, line in enumerate(lines)])
    indexed.call("backfill")
    assert indexed.sql("SELECT session, count(*) FROM reads GROUP BY 1") == [("child", 3)]


def test_worktrees_count_and_other_repositories_do_not(indexed, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(Path.home() / "elsewhere"))
    indexed.git("worktree", "add", "../beside")
    indexed.git("worktree", "add", ".claude/worktrees/gone")
    indexed.git("clone", ".", "../project2")
    gone = indexed.root / ".claude/worktrees/gone"
    save("elsewhere/projects/1.jsonl", claude_read(tmp_path / "beside/a.py", 1, 10))
    save("elsewhere/projects/2.jsonl", claude_shell(gone, "cd src && cat *.py", module("b", 3)))
    save("elsewhere/projects/3.jsonl", claude_read(indexed.root / "a.py", 13, 22, cwd=tmp_path))
    save("elsewhere/projects/4.jsonl", claude_read(tmp_path / "project2/a.py", cwd=indexed.root))
    other = save("elsewhere/projects/5.jsonl", claude_read(tmp_path / "project2/a.py"))
    indexed.git("worktree", "remove", gone)
    assert indexed.call("backfill").transcripts == 4
    assert symbols_read(indexed) == f"a0 a1 {B}"
    assert "ran elsewhere" in indexed.run("backfill", other).stderr


def test_what_cannot_be_understood_is_skipped_and_nothing_else_is_kept(indexed):
    root, secret = indexed.root, "hunter2"
    odd = [
        *({"type": "summary"}, [], {"type": "user", "message": {"content": [7, {"type": []}]}}),
        {"type": "user", "message": {"content": secret}},
        *claude_shell(root, f"cat \0 {secret}", secret),
        *transcripts.claude_call(root, "Read", {"file_path": "\0"}, "1\tx"),
        *claude_shell(root, "cat a.py", module("a", 6) + " " * 5_000_000),
    ]
    good = claude_shell(
        root, f"cat src/b.py; echo {secret}", module("b", 3) + secret, timestamp="?"
    )
    path = save(CLAUDE, [])
    path.write_bytes(b"\xef\xbb\xbf\xff{\r\n" + jsonl(odd + good).replace(b"\n", b"\r\n") + b'{"ty')
    save(".codex/sessions/broken.jsonl.zst", [{}])
    done = indexed.run("backfill")
    assert done.stderr.count("\n") == 1
    assert "broken.jsonl.zst was not read to its end" in done.stderr
    assert "3 chunks in 1 session." in done.stdout
    assert symbols_read(indexed) == B
    kept = [*indexed.folder.rglob("*"), *(root / ".git/auwai").rglob("*")]
    assert not [each for each in kept if each.is_file() and secret.encode() in each.read_bytes()]


def test_wrong_arguments_are_named(indexed):
    assert "Found no transcript" in indexed.run("backfill").stdout
    assert "a.py is skipped: it is no transcript" in indexed.run("backfill", "a.py").stderr
    good = save(CLAUDE, claude_read(indexed.root / "a.py"))
    with pytest.raises(InputError, match="missing is not a file"):
        indexed.call("backfill", good, "missing")
    assert indexed.call("backfill", good.parent).chunks == 6


def test_it_needs_an_index(project):
    project.folder.mkdir()
    assert "run `auwai index`" in project.run("backfill", code=1).stderr
