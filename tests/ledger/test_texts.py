"""The text of marked chunks, which is kept in bundles."""

import shutil
from contextlib import closing

import pytest

from auwai import store
from auwai.ledger.db import database
from auwai.ledger.marks import texts
from tests.crash.test_damage import overwrite, root_page
from tests.review.test_many_in_a_file import source
from tests.support import Project, chunk

COUNT = 12


@pytest.fixture
def bundled(project, monkeypatch):
    monkeypatch.setattr(texts, "_FULL_TEXTS", 5)
    project.write("a.py", source(order=range(COUNT)).replace("left", "gauché"))
    project.call("index")
    project.call("read", "a.py")
    return project


def edit(project):
    project.write("a.py", source(sign="-", order=range(COUNT)).replace("left", "gauché"))


def assert_each_is_diffed(project):
    removed = [
        [line for line in each.diff.splitlines() if line.startswith("- ")]
        for each in project.call("diff", "a.py")
    ]
    assert removed == [[f"-    gauché_{n} = a + right_{n}"] for n in range(COUNT)]


def test_each_text_comes_back_from_its_bundle(bundled):
    sizes = "SELECT count(*) FROM bundled GROUP BY bundle"
    assert bundled.sql(sizes) == [(5,), (5,), (2,)]
    edit(bundled)
    assert_each_is_diffed(bundled)
    bundled.assert_verified()


def test_a_merge_takes_texts_out_of_bundles(bundled, tmp_path):
    edit(other := Project(tmp_path / "other"))
    other.call("index")
    other.call("merge", bundled.root)
    assert_each_is_diffed(other)


def test_the_first_text_of_another_producers_hash_is_the_one_kept(project):
    hashes = ['a"b', "$.c[0]"]
    project.write("a.py", "one\ntwo\n")
    project.put_chunks(
        *(chunk(h, path="a.py", start_line=n, end_line=n, hash=h) for n, h in enumerate(hashes, 1))
    )
    project.call("read", "a.py")
    project.write("a.py", "three\nfour\n")
    project.call("read", "a.py")
    with closing(database.connect(project.database)) as db:
        texts.keep_text(db, hashes[0], b"five")
        assert [texts.kept(db, hash) for hash in (*hashes, "other")] == [b"one", b"two", None]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("DELETE FROM bundled", "bundled: the row"),
        ("UPDATE bundled SET bundle = 1", "bundled: the row"),
        ("UPDATE texts SET body = x'00'", "texts: the text of bundle-"),
        ("UPDATE texts SET parts = '{'", "texts: the text of bundle-"),
        ("UPDATE texts SET parts = '[1]'", "texts: the text of bundle-"),
        ("UPDATE texts SET parts = replace(parts, '[0,', '[1,')", "texts: the text of bundle-"),
    ],
)
def test_damage_is_named_and_rebuild_mends_it(bundled, statement, problem):
    bundled.sql(statement)
    assert store.verify(bundled.root).problems[0].startswith(problem)
    bundled.call("rebuild")
    bundled.assert_verified()
    edit(bundled)
    assert_each_is_diffed(bundled)


@pytest.mark.parametrize("table", ["bundled", None])
def test_a_damaged_page_loses_no_text_that_has_left_the_tree(bundled, table):
    edit(bundled)
    bundled.call("refresh")
    shutil.rmtree(bundled.root / ".git", ignore_errors=True)
    overwrite(bundled, root_page(bundled, table) if table else 1)
    bundled.call("rebuild")
    assert_each_is_diffed(bundled)
