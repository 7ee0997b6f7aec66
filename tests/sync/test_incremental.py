import os
import random
import threading
from itertools import groupby

import apsw
import pytest

from auwai.errors import InputError
from auwai.formats import disk
from auwai.formats.chunks import Parser
from auwai.ledger.index import reload
from auwai.sync import blocks
from tests.support import chunk, jsonl, wait_for

ROWS = [chunk(f"c{n}", f"d{n // 200}/f{n // 20}.py", start=n % 20 * 5 + 1) for n in range(4000)]


@pytest.fixture
def parsed(monkeypatch):
    """The number of lines that each call of the parser got."""
    calls, parse = [], Parser.parse

    def counting(self, content, first_line):
        calls.append(content.count(b"\n"))
        return parse(self, content, first_line)

    monkeypatch.setattr(Parser, "parse", counting)
    return calls


@pytest.mark.parametrize("ending", [b"\n", b"\r\n\r\n"])
def test_only_the_changed_part_is_parsed(project, parsed, ending):
    project.write(".auwai/chunks.jsonl", jsonl(ROWS).replace(b"\n", ending))
    project.sync()
    everything = sum(parsed)
    parsed.clear()
    edited = [*ROWS[:2000], chunk("new"), *ROWS[2001:]]
    project.write(".auwai/chunks.jsonl", jsonl(edited).replace(b"\n", ending))
    result = project.sync()
    assert (result.added, result.removed) == (1, 1)
    assert 0 < sum(parsed) < everything / 8


def test_random_edits_equal_a_fresh_load(project):
    rng, rows = random.Random(7), list(ROWS)
    project.put_chunks(*rows)
    project.call("read", "d3", "d4", "d19")
    for step in range(30):
        at, span = rng.randrange(len(rows)), rng.choice([1, 3, 150, 700])
        taken, rows[at : at + span] = rows[at : at + span], []
        at = rng.choice([0, len(rows), rng.randrange(len(rows))])
        rows[at:at] = rng.choice(
            [
                taken,
                taken[:1],
                [row | {"hash": f"{row['id']}-{step}"} for row in taken],
                [row | {"id": f"{row['id']}-{step}", "path": f"new/{step}.py"} for row in taken],
                [row | {"path": "d3", "scope": "test"} for row in taken],
            ]
        )
        project.write(".auwai/chunks.jsonl", jsonl(rows)[: rng.choice([None, -1])])
        assert project.sync().chunks == len(rows)
        if step % 5 == 4:
            project.assert_verified()
    assert project.sql("SELECT count(*) FROM blocks")[0][0] < 40


@pytest.mark.parametrize("full", [False, True])
def test_a_load_and_a_patch_count_the_same_changes(project, full):
    def rows(**hashes):
        return [chunk(id, f"{id}.py") | {"hash": hash} for id, hash in hashes.items()]

    project.put_chunks(*ROWS, *rows(same="a", edited="b", gains=None, loses="c", bare=None, x="d"))
    project.sync()
    project.put_chunks(
        *ROWS, *rows(same="a", edited="e", gains="f", loses=None, bare=None, y="g", z="h")
    )
    result = project.sync(full=full)
    assert (result.added, result.removed, result.changed) == (2, 1, 3)


def test_an_id_that_repeats_one_in_an_untouched_block_is_refused(project):
    project.put_chunks(*ROWS)
    project.sync()
    project.put_chunks(*ROWS, ROWS[5])
    with pytest.raises(InputError, match=r"chunks\.jsonl:4001: the id c5 is on line 6 too"):
        project.sync()


def test_a_bad_line_after_skipped_blocks_has_its_own_number(project):
    project.put_chunks(*ROWS)
    project.sync()
    project.put_chunks(*ROWS[:3000], {"id": "pathless"}, *ROWS[3000:])
    with pytest.raises(InputError, match=r"chunks\.jsonl:3001: path"):
        project.sync()


@pytest.mark.parametrize("trusted", [False, True])
def test_a_change_with_the_same_size_and_mtime_is_noticed(project, trusted):
    path = project.put_chunks(chunk("a", hash="one"))
    project.call("read", "a")
    if trusted:
        stamped = "SELECT 1 FROM inputs WHERE name = 'chunks.jsonl' AND stamp NOT NULL"
        wait_for(lambda: project.call("status") and project.sql(stamped))
    before = path.stat()
    project.put_chunks(chunk("a", hash="two"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    assert project.read_ids() == set()


def test_only_an_explicit_sync_logs_when_nothing_changed(project):
    path = project.put_chunks(*ROWS[:3])
    project.call("status")
    path.write_bytes(path.read_bytes())
    assert project.actions("sync") == ["synced"]
    project.sync()
    assert project.actions("sync") == ["synced", "synced"]


def test_files_come_from_files_json_else_from_the_chunks(project):
    project.put_chunks(chunk("a"), chunk("b", "b.py"))
    project.write(
        ".auwai/files.json",
        '[{"path": "a.py", "hash": "h"}, {"path": "x", "skip_reason": "binary"}]',
    )
    assert project.call("status").skipped_files == 1
    query = "SELECT path, hash FROM files"
    assert project.sql(query) == [("a.py", "h"), ("b.py", None), ("x", None)]
    (project.folder / "files.json").unlink()
    project.sync()
    assert project.sql(query) == [("a.py", None), ("b.py", None)]


def test_a_load_in_many_batches_equals_the_same_rows_patched_in(project, monkeypatch):
    monkeypatch.setattr(reload, "_BATCH_BYTES", 1000)
    monkeypatch.setattr(reload, "_ROWS_LEARNT_AT_ONCE", 400)
    odd = [
        chunk("007", "d0/f0.py", symbol='say "hi" \\ \u2028\n\U0001f600', tokens=2**53),
        chunk("1e3", "d0/f0.py", scope="test", language="zig") | {"hash": None},
        chunk("null", "d0/f0.py", start=0, end=0, symbol="[1]"),
    ]
    rows = random.Random(3).sample(ROWS, 900)
    queries = [
        "SELECT id, path, start_line, end_line, symbol, language, tokens, hash FROM chunks",
        "SELECT * FROM totals",
        "SELECT * FROM partitions",
    ]
    project.put_chunks(rows[0])
    project.sync()
    project.put_chunks(*rows, *odd)
    project.sync()
    patched = [sorted(project.sql(query)) for query in queries]
    project.sync(full=True)
    assert [sorted(project.sql(query)) for query in queries] == patched
    indexed = "SELECT rowid FROM chunk_fts WHERE chunk_fts MATCH 'py'"
    assert project.sql(indexed) == project.sql("SELECT key FROM chunks ORDER BY key")
    project.assert_verified()


def test_a_load_has_the_connection_to_itself(project, monkeypatch):
    monkeypatch.setattr(reload, "_BATCH_BYTES", 1000)
    project.put_chunks(*(row | {"read_count": 1} for row in ROWS))
    threads = []

    def follow(db):
        if db.filename:  # not those in memory
            db.exec_trace = lambda *_: threads.append(threading.current_thread()) or True

    monkeypatch.setattr(apsw, "connection_hooks", [follow])
    project.sync()
    turns = [thread is threading.main_thread() for thread, _ in groupby(threads)]
    assert turns == [True, False, True]
    assert len(project.read_ids()) == len(ROWS)


@pytest.mark.parametrize("glue", [b",", b" ", b""])
def test_two_chunks_on_one_line_are_refused(project, glue):
    project.write(".auwai/chunks.jsonl", jsonl(ROWS[:1]) + jsonl(ROWS[1:3]).replace(b"\n", glue, 1))
    with pytest.raises(InputError, match=r"chunks\.jsonl:2"):
        project.sync()


@pytest.mark.parametrize("seed", range(3))
def test_blocks_are_found_wherever_a_window_ends(project, parsed, monkeypatch, seed):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(blocks, "SHORTEST", 250)
    rng, rows = random.Random(seed), ROWS[:600]
    project.put_chunks(*rows)
    project.sync()
    for step in range(8):
        # Some lines are longer than the whole window.
        new = chunk(f"new{step}", note="x" * rng.choice([0, 700, 50_000]))
        rows.insert(rng.choice([0, len(rows), rng.randrange(len(rows))]), new)
        content = jsonl(rows)
        project.write(".auwai/chunks.jsonl", content)
        parsed.clear()
        assert (project.sync().added, sum(parsed) < 40) == (1, True)
        digest = project.sql("SELECT digest FROM inputs WHERE name = 'chunks.jsonl'")
        assert digest == [(disk.digest_of(content),)]
    project.assert_verified()


def test_an_edit_that_keeps_the_size_is_hashed_once_before_it_is_read(project, monkeypatch):
    project.put_chunks(chunk("a", hash="1"))
    project.sync()
    hashed, digest_file = [], disk.digest_file
    monkeypatch.setattr(disk, "digest_file", lambda path: hashed.append(path) or digest_file(path))
    for hash in "23":
        project.put_chunks(chunk("a", hash=hash))
        wait_for(lambda: disk.trusted_stamp(os.stat(project.root / ".auwai/chunks.jsonl")))
        assert [each.hash for each in project.call("chunks")] == [hash]
    assert [path.name for path in hashed] == ["chunks.jsonl"] * 2
