import json
import shutil
from contextlib import closing, contextmanager

import apsw
import pytest

from tests.agents.support import (
    claude_bash,
    codex_bash,
    function,
    module,
    payload,
    printed,
    read_payload,
    send,
    symbols_read,
)

A, B = "a0 a1 a2 a3 a4 a5", "b0 b1 b2"


def test_two_halves_add_up_across_agents(indexed):
    first = indexed.run(
        "hook", input=json.dumps(read_payload(indexed, "a.py", 1, 29, agent_id="x"))
    )
    assert first.stdout == first.stderr == ""
    assert symbols_read(indexed) == "a0 a1"
    second = codex_bash(indexed, "sed -n '30,$p' a.py") | {"session_id": "s2"}
    assert indexed.json("hook", input=json.dumps(second))[0]["chunks"] == 4
    assert symbols_read(indexed) == A
    readers = indexed.sql("SELECT DISTINCT session, turn FROM reads ORDER BY 1")
    assert readers == [("s1/x", None), ("s2", "t7")]
    indexed.assert_verified()


@pytest.mark.parametrize("has_id", [True, False])
def test_the_same_payload_counts_once(indexed, has_id):
    seen = read_payload(indexed, "src/b.py")
    if not has_id:
        del seen["tool_use_id"]
    assert [send(seen)["chunks"], send(seen)["chunks"]] == [3, 0]
    assert [chunk.read_count for chunk in indexed.call("chunks", "src")] == [1, 1, 1]


@pytest.mark.parametrize("agent", [claude_bash, codex_bash])
def test_commands_earn_the_lines_that_they_print(indexed, agent):
    cases = {
        "cat a.py": A,
        "cat -n a.py src/b.py 2>/dev/null": f"{A} {B}",
        "cat src/*.py": B,
        "cat < src/b.py": B,
        "cd src && cat b.py": B,
        "bash -lc 'head -22 a.py'": "a0 a1",
        "head -n 21 a.py": "a0",
        "head a.py src/b.py": "a0 b0",
        "head -c 700 a.py": "a0",
        "tail -n 10 a.py": "a5",
        "tail -9 a.py": "",
        "tail -n +49 a.py": "a4 a5",
        "sed -n '11,22p;37,+9p' a.py": "a1 a3",
        "sed -n -e 1,5p -e 7,10p a.py": "",
        "nl a.py": A,
        "nl -ba a.py | sed -n '13,34p'": "a1 a2",
        "cat a.py | head -n 34 | tail -n 10": "a2",
        "ls; echo '--- b'\ncat src/b.py && wc -l a.py; head a.py": f"a0 {B}",
        "cat missing.py src/b.py": B,
        "grep -h '' a.py": "",
        "cat a.py | grep value": "",
        "grep -h '' a.py | head -n 50": "",
        "cat a.py > /dev/null; echo ok": "",
        "cat a.py | wc -l": "",
        "false && cat a.py; echo no": "",
        "sed 's/value/v/' a.py": "",
    }
    for command, expected in cases.items():
        send(agent(indexed, command))
        assert symbols_read(indexed) == expected, command
        indexed.call("read", ".", undo=True)


def test_the_reported_folder_may_be_the_one_that_cd_led_to(indexed):
    send(claude_bash(indexed, "cd src && cat b.py") | {"cwd": str(indexed.root / "src")})
    assert symbols_read(indexed) == B


@pytest.mark.parametrize("header", ["", "Warning: truncated output\nTotal output lines: 70\n\n"])
@pytest.mark.parametrize(
    "marker", ["…312 tokens truncated…", "\n\n... [30 lines truncated] ...\n\n"]
)
def test_a_cut_in_the_middle_leaves_both_ends(indexed, header, marker):
    whole = printed(indexed, "cat a.py src/b.py")
    output = header + whole[: whole.index("a1 step 4")] + marker + whole[whole.index("b1 step 2") :]
    send(codex_bash(indexed, "cat a.py src/b.py", output))
    assert symbols_read(indexed) == "a0 b2"
    send(codex_bash(indexed, "sed -n 19,22p a.py"))
    assert symbols_read(indexed) == "a0 b2", "line 18 was cut in two"
    send(codex_bash(indexed, "sed -n 18p a.py"))
    assert symbols_read(indexed) == "a0 a1 b2"


def test_no_cut_ever_credits_a_line_that_was_not_shown(indexed):
    whole = printed(indexed, "cat a.py")
    for start in range(1, len(whole), 211):
        for output in (whole[:start], f"{whole[:start]}…9 chars truncated…{whole[start + 400 :]}"):
            send(codex_bash(indexed, "cat a.py", output))
            read = set(symbols_read(indexed).split())
            assert read <= {name for name in A.split() if function(name).rstrip() in output}
            assert read >= {name for name in A.split() if f"\n{function(name)}" in f"\n{output}"}
            indexed.call("read", ".", undo=True)


def test_output_saved_to_a_file_earns_only_its_preview(indexed):
    saved = claude_bash(indexed, "cat a.py", persistedOutputPath="/out.txt")
    assert 2000 in range(len(module("a", 3)), len(module("a", 4)))
    send(saved)
    assert symbols_read(indexed) == "a0 a1 a2"


@pytest.mark.parametrize("reader", [read_payload, lambda p, name: codex_bash(p, f"cat {name}")])
@pytest.mark.parametrize("new", ["    value = 1\n", ""])
def test_an_outdated_read_earns_nothing_for_changed_code(indexed, reader, new):
    seen = reader(indexed, "a.py")
    lines = module("a", 6).splitlines(keepends=True)
    indexed.write("a.py", "".join([*lines[:16], new, *lines[17:]]))
    send(seen)
    assert symbols_read(indexed) == ("a0 a2 a3 a4 a5" if new else "a0")


@pytest.mark.parametrize("reader", [read_payload, lambda p, name: codex_bash(p, f"cat {name}")])
def test_a_function_that_lost_its_last_line_earns_nothing(indexed, reader):
    indexed.write("a.py", f"{function('a0')}    check()\n\n{function('a1')}\f\n{function('a2')}")
    seen = reader(indexed, "a.py")
    indexed.write("a.py", f"{function('a0')}\n\n{function('a1')}\f\n{function('a2')}")
    send(seen)
    assert symbols_read(indexed) == "a1 a2"


def test_copies_outside_the_repository_earn_nothing(indexed, tmp_path):
    shutil.copy(indexed.root / "a.py", tmp_path / "a.py")
    (indexed.root / "link.py").symlink_to(tmp_path / "a.py")
    for name in ("../a.py", "link.py"):
        send(read_payload(indexed, name))
        send(codex_bash(indexed, f"cat {name}"))
    send(codex_bash(indexed, f"cd {tmp_path} && cat a.py"))
    assert indexed.actions("read") == []


def test_files_as_windows_saves_them_and_new_files(indexed):
    text = "\ufeff" + module("w", 2).rstrip().replace("\n", "\r\n")
    indexed.write("w in.py", text)
    send(codex_bash(indexed, "cat 'w in.py' src/b.py"))
    assert symbols_read(indexed) == f"{B} w0 w1"
    assert send(read_payload(indexed, "w in.py"))["chunks"] == 2


def test_the_hook_never_fails_and_never_starts_a_ledger(project):
    project.write("a.py", module("a", 1))
    project.commit()
    assert project.run("hook", input=json.dumps(read_payload(project, "a.py"))).stderr == ""
    assert not project.folder.exists()
    project.write(".auwai/auwai.sqlite", "not a database, but long enough to be looked at" * 9)
    for given, cause in {
        "{": "not a JSON payload",
        "[]": "JSON object",
        '{"hook_event_name": "PreToolUse"}': "belongs on the event PostToolUse",
        json.dumps(read_payload(project, "a.py")): "not an auwai ledger",
    }.items():
        done = project.run("hook", input=given)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)
        assert cause in done.stderr


def test_a_payload_that_earns_nothing_does_not_load_the_ledger(indexed):
    def imports(seen):
        traced = {"PYTHONPROFILEIMPORTTIME": "1"}
        return indexed.run("hook", input=json.dumps(seen), env=traced).stderr

    assert "apsw" not in imports(payload(indexed, "Grep", {}, {"content": module("a", 6)}))
    assert "apsw" not in imports(claude_bash(indexed, "ls | head"))
    earning = imports(read_payload(indexed, "a.py"))
    assert "apsw" in earning
    assert not any(name in earning for name in ("pydantic", "tree_sitter", "tomlkit"))


@contextmanager
def locked(project):
    with closing(apsw.Connection(str(project.database))) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("method", ["status", "sync", "refresh", "catch_up"])
def test_a_busy_ledger_loses_no_read(indexed, method):
    seen = read_payload(indexed, "src/b.py")
    with locked(indexed):
        assert send(seen)["spooled"]
        assert send(seen)["spooled"]
        assert indexed.call("status").read_chunks == 0
    indexed.call(method, session="later")
    assert indexed.sql("SELECT session, count(*) FROM reads GROUP BY 1") == [("s1", 3)]
    assert list((indexed.folder / "spool").iterdir()) == []
    indexed.assert_verified()


def test_a_spooled_read_follows_a_shift_but_not_a_change(indexed):
    with locked(indexed):
        send(read_payload(indexed, "src/b.py"))
    indexed.write("src/b.py", f"{function('new')}\n\n" + module("b", 3).replace("b1 step 3", "x"))
    assert symbols_read(indexed) == "b0 b2"


def test_a_damaged_spool_file_is_named_and_blocks_no_other(indexed):
    indexed.write(".auwai/spool/0.json", '{"call": 1}')
    with locked(indexed):
        send(read_payload(indexed, "src/b.py"))
    assert "spool/0.json was not credited" in indexed.run("status").stderr
    assert symbols_read(indexed) == B


def test_the_spool_is_not_written_through_a_symlink(indexed, tmp_path):
    (tmp_path / "outside").mkdir()
    (indexed.folder / "spool").symlink_to(tmp_path / "outside")
    with locked(indexed):
        done = indexed.run("hook", input=json.dumps(read_payload(indexed, "a.py")))
    assert "symlink" in done.stderr
    assert list((tmp_path / "outside").iterdir()) == []
