"""What format version 4 left on disk and on a remote opens whole. `make_v4.py` made the fixture."""

import shutil
import tarfile
from pathlib import Path

import pytest

from auwai.store import Readers
from tests.compat.make_v4 import LEAD, SECOND
from tests.compat.test_v1 import answers, assert_holds
from tests.support import Project


@pytest.fixture
def v4(tmp_path):
    with tarfile.open(Path(__file__).with_name("v4.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def own(v4):
    return Project(v4 / "own")


def read(project, *by):
    return {each.symbol for each in project.call("chunks", readers=Readers(by=by)) if each.read}


def assert_marks_are_as_they_were(project, old):
    for question in ("chunks", "changes --base main", f"chunks --by {SECOND}"):
        assert_holds(project.json(*question.split()), old[question])
    project.assert_verified()


def test_the_ledger_answers_as_it_did(v4, own):
    old = answers(v4, "own")
    (own.root / ".git/auwai/texts.sqlite").unlink()
    own.assert_verified()
    assert_holds(own.json("events")[: len(old["events"])], old.pop("events"))
    for question, answer in old.items():
        assert_holds(own.json(*question.split()), answer)
    assert (own.folder / "auwai.sqlite.v4.backup").exists()
    own.assert_verified()


def test_what_reviews_and_layout_earned_stays_with_its_readers(own):
    assert read(own, LEAD) == {"total", "charge", "refund", "allowed", "count"}
    assert read(own, SECOND) == {"refund", "ship"}
    reviewed = {unit.symbol for unit in own.call("changes", "main") if unit.reviewed}
    assert reviewed == {"charge", "ship", "track"}


def test_a_review_from_then_can_be_undone_with_the_read_that_it_earned(own):
    before = read(own)
    assert own.call("read", "pay.py", base="main", undo=True).units == 1
    assert before - read(own) == {"charge"}
    own.assert_verified()


def test_a_partial_read_from_then_can_be_finished(own):
    assert "rate" not in read(own)
    own.call("read", "tax.py:3")
    assert "rate" in read(own)


def test_a_lease_from_then_can_be_finished(own):
    assert own.call("done", 1, session="bot").chunks == 1
    assert [each.read for each in own.call("chunks", "notes.txt")] == [True]


def test_the_logs_and_bundles_in_gits_folder_bring_a_lost_ledger_back(v4, own):
    shutil.rmtree(own.folder)
    own.call("index")
    assert_marks_are_as_they_were(own, answers(v4, "own"))
    assert_holds(own.json("findings", "--all"), answers(v4, "own")["findings --all"])
    assert "-    return 2" in own.call("diff", "stock.py")[0].diff


def test_an_upgraded_clone_goes_on_from_what_it_pushed(v4, own):
    own.git("remote", "set-url", "origin", str(v4 / "remote.git"))
    before = {each.id: each.read_count for each in own.call("chunks")}
    own.call("push", findings=True)
    own.write("later.py", "def later():\n    return 1\n")
    own.commit()
    own.call("read", "later.py")
    sent = own.call("push", findings=True)
    assert (sent.events, sent.problems) == (1, [])
    clone = Project(v4 / "clone")
    clone.git("clone", str(own.root), ".")
    clone.call("index")
    assert clone.call("pull", str(v4 / "remote.git")).problems == []
    counts = {each.id: each.read_count for each in clone.call("chunks")}
    assert counts.items() > before.items() and sum(counts.values()) == sum(before.values()) + 1


def test_a_fresh_clone_pulls_what_was_pushed_then(v4, own):
    clone = Project(v4 / "clone")
    clone.git("clone", "../remote.git", ".")
    for path in own.root.glob("*.py"):
        shutil.copy(path, clone.root)
    clone.call("index")
    assert clone.call("pull").problems == []
    assert_marks_are_as_they_were(clone, answers(v4, "own"))
    [finding] = clone.call("findings", "pay.py")
    assert [(each.author, each.text) for each in finding.comments] == [
        (SECOND, "Seen on staging."),
        (LEAD, "And in production."),
    ]


def test_it_gains_calls_by_itself(own):
    [chunk] = [each for each in own.call("chunks") if each.symbol == "total"]
    module = chunk.path.removesuffix(".py").replace("/", ".")
    own.write("new.py", f"from {module} import total\n\ntotal()\n")
    assert "new.py" in [call.path for call in own.call("callers", chunk.id)]
