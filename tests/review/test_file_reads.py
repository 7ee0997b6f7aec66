"""Reading whole files and folders, which goes in steps."""

import multiprocessing

import pytest

from auwai.ledger.marks import texts
from auwai.subject.tree import file_reads
from tests.review.test_many_in_a_file import source
from tests.support import Project

FILES, EACH = 20, 4
TWINS = "if A:\n    def f():\n        pass\n\nif B:\n    def f():\n        pass\n"


def write(project, sign="+"):
    for n in range(FILES):
        project.write(f"src/f{n:02}.py", source(sign=sign, order=range(n * EACH, (n + 1) * EACH)))


@pytest.fixture
def many(project, monkeypatch):
    monkeypatch.setattr(file_reads, "_CHUNKS_IN_A_STEP", EACH)
    write(project)
    project.call("index")
    return project


def test_a_long_read_reports_progress_and_is_one_transaction(many, monkeypatch):
    monkeypatch.setattr(file_reads, "_CHUNKS_IN_A_STEP", 30)
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    before = many.sql(schema)

    def interrupt(done, total):
        if done == 64:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        many.call("read", "src", progress=interrupt)
    assert (many.read_ids(), many.sql(schema)) == (set(), before)
    reports = []
    many.call("read", "src", progress=lambda *report: reports.append(report))
    assert reports == [(32, 80), (64, 80), (80, 80)]
    assert (many.call("status").percent, many.sql(schema)) == (100, before)
    many.assert_verified()


@pytest.mark.parametrize("kill", [False, True])
def test_a_long_read_keeps_each_text_whatever_becomes_of_its_worker(many, monkeypatch, kill):
    packed_here, pack = [], texts._as_row
    monkeypatch.setattr(texts, "_as_row", lambda some: packed_here.append(0) or pack(some))

    def report(done, total):
        if kill and done == EACH:
            [worker] = multiprocessing.active_children()
            worker.kill()
            worker.join()

    with many.ledger(processes=True) as ledger:
        ledger.read("src", progress=report)
    assert bool(packed_here) == kill
    assert not multiprocessing.active_children()
    write(many, sign="-")
    assert [each.diff.count("+ right_") for each in many.call("diff", "src")] == [1] * FILES * EACH
    many.assert_verified()


def test_reading_again_adds_no_anchor_and_no_text(many):
    many.call("read", "src/f03.py::step_12", "src/f04.py:2")
    many.call("read", "src")
    rows = "SELECT (SELECT count(*) FROM anchors), (SELECT count(*) FROM texts)"
    before = many.sql(rows)
    with many.ledger(processes=True) as ledger:
        ledger.read("src")
    assert many.sql(rows) == before
    assert before[0][0] == FILES * EACH
    many.assert_verified()


def test_a_chunk_that_several_targets_name_is_read_once(many):
    [chunk, *_] = chunks = many.call("chunks")
    result = many.call("read", "src/f01.py:2", "src", chunk.id, "src/f02.py", ".")
    assert (result.chunks, result.partial) == (len(chunks), 0)
    assert result.tokens == sum(each.tokens for each in chunks)
    assert {each.read_count for each in many.call("chunks")} == {1}


def test_a_long_read_leaves_out_what_changed_after_it_was_shown(many):
    many.call("show", "src/f07.py")
    path = many.root / "src/f07.py"
    path.write_text(path.read_text().replace("+ right_29", "- right_29"))
    result = many.call("read", "src")
    [unread] = (each for each in many.call("chunks") if not each.read)
    assert (unread.symbol, result.changed, result.chunks) == ("step_29", 1, FILES * EACH - 1)
    assert result.tokens == many.call("status").read_tokens


def test_a_file_gets_the_anchors_that_its_chunks_get_one_by_one(tmp_path):
    logged = []
    for by_folder in (True, False):
        project = Project(tmp_path / str(by_folder))
        for name, text in {"a.py": TWINS, "b.py": TWINS + source(order=[1]), "c.txt": "x"}.items():
            project.write(name, text)
        project.call("index")
        project.call("read", *(["."] if by_folder else [c.id for c in project.call("chunks")]))
        logged.append(project.sql("SELECT data -> 'chunks' FROM events WHERE kind = 'read'"))
    assert logged[0] == logged[1]
    assert project.sql("SELECT DISTINCT is_unique, twins FROM anchors ORDER BY 1, 2") == [
        (0, 1),
        (0, 2),
        (1, 1),
    ]
