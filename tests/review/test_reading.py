import pytest

from auwai.errors import TargetError
from tests.support import Project, chunk


@pytest.fixture(autouse=True)
def index(project):
    project.put_chunks(
        chunk("aa11", "src/pool.py", 1, 6, "Pool"),
        chunk("aa22", "src/pool.py", 8, 20, "Pool.acquire"),
        chunk("bb33", "src/pool.py", 30, 40, "sync_index"),
        chunk("cc44", "src2/HTTPClient.ts", 1, 5, "syncIndex"),
        chunk("dd55", "odd:1", 1, 5, "operator++"),
        chunk("ee66", "vendor/x.py", scope="vendor"),
    )


@pytest.mark.parametrize(
    ("target", "ids"),
    [
        ("aa11", "aa11"),
        ("bb", "bb33"),
        ("src", "aa11 aa22 bb33"),
        (".\\src\\", "aa11 aa22 bb33"),
        ("src/pool.py:9", "aa22"),
        ("src/pool.py:1-25", "aa11 aa22"),
        ("src/pool.py::Pool", "aa11 aa22"),
        ("src/pool.py::acquire", "aa22"),
        ("odd:1", "dd55"),
    ],
)
def test_targets(project, target, ids):
    project.call("read", target)
    assert project.read_ids() == set(ids.split())


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("aa", "more than one"),
        ("", "empty"),
        ("sr%", "not an indexed"),
        ("../elsewhere", "outside the repository"),
        ("src/pool.py:25", "no chunk is at"),
        ("src/pool.py:9-3", "low to high"),
        ("src/pool.py::Pool.aquire", "did you mean Pool.acquire"),
    ],
)
def test_a_bad_target_reads_nothing(project, target, message):
    with pytest.raises(TargetError, match=message):
        project.call("read", "bb33", target)
    assert project.read_ids() == set()


def test_a_path_counts_from_the_current_folder_then_from_the_root(project):
    (project.root / "src").mkdir()
    project.run("read", "pool.py:9", "src2", cwd="src")
    assert project.read_ids() == {"aa22", "cc44"}


def test_parts_add_up_across_sessions(project):
    assert project.call("read", "src/pool.py:8-12", session="one").partial == 1
    project.call("read", "src/pool.py:14-20", session="two")
    assert project.read_ids() == set()
    project.call("read", "src/pool.py:13-13")
    assert project.read_ids() == {"aa22"}
    project.call("read", "aa22", undo=True)
    project.call("read", "src/pool.py:13-13")
    assert project.read_ids() == set()


def test_parts_do_not_add_up_across_hashes(project):
    project.call("read", "src/pool.py:1-3")
    project.put_chunks(chunk("aa11", "src/pool.py", 1, 6, "Pool", "edited"))
    project.call("read", "src/pool.py:4-6")
    assert project.read_ids() == set()


def test_blank_lines_need_no_reading_when_the_source_is_at_hand(project):
    project.write("src/pool.py", "a\nb\n\n \ne\nf\n")
    project.call("read", "src/pool.py:1-2")
    project.call("read", "src/pool.py:5-6")
    assert project.read_ids() == {"aa11"}


def test_a_large_read_is_several_events(project):
    project.put_chunks(*(chunk(f"c{number}") for number in range(2001)))
    with project.ledger(session="s", turn=4) as ledger:
        assert ledger.read(".").chunks == 2001
    assert [len(e.data["chunks"]) for e in project.call("events", kind="read")] == [1000, 1000, 1]
    assert project.sql("SELECT DISTINCT session, turn FROM reads") == [("s", 4)]
    assert project.sql("SELECT DISTINCT last_turn FROM coverage") == [(4,)]


def test_coverage_counts_the_configured_scopes(project):
    project.call("read", "src", "src2", "odd:1")
    assert (project.call("status").percent, project.call("status").uncounted_chunks) == (100, 1)
    project.write(".auwai/config.toml", '[coverage]\nscopes = ["source", "vendor"]\n')
    assert project.call("status").percent == 83.33
    assert [(part.id, part.percent) for part in project.call("map", "vendor")] == [
        ("vendor/", 0),
        ("vendor/x.py", 0),
    ]


def test_the_gate_is_not_passed_by_rounding(project):
    project.put_chunks(chunk("big", tokens=2**53), chunk("tiny", tokens=0))
    project.call("read", "big")
    assert "99.9%" in project.run("status", "--fail-under", "100", code=1).stdout


@pytest.mark.parametrize(
    ("words", "ids"),
    [
        ("index", "bb33 cc44"),
        ("syncIndex", "bb33 cc44"),
        ("sync_index", "bb33 cc44"),
        ("client", "cc44"),
        ("pool.py acquire", "aa22"),
        ("Pool::acquire", "aa22"),
        ("operator++", "dd55"),
        *((text, "") for text in ['"', "AND", "a\0b", "*", "NEAR(", "x:y", "", "'; --"]),
    ],
)
def test_search_takes_any_text(project, words, ids):
    assert {hit.id for hit in project.call("search", words)} == set(ids.split())


def test_search_finds_labels_and_purposes(project):
    project.call("label", "aa11", "keepsConnections warm")
    project.call("record", "bb33", "text", purpose="connections")
    assert {hit.id for hit in project.call("search", "connections")} == {"aa11", "bb33"}
    assert project.sql("SELECT chunk_id FROM coverage WHERE mapped") == [("aa11",), ("bb33",)]
    assert [hit.id for hit in project.call("search", "label:war*", raw=True)] == ["aa11"]
    assert "FTS5" in project.run("search", "--raw", "a AND", code=1).stderr


def test_events_tell_one_story(project):
    project.call("read", "aa11")
    project.call("read", "bb33")
    found = project.call("record", "aa11", "text")
    project.call("record", "bb33", "another")
    project.put_chunks(chunk("new", "src/pool.py", symbol="Pool"))

    def story(target):
        return [event.action for event in project.call("events", target=target)]

    assert story(found.id) == ["recorded", "stale"]
    assert story("new") == story("aa11") == ["read", "recorded", "stale"]


def test_status_looks_for_new_files_before_it_says_that_all_is_read(tmp_path):
    project = Project(tmp_path / "whole")
    project.write("a.py", "A = 1\n")
    project.call("index")
    project.call("read", "a.py")
    project.write("b.py", "B = 1\n")
    assert project.call("status").percent == 50
