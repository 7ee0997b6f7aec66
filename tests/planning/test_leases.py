import shutil
from contextlib import closing

import apsw
import pytest

from auwai.errors import InputError, TargetError
from auwai.formats.fields import now
from tests.support import chunk, wait_for


def function(name, edit=None, length=40):
    body = "".join(f"    {name}_{n} = step({n}, {n == edit})\n" for n in range(length))
    return f"def {name}():\n{body}"


@pytest.fixture
def plan(project):
    """Three files of one chunk, and a segment for each."""
    for name in "abc":
        project.write(f"{name}.py", function(name))
    project.call("index")
    return project.call("plan", budget=project.call("chunks")[0].tokens + 50)


def paths(segment):
    return [each.path for each in segment.chunks]


def finish(project, session=None):
    handed = []
    while (segment := project.call("next", session=session)).segment:
        handed += segment.chunks
        project.call("done", segment.segment, session=session)
    assert project.call("status", refresh=True).percent == 100
    project.assert_verified()
    return handed


def test_a_session_gets_the_same_segment_until_it_is_done(project, plan):
    first = project.call("next", session="x")
    assert paths(project.call("next", session="y")) == ["b.py"]
    assert project.call("next", session="x").chunks == first.chunks
    assert project.read_ids() == set()
    assert project.call("done", first.segment, session="x").chunks == 1
    assert project.call("done", first.segment, session="x").chunks == 0
    assert [c.read_count for c in project.call("chunks")] == [1, 0, 0]
    assert paths(project.call("next", session="x")) == ["c.py"]
    assert project.run("next").stdout == "No segment is free; other readers hold 2.\n"


def test_next_prints_numbered_source_labels_and_findings(project, plan):
    project.call("label", "a.py", "Takes steps")
    project.call("record", "a.py:3", "Too many")
    printed = project.run("next").stdout
    assert "Takes steps" in printed
    assert "Too many" in printed
    assert any(line.split()[:1] == ["41"] and "a_39" in line for line in printed.split("\n"))


def test_a_lease_expires(project, plan):
    first = project.call("next", session="x", lease=0.05)
    wait_for(lambda: now() > first.expires)
    assert project.call("next", session="y").segment == first.segment
    assert paths(project.call("next", session="x")) == ["b.py"]


def test_a_late_reader_is_credited_only_with_its_own_text(project, plan):
    first = project.call("next", session="x", lease=0)
    project.call("next", session="y")
    project.write("a.py", function("a", edit=1))
    done = project.call("done", first.segment, session="x")
    assert (done.chunks, done.changed, project.read_ids()) == (0, 1, set())
    assert sorted(each.path for each in finish(project, "y")) == ["a.py", "b.py", "c.py"]


def test_release(project, plan):
    first = project.call("next", session="x")
    second = project.call("next", session="y")
    assert project.call("release", session="x") == [first.segment]
    assert project.call("release", second.segment) == [second.segment]
    with pytest.raises(TargetError, match="not leased"):
        project.call("release", first.segment)
    assert [each.path for each in finish(project, "z")] == ["a.py", "b.py", "c.py"]


def test_done_needs_a_handout(project, plan):
    project.call("next", session="x")
    for id, cause in ((1, "handed to x"), (2, "not been handed"), (2**70, "no segment")):
        with pytest.raises(TargetError, match=cause):
            project.call("done", id, session="y")
    assert project.read_ids() == set()


def test_read_chunks_are_skipped_and_others_rejoin(project, plan):
    project.call("read", "a.py", "b.py")
    assert paths(project.call("next")) == ["c.py"]
    project.call("read", "a.py", undo=True)
    project.write("b.py", function("b", edit=1))
    project.write("d.py", function("d"))
    assert [each.path for each in finish(project)] == ["c.py", "b.py", "a.py", "d.py"]


def test_shifted_code_is_handed_out_on_its_true_lines(project, plan):
    project.write("a.py", "\n\n" + function("a"))
    (handed,) = project.call("next").chunks
    assert (handed.start_line, handed.text + "\n") == (3, function("a"))


def test_a_plan_survives_rebuild(project, plan):
    project.call("done", project.call("next").segment)
    held = project.call("next", session="x")
    tables = ("plans", "segments", "handouts")
    before = [project.sql(f"SELECT * FROM {table}") for table in tables]
    (project.folder / "plan.sqlite").unlink()
    project.call("rebuild")
    assert [project.sql(f"SELECT * FROM {table}") for table in tables] == before
    assert project.call("done", held.segment, session="x").chunks == 1
    assert [each.path for each in finish(project)] == ["c.py"]


def test_a_handout_outlives_its_plan(project, plan):
    held = project.call("next", session="x")
    assert project.call("plan").segments == 1
    assert project.call("done", held.segment, session="x").chunks == 1
    assert [each.path for each in finish(project)] == ["b.py", "c.py"]


def test_a_new_plan_leaves_out_what_is_held_until_it_comes_back(project, plan):
    held = project.call("next", session="x")
    project.call("plan")
    segment = project.call("next", session="y")
    assert paths(segment) == ["b.py", "c.py"]
    project.call("done", segment.segment, session="y")
    nothing = project.call("next", session="y")
    assert (nothing.segment, nothing.leased) == (None, 1)
    project.call("release", held.segment)
    assert [each.path for each in finish(project, "y")] == ["a.py"]


@pytest.mark.parametrize(("session", "lease"), [("x", 600), ("y", 0)])
def test_a_new_plan_does_not_wait_for_ones_own_lease_or_a_lapsed_one(project, plan, session, lease):
    project.call("next", session="x", lease=lease)
    project.call("plan")
    assert paths(project.call("next", session=session)) == ["a.py", "b.py", "c.py"]


def test_done_without_a_session_credits_the_holder(project, plan, monkeypatch):
    monkeypatch.setenv("AUWAI_AUTHOR", "holder@example.com")
    with project.ledger(session="x", agent=True) as ledger:
        segment = ledger.next().segment
    monkeypatch.setenv("AUWAI_AUTHOR", "other@example.com")
    assert project.call("done", segment).chunks == 1
    reads = project.sql("SELECT session, author, agent FROM reads")
    assert reads == [("x", "holder@example.com", 1)]


def test_done_without_a_session_does_not_choose_between_two_holders(project, plan):
    project.call("next", session="x", lease=0)
    with pytest.raises(TargetError, match="handed to x, y"):
        project.call("done", project.call("next", session="y").segment)


@pytest.mark.parametrize(
    ("settings", "order"),
    [
        ("", "old/b.py src/a.py src/z/auth.py tests/test_a.py README.md"),
        (
            '[plan]\nfirst = ["auth.py", "*.md"]\nlast = ["old/"]\n',
            "src/z/auth.py README.md src/a.py tests/test_a.py old/b.py",
        ),
    ],
)
def test_source_comes_first_unless_the_settings_say_otherwise(project, settings, order):
    for number, path in enumerate(order.split()):
        project.write(path, function(f"f{number}", length=3))
    project.write(".auwai/config.toml", settings)
    project.call("index")
    project.call("plan")
    assert [each.path for each in finish(project)] == order.split()


def test_a_priority_that_matches_nothing_is_pointed_out(project, plan):
    project.write(".auwai/config.toml", '[plan]\nfirst = ["auht/"]\n')
    said = []
    with project.ledger(warn=said.append) as ledger:
        ledger.index()
    assert said == [".auwai/config.toml: auht/ in [plan] first matches no file"]


def test_the_cache_holds_the_current_plan(project, plan):
    def cached():
        with closing(apsw.Connection(str(project.folder / "plan.sqlite"))) as db:
            return db.execute("SELECT partition, status FROM segments").fetchall()

    project.call("plan", "b.py")
    assert cached() == [("b.py", "pending")]
    project.call("done", project.call("next").segment)
    project.call("export")
    assert cached() == [("b.py", "done")]


def test_a_plan_for_a_path_ends_with_that_path(project, plan):
    project.call("plan", "b.py")
    project.call("done", project.call("next").segment)
    assert project.call("next").segment is None
    assert [c.path for c in project.call("chunks") if c.read] == ["b.py"]


def test_uncounted_scopes_are_left_out_and_large_chunks_flagged(project):
    project.put_chunks(
        chunk("x", tokens=99), chunk("y", "b.py"), chunk("v", "v.py", scope="vendor")
    )
    plan = project.call("plan", budget=50)
    assert (plan.segments, plan.chunks, plan.oversized) == (2, 2, 1)
    assert project.call("next").oversized


def test_an_edit_behind_another_producers_hash_is_not_credited(project):
    project.write("a.py", function("a"))
    project.put_chunks(chunk("x"))
    project.call("plan")
    segment = project.call("next").segment
    project.write("a.py", function("a", edit=1))
    assert (project.call("done", segment).changed, project.read_ids()) == (1, set())
    assert "True" in finish(project)[0].text


def test_bad_requests(project):
    project.put_chunks(chunk("x"))
    with pytest.raises(TargetError, match="no plan yet"):
        project.call("next")
    with pytest.raises(InputError, match="budget"):
        project.call("plan", budget=0)
    with pytest.raises(InputError, match="lease"):
        project.call("next", lease=float("nan"))


def test_small_changes_are_handed_out_as_diffs(project, plan):
    project.call("read", ".")
    project.write("a.py", function("a", edit=20))
    project.write("b.py", function("b").replace("step", "leap"))
    whole, short = project.call("plan"), project.call("plan", diffs=True)
    a, b = finish(project)
    assert (a.is_diff, b.is_diff) == (True, False)
    assert a.text.startswith("@@ -19,7 +19,7 @@\n")
    assert "-    a_20 = step(20, False)\n+    a_20 = step(20, True)\n" in a.text
    assert short.tokens == a.tokens + b.tokens < whole.tokens
    assert project.sql("SELECT via FROM reads WHERE via NOTNULL") == [("diff",), ("plan",)]


@pytest.mark.parametrize("reading", ["partial", "undone"])
def test_no_diff_from_text_that_does_not_count_as_read(project, plan, reading):
    project.call("read", "a.py:1-30" if reading == "partial" else "a.py")
    if reading == "undone":
        project.call("read", "a.py", undo=True)
    project.write("a.py", function("a", edit=20))
    project.call("plan", diffs=True)
    assert [each.is_diff for each in finish(project)] == [False] * 3


def test_a_diff_does_not_count_for_a_later_edit(project, plan):
    project.call("read", "a.py")
    project.write("a.py", function("a", edit=20))
    project.call("plan", "a.py", diffs=True)
    segment = project.call("next")
    project.write("a.py", function("a", edit=30))
    assert project.call("done", segment.segment).changed == 1
    (again,) = project.call("next").chunks
    assert "+    a_30 = step(30, True)" in again.text


def test_an_empty_diff_is_no_shortcut(project):
    project.write("a.py", function("a") + "\n\n" + function("a"))
    project.call("index")
    project.call("read", "a.py:44-84")
    project.write("a.py", function("a"))
    project.call("plan", diffs=True)
    assert [each.text + "\n" for each in finish(project)] == [function("a")]


def test_a_diff_earns_nothing_if_its_base_was_undone_meanwhile(project, plan):
    project.call("read", "a.py")
    project.write("a.py", function("a", edit=20))
    project.call("plan", "a.py", diffs=True)
    segment = project.call("next")
    project.write("a.py", function("a"))
    project.call("read", "a.py", undo=True)
    project.write("a.py", function("a", edit=20))
    assert project.call("done", segment.segment).chunks == 0
    assert not project.call("next").chunks[0].is_diff


def test_each_of_many_nameless_chunks_finds_its_own_old_text(project):
    def paragraphs(edit):
        lines = (f"word{n} of {n // 40}{edit * (n % 40 == 20)}" for n in range(6000))
        return "".join(line + "\n" * (1 + (n % 40 == 39)) for n, line in enumerate(lines))

    project.write("a.txt", paragraphs(""))
    project.call("index")
    assert project.call("read", "a.txt").chunks > 40
    project.write("a.txt", paragraphs("!"))
    project.call("plan", diffs=True)
    assert sum(each.is_diff for each in finish(project)) > 30


def test_old_texts_come_from_git_if_the_ledger_lacks_them(project):
    project.write("a.py", "\n\n".join(function(name) for name in "abc"))
    project.commit()
    project.call("index")
    project.call("read", "a.py")
    project.write("a.py", "\n\n".join(function(name, edit=20) for name in "abc"))
    project.call("index")
    project.sql("DELETE FROM texts")
    shutil.rmtree(project.root / ".git/auwai")
    project.call("plan", diffs=True)
    assert [each.is_diff for each in project.call("next").chunks] == [True] * 3
