import json
import os

import apsw
import pytest

from auwai.errors import InputError
from tests.support import chunk, jsonl

A, B = chunk("a", "src/a.py"), chunk("b", "src/b.py")
FINDING = {"id": "f", "path": "src/a.py", "line": 2, "text": "caf\u00e9\u2028", "tags": ["x", "y"]}
OTHER = {"id": "g", "chunk_id": "b", "text": "other"}


def each(change):
    return lambda rows, root: jsonl(change(row, root) for row in rows)


SPELLINGS = {
    "bom": lambda rows, _: b"\xef\xbb\xbf" + jsonl(rows),
    "crlf": lambda rows, _: jsonl(rows).replace(b"\n", b"\r\n"),
    "blank lines": lambda rows, _: b"\n" + jsonl(rows).replace(b"\n", b"\n \r\n\n"),
    "no final newline": lambda rows, _: jsonl(rows)[:-1],
    "unknown keys": each(lambda row, _: row | {"extra": {"deep": [1]}}),
    "nulls": each(lambda row, _: row | dict.fromkeys(("label", "read_count", "time", "status"))),
    "numbers as strings": each(
        lambda row, _: {k: str(v) if type(v) is int else v for k, v in row.items()}
    ),
    "dot slash": each(lambda row, _: row | {"path": "./" + row["path"]}),
    "backslashes": each(lambda row, _: row | {"path": row["path"].replace("/", "\\")}),
    "absolute": each(lambda row, root: row | {"path": str(root / row["path"])}),
    "other names": each(
        lambda row, _: {"file_path" if k == "path" else k: v for k, v in row.items()}
    ),
}


@pytest.fixture
def good(project):
    project.put_chunks(A, B)
    project.put_findings(FINDING, OTHER)
    project.sync()
    return project


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings_equal_the_clean_file(good, spelling):
    good.put_findings(FINDING)
    clean = good.call("chunks"), good.call("findings")
    good.delete_ledger()
    good.write(".auwai/chunks.jsonl", SPELLINGS[spelling]([A, B], good.root))
    good.write(".auwai/findings.jsonl", SPELLINGS[spelling]([FINDING], good.root))
    assert good.sync().problems == []
    assert (good.call("chunks"), good.call("findings")) == clean


def test_text_gives_the_hash_the_tokens_and_the_id(project):
    project.put_chunks({"file": "a.py", "start_line": 3, "content": "x = 1\r\ny = 2\r\n"})
    (first,) = project.call("chunks")
    project.put_chunks({"rel_path": "a.py", "start_line": 3, "text": "x = 1\ny = 2"})
    assert project.call("chunks") == [first]
    assert (first.end_line, len(first.hash), first.tokens > 0) == (4, 32, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{oops", "not JSON"),
        (b"# a note", "a comment"),
        (b'{"id": "c"}\r{"id": "d"}', "CR alone"),
        (b"[1]", "one JSON object"),
        (b"<<<<<<< HEAD", "merge conflict"),
        (b'{"id": "c", "path": "caf\xe9.py"}', "not UTF-8"),
        ('{"id": "c"}'.encode("utf-16"), "UTF-16"),
        (A, "the id a is on line 1 too"),
        ({"id": "c"}, "path is missing"),
        ({"path": "c.py"}, "one of id, hash and text"),
        (chunk("c", "../c.py"), "outside the repository"),
        (chunk("c", "/etc/passwd"), "outside the repository"),
        (chunk("c", "C:\\c.py"), "outside the repository"),
        (chunk("c\0", "src/a.py"), "NUL"),
        (chunk("c", "src/a.py", tokens=-1), "tokens must be a whole number from 0 to 2^53"),
        (chunk("c", "src/a.py", tokens=True), "tokens must be"),
        (chunk("c", "src/a.py", end=2**53 + 1), "end_line must be"),
        (chunk("c", "src/a.py", read_count=1e30), "read_count must be"),
        (chunk("c", "src/a.py", start=9, end=3), "before start_line"),
        (chunk("c", "src/a.py", scope="tests"), "scope must be one of"),
        pytest.param(chunk("c", label="x" * 2**24), "over 16 MiB", id="long"),
    ],
)
@pytest.mark.parametrize("full", [False, True])
def test_a_bad_chunk_refuses_the_sync(good, line, cause, full):
    before = good.sql("SELECT * FROM chunks")
    bad = line if isinstance(line, bytes) else json.dumps(line).encode()
    good.write(".auwai/chunks.jsonl", jsonl([A]) + b"\n" + bad + b"\n")
    with pytest.raises(InputError) as refusal:
        good.sync(full=full)
    assert str(refusal.value).startswith("chunks.jsonl:3: ")
    assert cause in str(refusal.value)
    assert good.sql("SELECT * FROM chunks") == before


def test_a_rejection_is_logged_once_and_other_commands_carry_on(good):
    good.write(".auwai/chunks.jsonl", "{oops\n")
    for _ in range(2):
        assert "chunks.jsonl:1: not JSON" in good.run("sync", code=1).stderr
    assert "last good index" in good.run("record", "b", "still works").stderr
    assert good.json("status")[0]["findings"] == 3
    assert good.actions("sync").count("rejected") == 1
    good.assert_verified()
    good.put_chunks(A)
    assert good.run("status").stderr == ""


@pytest.mark.parametrize("content", [None, b"", b"\n\n"])
def test_a_vanished_index_is_refused_unless_allowed(good, content):
    good.write(".auwai/chunks.jsonl", content or b"")
    if content is None:
        (good.folder / "chunks.jsonl").unlink()
    assert "--allow-empty" in good.run("sync", code=1).stderr
    assert len(good.call("chunks")) == 2
    assert good.json("sync", "--allow-empty")[0]["removed"] == 2


def test_good_findings_apply_beside_bad_ones_and_none_is_withdrawn(good):
    new = OTHER | {"id": "new"}
    bad = [OTHER | {"text": "x" * 2**20}, FINDING | {"line": -1}, FINDING | {"path": "../a"}]
    good.write(".auwai/findings.jsonl", b"<<<<<<< HEAD\n" + jsonl([new, *bad]))
    errors = good.run("sync", code=1).stderr.splitlines()
    assert [error.split(":")[2] for error in errors] == ["1", "3", "4", "5"]
    assert "merge conflict" in errors[0] and "over 1 MiB" in errors[1]
    assert {finding.id for finding in good.call("findings")} == {"f", "g", "new"}


def test_an_unfinished_last_line_waits(good):
    whole = jsonl([FINDING, OTHER | {"id": "new"}])
    good.write(".auwai/findings.jsonl", whole[:-10])
    assert "unfinished" in good.run("sync").stderr
    assert len(good.call("findings")) == 2
    good.write(".auwai/findings.jsonl", whole)
    assert {finding.id for finding in good.call("findings")} == {"f", "new"}


def test_a_missing_findings_file_withdraws_nothing_and_record_brings_it_back(good):
    (good.folder / "findings.jsonl").unlink()
    assert good.sync().findings == 2
    good.call("record", "a", "third")
    assert (good.folder / "findings.jsonl").read_bytes().count(b"\n") == 3
    assert good.sync(full=True).findings == 3


def test_a_bad_files_json_is_a_warning(good):
    good.write(".auwai/files.json", "{oops")
    assert "files.json" in good.run("sync").stderr
    assert good.sql("SELECT path FROM files") == [("src/a.py",), ("src/b.py",)]


def foreign_database(path):
    apsw.Connection(str(path)).execute("CREATE TABLE notes (text)").connection.close()


def newer_ledger(path):
    db = apsw.Connection(str(path))
    db.pragma("user_version", 99)
    db.close()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("my notes\n" * 100), "is not an auwai ledger"),
        (lambda path: (path.unlink(), foreign_database(path)), "is not an auwai ledger"),
        (lambda path: path.write_bytes(path.read_bytes()[:100] + b"\xff" * 9000), "is damaged"),
        (newer_ledger, "schema version 99, newer than this release's 6; upgrade"),
    ],
)
def test_an_unusable_database_is_refused_untouched(good, spoil, cause):
    spoil(good.database)
    before = good.database.read_bytes()
    for command in ("sync", "status", "verify"):
        refusal = good.run(command, code=1).stderr
        assert cause in refusal
    assert good.database.read_bytes() == before
    repairs = "`auwai rebuild` repairs it" in refusal
    good.run("rebuild", code=0 if repairs else 1)
    (kept,) = good.folder.glob("*.damaged-*") if repairs else [good.database]
    assert kept.read_bytes()[100 : len(before)] == before[100:]  # the header has counters


def test_the_database_setting_moves_the_ledger_but_overwrites_nothing(good):
    empty = good.write("pkg/__init__.py", "")
    good.write(".auwai/config.toml", '[database]\npath = "pkg/__init__.py"\n')
    assert "not an auwai ledger" in good.run("sync", code=1).stderr
    assert empty.read_bytes() == b""
    good.write(".auwai/config.toml", '[database]\npath = "var/ledger.db"\n')
    assert good.sync().added == 2
    assert (good.root / "var/ledger.db").exists()


@pytest.mark.parametrize("name", ["findings.jsonl", "chunks.jsonl", "auwai.sqlite", "config.toml"])
def test_a_symlink_out_of_the_repository_is_refused(good, tmp_path, name):
    outside = tmp_path / "outside"
    outside.write_text("")
    (good.folder / name).unlink(missing_ok=True)
    os.symlink(outside, good.folder / name)
    assert "symlink" in good.run("record", "a", "text", code=1).stderr
    assert outside.read_text() == ""


def test_source_is_not_read_through_a_symlink(good, tmp_path):
    (tmp_path / "a.py").write_text("secret\n" * 9)
    os.symlink(tmp_path, good.root / "src")
    good.call("read", "a")
    assert good.call("show", "a")[0].text is None
    assert good.sql("SELECT * FROM texts") == []


@pytest.mark.parametrize(
    ("row", "lines"),
    [
        ({"id": "a", "path": "/elsewhere/src/a.py", "rel_path": "src/a.py"}, (0, 0)),
        ({"id": "a", "file_path": "C:\\work\\src\\a.py", "rel_path": "src\\a.py"}, (0, 0)),
        ({"id": "a", "path": "src/a.py", "start_line": 1, "end_line": 0}, (0, 0)),
        ({"path": "src/a.py", "text": ""}, (0, 0)),
        ({"text": "x\ny", "metadata": {"file_path": "src/a.py", "start_line": 3}}, (3, 4)),
        ({"page_content": "x", "metadata": {"source": "src/a.py"}}, (0, 0)),
        ({"text": "x", "metadata": {"filename": "src/a.py"}}, (0, 0)),
        ({"text": "x", "metadata": {"filename": "a.py", "file_directory": "src"}}, (0, 0)),
        ({"text": "x", "metadata": {"file_name": "a.py", "source": "src/a.py"}}, (0, 0)),
        ({"content": "x", "meta": {"file_path": "src/a.py"}}, (0, 0)),
        ({"text": "x", "filename": "src/a.py"}, (0, 0)),
    ],
)
def test_rows_as_other_producers_really_write_them(project, row, lines):
    project.put_chunks(row)
    (found,) = project.call("chunks")
    assert (found.path, found.start_line, found.end_line) == ("src/a.py", *lines)


@pytest.mark.parametrize(
    ("row", "advice"),
    [
        ({"id": "a", "path": "/elsewhere/a.py"}, "write it from the root"),
        ({"id": "a", "metadata": {"where": "a.py"}}, 'add "path"'),
        ({"path": "a.py"}, "omit the line"),
    ],
)
def test_a_row_that_cannot_be_placed_says_what_to_do(project, row, advice):
    project.put_chunks(row)
    assert advice in project.run("sync", code=1).stderr
