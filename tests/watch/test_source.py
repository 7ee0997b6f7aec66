"""The watcher and the source tree."""

import shutil
import sys

import pytest

from auwai.repo import find_repo
from auwai.watch import tree
from tests.support import wait_for
from tests.watch.support import (
    FIRST,
    MODES,
    SECOND,
    barrier,
    foreground,
    health,
    paths,
    start,
    symbols,
    syncs,
)

SOON = 15  # less than the time between sweeps, so a notification must have done it


def stale(project):
    return project.sql("SELECT stale FROM findings") == [(1,)]


@MODES
def test_a_finding_goes_stale_as_its_code_is_saved(own, options):
    own.call("record", "src/a.py:2", "wrong")
    start(own, *options)
    assert health(own).follows_source
    own.write("src/a.py", FIRST.replace("1", "3"))
    wait_for(lambda: stale(own), SOON)
    own.git("checkout", "src/a.py")
    wait_for(lambda: not stale(own), SOON)
    own.assert_verified()


def test_folders_that_come_move_and_go_are_followed(own):
    start(own)
    known = {".gitignore", "src/a.py"}
    for step, added in [
        (lambda: own.write("new/deep/b.py", SECOND), {"new/deep/b.py"}),
        (lambda: own.write("new/deep/c.py", SECOND), {"new/deep/b.py", "new/deep/c.py"}),
        (lambda: (own.root / "new").rename(own.root / "old"), {"old/deep/b.py", "old/deep/c.py"}),
        (lambda: (own.root / "old/deep/b.py").unlink(), {"old/deep/c.py"}),
        (lambda: (shutil.rmtree(own.root / "old"), own.write("old/d.py", SECOND)), {"old/d.py"}),
        (lambda: own.write("old/e.py", SECOND), {"old/d.py", "old/e.py"}),
        (lambda: shutil.rmtree(own.root / "old"), set()),
    ]:
        step()
        wait_for(lambda added=added: paths(own) == known | added, SOON)


@MODES
def test_new_ignore_rules_and_settings_apply_to_files_that_did_not_change(own, options):
    start(own, *options)
    own.write(".gitignore", "")
    wait_for(lambda: "build/deep/out.py" in paths(own), SOON)
    own.write("build/deep/out.py", SECOND)
    wait_for(lambda: "second" in symbols(own), SOON)
    own.write(".gitignore", "build/\n")
    wait_for(lambda: "build/deep/out.py" not in paths(own), SOON)
    own.write(".auwai/config.toml", '[index]\nexclude = ["src/"]\n')
    wait_for(lambda: "src/a.py" not in paths(own), SOON)


def test_one_pass_drops_a_file_that_is_ignored_now(own):
    own.write("scratch.py", SECOND)
    own.call("refresh")
    own.write(".gitignore", "build/\nscratch.py\n")
    assert own.call("catch_up", None)
    assert paths(own) == {".gitignore", "src/a.py"}


def test_no_refresh_leaves_the_source_alone(own):
    own.write("src/a.py", SECOND)
    start(own, "--no-refresh")
    own.write("src/b.py", SECOND)
    barrier(own, 1)
    assert symbols(own) >= {"first"} and "second" not in symbols(own)


def test_the_source_is_followed_once_the_index_is_ours(project):
    project.write("a.py", FIRST)
    start(project)
    project.call("index")
    wait_for(lambda: health(project).follows_source)
    project.write("a.py", SECOND)
    wait_for(lambda: symbols(project) == {"second"}, SOON)


@pytest.mark.parametrize("options", [(), ("--poll", "--json")], ids=["notifications", "polling"])
def test_its_own_output_and_ledger_in_the_tree_start_no_loop(project, options):
    project.write("a.py", FIRST)
    project.write(".auwai/config.toml", '[database]\npath = "var/ledger.sqlite"\n')
    project.database = project.root / "var/ledger.sqlite"
    printed = project.write("log.txt", "")
    project.call("index")
    with printed.open("w") as file:
        foreground(project, "watch", *options, stdout=file)
    before = syncs(project)
    project.write("a.py", SECOND)
    wait_for(lambda: printed.read_text())
    for content, symbol in ((FIRST, "first"), (SECOND, "second")):
        project.write("a.py", content)
        wait_for(lambda symbol=symbol: symbol in symbols(project), SOON)
    assert syncs(project) == before + 3
    assert project.sql("SELECT * FROM chunks WHERE path = 'log.txt'") == []


def test_index_watch_indexes_and_then_follows(project):
    project.write("a.py", FIRST)
    foreground(project, "index", "--watch")
    assert symbols(project) == {"first"}
    project.write("a.py", SECOND)
    wait_for(lambda: symbols(project) == {"second"}, SOON)


@pytest.mark.skipif(sys.platform != "linux", reason="inotify")
def test_no_watch_is_spent_on_ignored_trees(own):
    own.write("src/web/build/deep/out.js", "")
    own.write("src/web/app/main.js", "")
    planned = tree.plan(find_repo(own.root))
    assert planned.watches == {
        (".", False),
        ("src", False),
        ("src/web", False),
        ("src/web/app", True),
    }
    assert planned.matters("src/web/app/main.js")
    assert not any(map(planned.matters, ["build/x.py", ".git/index", ".auwai/daemon.log"]))


def test_the_number_of_watches_is_bounded(own):
    for number in range(250):
        (own.root / f"src/part{number}/build/deep").mkdir(parents=True)
    watches = tree.plan(find_repo(own.root)).watches
    assert watches <= {(".", False), ("src", True), (".", True)}
    assert any(recursive for _, recursive in watches)


def test_a_finding_is_affected_as_its_callee_is_saved(own):
    own.write("src/helper.py", "def valid():\n    return True\n")
    own.write("src/pay.py", "from helper import valid\n\n\ndef pay():\n    valid()\n")
    own.call("record", "src/pay.py:5", "wrong")
    start(own)
    own.write("src/helper.py", "def valid():\n    return False\n")
    wait_for(lambda: own.sql("SELECT affected FROM findings") == [(1,)], SOON)
    own.write("src/more.py", "import helper\n\n\ndef more():\n    helper.valid()\n")
    wait_for(lambda: "src/more.py" in paths(own), SOON)
    assert [call.symbol for call in own.call("callers", "valid")] == ["more", "pay"]
