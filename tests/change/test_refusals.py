"""Where there is no change to speak of, the gate fails and says what to do."""

import subprocess

import pytest

from auwai.errors import AuwaiError
from tests.change.support import Branch, module
from tests.support import chunk


def refusal(branch, base="main"):
    with pytest.raises(AuwaiError) as caught:
        branch.call("status", base=base)
    return str(caught.value)


def test_a_bad_revision(abc):
    for name in (
        "nope",
        "",
        "--all",
        "main\0",
        "main..topic",
        "main:m.py",
        "^main",
        "a\nb",
    ):
        assert "name a branch, tag or commit" in refusal(abc, name), name
    done = abc.run("status", "--base", "", "--fail-under", "100", code=1)
    assert "git knows no commit named ''" in done.stderr


def test_a_tag_that_poses_as_the_base(abc):
    abc.write("n.py", module("n"))
    abc.commit()
    abc.git("tag", "main")
    abc.git("config", "core.warnAmbiguousRefs", "false")
    assert "write it in full" in refusal(abc) and "write it in full" in refusal(abc, "main~0")
    assert abc.call("status", base="refs/heads/main").percent == 0


def test_a_shallow_clone(abc):
    abc.commit()
    clone = Branch(abc.root.parent / "clone")
    clone.git("clone", "--depth=1", abc.root.as_uri(), ".")
    assert "git fetch --unshallow" in refusal(clone)
    clone.git("fetch", "--depth=1", "origin", "main:refs/remotes/origin/main")
    assert "did you mean origin/main?" in refusal(clone)
    assert "too shallow to tell where HEAD left origin/main" in refusal(clone, "origin/main")


def test_unrelated_histories(abc):
    abc.git("checkout", "--orphan", "other")
    assert "has no commit yet" in refusal(abc)
    abc.commit("another start")
    assert "unrelated, so name another base" in refusal(abc)


@pytest.mark.parametrize(
    ("command", "advice"), [("merge", "merge --abort"), ("rebase", "abort it")]
)
def test_a_merge_or_rebase_in_progress(abc, command, advice):
    for name, value in (("main", 2), ("topic", 3)):
        abc.git("checkout", name)
        abc.write("m.py", module("a", "b", "c", b=value))
        abc.commit()
    with pytest.raises(subprocess.CalledProcessError):
        abc.git(command, "main")
    assert advice in refusal(abc)


def test_another_producers_index(abc):
    abc.put_chunks(chunk("a", "m.py"))
    assert "auwai index --force" in refusal(abc)
    abc.call("index", force=True)
    assert abc.call("status", base="main").doubts == []


def test_no_git(branch, monkeypatch):
    branch.write("m.py", module("a"))
    assert "git" in branch.run("status", "--base", "main", "--fail-under", "100", code=1).stderr
    assert "run `git init`" in refusal(branch)
    branch.commit()
    monkeypatch.setenv("PATH", "")
    assert "git is not installed" in refusal(branch)


def test_settings_that_the_base_cannot_read(branch):
    branch.start({".auwai/config.toml": "[index\n"}).write(".auwai/config.toml", "")
    assert "in the base" in refusal(branch)
