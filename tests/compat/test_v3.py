"""What format version 3 left on disk opens whole. `make_v3.py` made the fixture."""

import shutil
import tarfile
from pathlib import Path

import pytest

from tests.compat.test_v1 import answers, assert_holds
from tests.support import Project


@pytest.fixture
def v3(tmp_path):
    with tarfile.open(Path(__file__).with_name("v3.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def text_of_the_finding(project):
    """Git never had it."""
    [stale] = project.call("findings", stale=True)
    [diff] = project.call("diff", stale.id)
    return [line for line in diff.diff.splitlines() if line.startswith("- ")]


def test_the_ledger_answers_as_it_did(v3):
    project, old = Project(v3 / "own"), answers(v3, "own")
    (project.root / ".git/auwai/texts.sqlite").unlink()
    project.assert_verified()
    assert_holds(project.json("events")[: len(old["events"])], old.pop("events"))
    for question, answer in old.items():
        assert_holds(project.json(*question.split()), answer)
    assert text_of_the_finding(project) == ["-    return list()"]
    assert (project.folder / "auwai.sqlite.v3.backup").exists()
    project.assert_verified()


def test_the_texts_in_gits_folder_serve_before_and_after_bundles_join_them(v3):
    project = Project(v3 / "own")
    shutil.rmtree(project.folder)
    project.write("cart.py", "def empty():\n    return tuple()\n")
    for name in ("pay.py", "tax.py", "modes.py"):  # so that there is no text to add
        (project.root / name).unlink()
    project.call("index")
    [finding] = project.call("findings", "cart.py")
    assert "-    return list()" in project.call("diff", finding.id)[0].diff

    project.write("new.py", "def a():\n    return 1\n\n\ndef b():\n    return 2\n")
    project.call("read", "new.py")
    shutil.rmtree(project.folder)
    project.write("new.py", "def a():\n    return 1\n\n\ndef b():\n    return 3\n")
    project.call("index")
    assert "-    return 2" in project.call("diff", "new.py")[0].diff
    assert "-    return list()" in project.call("diff", finding.id)[0].diff


def test_a_merge_from_a_ledger_of_then_brings_its_texts(v3):
    other = Project(v3 / "other")
    for path in (v3 / "own").glob("*.py"):
        other.write(path.name, path.read_text())
    other.call("index")
    other.call("merge", v3 / "own")
    assert text_of_the_finding(other) == ["-    return list()"]
