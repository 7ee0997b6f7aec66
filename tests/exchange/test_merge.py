import json
import os
import random

import pytest

from auwai.errors import InputError
from auwai.exchange import merge
from auwai.findings import recording
from tests.support import Project, chunk, jsonl


def function(name, value=1):
    return f"def {name}(x):\n    y = x + {value}\n    z = y * 2\n    return '{name}', z\n"


def clone(project, name):
    other = Project(project.root.parent / name)
    other.git("clone", str(project.root), ".")
    other.call("index")
    return other


@pytest.fixture
def pair(project):
    for name in "abcd":
        project.write(f"{name}.py", function(name))
    project.call("index")
    project.commit()
    return project, clone(project, "other")


def state(project):
    return project.call("chunks"), project.call("findings", all=True)


def counts(project):
    return {each.path: each.read_count for each in project.call("chunks") if each.read}


def backup(project):
    return project.write("../events.jsonl", project.run("events", "--json").stdout)


def test_two_clones_on_their_own_branches_end_the_same(pair):
    a, b = pair
    for side, who, mine in ((a, "ada", "a"), (b, "bo", "b")):
        side.git("checkout", "-b", who)
        side.call("read", f"{mine}.py", "c.py", session=who)
        side.call("label", f"{mine}.py", f"by {who}")
        side.call("record", f"{mine}.py:2", f"from {who}", session=who)
    a.call("read", "d.py:1-2")
    b.call("read", "d.py:3-4")
    b.write("a.py", function("a", 2))
    a.commit()
    b.commit()
    a.git("pull", "--no-rebase", "--no-edit", str(b.root), "bo")
    b.git("pull", "--no-rebase", "--no-edit", str(a.root), "ada")
    assert a.run("merge", str(b.root)).stdout == "Merged 3 reads, 1 label.\n"
    b.run("merge", str(a.root))

    assert state(a) == state(b)
    assert counts(a) == {"b.py": 1, "c.py": 2, "d.py": 1}
    assert [(f.session, f.stale) for f in b.call("findings")] == [("ada", True), ("bo", False)]
    assert "+    y = x + 2" in b.call("diff", b.call("findings")[0].id)[0].diff
    who_and_when = "SELECT session, time, chunk_id FROM reads ORDER BY 1, 2, 3"
    assert a.sql(who_and_when) == b.sql(who_and_when)
    for side in pair:
        assert side.git("status", "--porcelain") == ""
        side.assert_verified()


@pytest.mark.parametrize("keep_index", [False, True])
def test_a_deleted_ledger_comes_back_from_its_events(pair, keep_index):
    a, _ = pair
    a.call("read", "a.py", "b.py", "c.py:1-2", "d.py", session="ada")
    a.call("read", "a.py")
    a.call("label", "b.py", "Doubles \u2028 é")
    a.call("resolve", a.call("record", "a.py:2", "Off by one").id, "fixed")
    a.call("export")
    a.call("read", "d.py", undo=True)
    before, file = state(a), backup(a)
    a.delete_ledger()
    for name in () if keep_index else ("chunks.jsonl", "files.json", "findings.jsonl"):
        (a.folder / name).unlink()
    a.call("index")
    a.call("merge", file)
    assert state(a) == before
    assert a.call("status").imported_reads == 0
    a.call("read", "c.py:3-4")
    assert counts(a) == {"a.py": 2, "b.py": 1, "c.py": 1}
    a.assert_verified()


def test_a_into_b_into_a_doubles_nothing(pair):
    a, b = pair
    a.call("read", "a.py")
    a.call("record", "a.py", "One")
    merged = b.call("merge", a.root)
    assert (merged.reads, merged.findings) == (1, 1)
    for into, source in ((a, b.folder), (b, a.database), (a, backup(b))):
        length = len(into.call("events"))
        assert into.run("merge", str(source)).stdout == "Nothing new to merge.\n"
        assert len(into.call("events")) == length
        assert counts(into) == {"a.py": 1}
        assert (into.folder / "findings.jsonl").read_text().count("\n") == 1


def test_an_undo_holds_against_an_old_copy_but_spares_other_reads(pair):
    a, b = pair
    a.call("read", "a.py", "b.py")
    old = backup(a)
    b.call("merge", old)
    b.call("read", "a.py", "b.py", undo=True)
    a.call("read", "b.py")
    a.call("merge", b.root)
    for source in (old, a.root):
        b.call("merge", source)
    a.call("rebuild")
    assert counts(a) == counts(b) == {"b.py": 1}


def test_a_hashless_finding_keeps_its_first_binding(pair):
    a, b = pair
    a.put_findings({"path": "a.py", "line": 2, "text": "By hand"})
    a.sync()
    for side in pair:
        side.write("a.py", function("a", 2))
    b.call("merge", a.root)
    a.call("merge", b.root)
    assert [f.stale for side in pair for f in side.call("findings")] == [True, True]
    b.assert_verified()


@pytest.mark.parametrize("seed", range(2))
def test_three_ledgers_converge_whatever_they_did(pair, seed):
    rng, sides = random.Random(seed), [*pair, clone(pair[0], "third")]
    for step in range(45):
        side, other = rng.sample(sides, 2)
        path = rng.choice("abcd") + ".py"
        match rng.randrange(9):
            case 0 | 1:
                side.call("read", path + rng.choice(["", ":1-2", ":3-4"]))
            case 2:
                side.call("read", path, undo=True)
            case 3:
                side.call("label", path, rng.choice(["", "x", "y"]))
            case 4:
                side.call("record", path, f"finding {step}")
            case 5:
                for finding in side.call("findings", all=True)[:1]:
                    side.call("resolve", finding.id, rng.choice(["open", "fixed"]))
            case 6:
                for each in sides:
                    each.write(path, function(path[0], step % 2))
                side.call("export")
            case _:
                side.call("merge", other.root)
    for into, source in ((0, 1), (0, 2), (1, 0), (2, 1)):
        sides[into].call("merge", sides[source].root)
    assert state(sides[0]) == state(sides[1]) == state(sides[2])
    assert counts(sides[0]) or sides[0].call("findings", all=True)
    for side in sides:
        side.assert_verified()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda rows: rows[1:], "event 1 is missing"),
        (lambda rows: [*rows, rows[-1]], "out of order"),
        (lambda rows: [*rows[:-1], rows[-1] | {"session": "eve"}], "does not match its hash"),
        (lambda rows: [*rows, {"path": "a.py"}], "not an event"),
        (lambda rows: [*rows, [1]], "not an event"),
        (lambda rows: [], "is empty"),
    ],
)
def test_a_broken_log_is_refused_whole(pair, damage, cause):
    a, b = pair
    a.call("record", "a.py", "One")
    a.call("read", "a.py")
    rows = [json.loads(line) for line in backup(a).read_bytes().splitlines()]
    before = state(b)
    with pytest.raises(InputError, match=cause):
        b.call("merge", a.write("../damaged", jsonl(damage(rows))))
    assert state(b) == before


def test_an_edited_database_is_refused(pair):
    a, b = pair
    a.call("read", "a.py")
    for (name,) in a.sql("SELECT name FROM sqlite_schema WHERE type = 'trigger'"):
        a.sql(f"DROP TRIGGER {name}")
    a.sql("UPDATE events SET session = 'eve' WHERE kind = 'read'")
    with pytest.raises(InputError, match="does not match its hash"):
        b.call("merge", a.root)
    assert counts(b) == {}


def test_sources_that_are_no_ledger(pair):
    a, _ = pair
    empty = Project(a.root.parent / "empty")
    for source, cause in ((a.root, "own ledger"), (empty.root, "no ledger"), ("gone", "gone")):
        with pytest.raises(InputError, match=cause):
            a.call("merge", source)


def test_a_backup_as_windows_saves_it(pair):
    a, b = pair
    a.call("read", "a.py")
    file = backup(a)
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert b.call("merge", file).reads == 1


def test_another_producers_reads_count_only_for_the_same_hash(project):
    other = Project(project.root.parent / "other")
    project.put_chunks(chunk("x"), chunk("y", start=9))
    other.put_chunks(chunk("x"), chunk("y", start=9, hash="new"))
    project.call("read", "a.py")
    other.call("merge", project.root)
    assert other.read_ids() == {"x"}


@pytest.mark.parametrize("moment", ["before the commit", "before the file"])
def test_a_merge_that_is_killed_is_all_or_nothing(pair, moment):
    a, b = pair
    a.call("read", "a.py")
    a.write("b.py", function("b", 2))
    a.call("record", "b.py:2", "One")
    if (child := os.fork()) == 0:
        where = (merge, "_take_texts") if moment == "before the commit" else (recording, "append")
        setattr(*where, lambda *_: os._exit(9))
        b.call("merge", a.root)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    merged = moment == "before the file"
    assert (len(counts(b)), len(b.call("findings", stale=True))) == (merged, merged)
    b.call("merge", a.root)
    assert (b.folder / "findings.jsonl").read_text().count("\n") == len(counts(b)) == 1


def test_a_merge_brings_back_a_finding_whose_line_was_deleted(pair):
    a, b = pair
    a.call("record", "a.py", "One")
    b.call("merge", a.root)
    a.put_findings()
    assert a.call("merge", b.root).findings == 1
    assert a.sync().findings == (a.folder / "findings.jsonl").read_text().count("\n") == 1
