"""One daemon per repository, whatever happens to it or to its files."""

import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from auwai.watch.log import Log
from tests.support import AUWAI, Project, chunk, wait_for
from tests.watch.support import daemons_of, has_ended, health, ids, log, start, texts


def test_ten_starts_at_once_leave_one_daemon(foreign):
    command = [*AUWAI, "daemon", "start", "--json"]
    starts = [
        subprocess.Popen(command, cwd=foreign.root, stdout=subprocess.PIPE) for _ in range(10)
    ]
    answers = [json.loads(each.communicate()[0]) for each in starts]
    assert [each.returncode for each in starts] == [0] * 10
    wait_for(lambda: len(daemons_of(foreign.root)) == 1)
    (process,) = daemons_of(foreign.root)
    assert {answer["pid"] for answer in answers} == {process.pid}

    assert str(process.pid) in foreign.run("daemon", "stop").stdout
    assert has_ended(process)
    assert log(foreign).endswith("Stopped.\n")
    (after,) = foreign.json("daemon", "status", code=1)
    assert (after["running"], after["pid"], after["state"]) == (False, None, "stopped")


def test_status_tells_of_a_kill_and_start_catches_up(foreign):
    process = start(foreign)
    process.kill()
    wait_for(lambda: has_ended(process))
    foreign.put_chunks(chunk("b"))
    assert "killed" in foreign.run("daemon", "status", code=1).stdout
    assert ids(foreign) == {"a"}
    start(foreign)
    assert ids(foreign) == {"b"}
    assert health(foreign).last_sync == foreign.call("events")[-1].time


def test_a_suspended_daemon_is_not_called_watching_and_still_stops(foreign):
    process = start(foreign)
    process.suspend()
    wait_for(lambda: health(foreign).state == "unresponsive")
    assert health(foreign).running and not health(foreign).watching
    foreign.run("daemon", "stop")
    assert has_ended(process)
    assert log(foreign).endswith("Stopped.\n")


def test_stop_spares_a_process_that_has_the_old_pid(foreign):
    bystander = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    foreign.children.append(bystander)
    process = start(foreign)
    state = json.loads((foreign.folder / "daemon.json").read_text()) | {"pid": bystander.pid}
    foreign.write(".auwai/daemon.json", json.dumps(state))
    assert health(foreign).pid is None  # though the lock is held
    process.kill()
    wait_for(lambda: has_ended(process))
    assert "Nothing watches" in foreign.run("daemon", "stop").stdout
    assert bystander.poll() is None


def test_a_long_path_works_and_its_modules_are_not_imported(project):
    project.__init__(project.root / ("long " * 20) / ("é" * 100))
    for module in ("auwai", "click", "watchdog"):
        project.write(f"{module}.py", "raise SystemExit('imported from the repository')\n")
    project.put_chunks(chunk("a"))
    safely = [sys.executable, "-P", *AUWAI[1:], "daemon", "start"]
    subprocess.run(safely, cwd=project.root, check=True)
    project.put_chunks(chunk("b"))
    wait_for(lambda: ids(project) == {"b"})


def test_status_and_stop_make_no_files(project):
    project.run("daemon", "status", code=1)
    project.run("daemon", "stop")
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("content", ["{", "[]", '{"pid": "1", "last_error": 5}', '{"pid": -1}'])
def test_a_damaged_state_file_means_not_running(project, content):
    project.write(".auwai/daemon.json", content)
    assert (health(project).running, health(project).last_error) == (False, None)


@pytest.mark.parametrize("name", ["daemon.lock", "daemon.log", "daemon.json"])
def test_its_files_are_never_followed_through_a_symlink(foreign, tmp_path, name):
    outside = tmp_path / "outside"
    outside.write_text("mine")
    (foreign.folder / name).symlink_to(outside)
    assert "is a symlink" in foreign.run("daemon", "start", code=1).stderr
    assert outside.read_text() == "mine"
    assert daemons_of(foreign.root) == []


def test_start_says_why_it_cannot(project):
    project.write(".auwai/auwai.sqlite", "something else entirely" * 100)
    assert "is not an auwai ledger" in project.run("daemon", "start", code=1).stderr
    assert not health(project).running


def test_a_deleted_folder_stays_deleted(foreign):
    around = Project(foreign.root.parent)
    around.folder.mkdir()
    process = start(foreign)
    shutil.rmtree(foreign.folder)
    wait_for(lambda: has_ended(process))
    assert not foreign.folder.exists()
    assert list(around.folder.iterdir()) == []


def test_a_renamed_folder_ends_the_daemon_with_a_log_line(foreign):
    process = start(foreign)
    foreign.folder.rename(foreign.root / "moved")
    wait_for(lambda: has_ended(process))
    assert ".auwai/ was deleted, moved or replaced" in log(foreign, "moved")
    assert not foreign.folder.exists()


def test_a_folder_made_again_has_one_daemon(foreign):
    old = start(foreign)
    old.suspend()  # so that the new one is up before the old one can notice
    shutil.rmtree(foreign.folder)
    foreign.put_chunks(chunk("b"))
    new = start(foreign)
    old.resume()
    wait_for(lambda: has_ended(old))
    assert health(foreign).pid == new.pid and health(foreign).watching
    foreign.put_chunks(chunk("c"))
    wait_for(lambda: ids(foreign) == {"c"})


def test_git_clean_ends_the_daemon_with_a_log_line(foreign):
    foreign.put_findings()
    foreign.commit()
    process = start(foreign)
    foreign.git("clean", "-fdx")
    wait_for(lambda: has_ended(process))
    assert "daemon.lock was deleted" in log(foreign)
    assert not foreign.database.exists()


def test_a_replaced_or_deleted_ledger_is_attached_again(foreign, tmp_path):
    other = Project(tmp_path / "other")
    other.put_chunks(chunk("x"))
    other.call("record", "x", "theirs")
    start(foreign, "--poll")
    os.replace(other.database, foreign.database)
    wait_for(lambda: ids(foreign) == {"a"} and texts(foreign) == {"theirs"})
    wait_for(lambda: "the ledger was emptied or replaced" in log(foreign))
    foreign.sync()
    foreign.assert_verified()

    foreign.delete_ledger()
    wait_for(lambda: ids(foreign) == {"a"} and not texts(foreign))
    wait_for(lambda: log(foreign).count("the ledger was emptied or replaced") == 2)
    foreign.sync()
    foreign.assert_verified()


def test_the_ledgers_own_folder_stays_deleted(project):
    project.write(".auwai/config.toml", '[database]\npath = "var/ledger.sqlite"\n')
    process = start(project, "--poll")
    shutil.rmtree(project.root / "var")
    wait_for(lambda: has_ended(process))
    assert not (project.root / "var").exists()
    assert "the ledger's folder" in health(project).last_error


def test_a_newer_schema_ends_the_daemon(foreign):
    process = start(foreign)
    foreign.sql("PRAGMA user_version = 99")
    foreign.put_chunks(chunk("b"))
    wait_for(lambda: has_ended(process))
    assert "schema version 99" in log(foreign)
    assert "schema version 99" in foreign.run("daemon", "status", code=1).stdout
    assert ids(foreign) == {"a"}


@pytest.mark.skipif(sys.platform != "linux", reason="sets another process's limit")
def test_the_daemon_outlives_a_full_disk(foreign):
    process = start(foreign)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4000, limits[1]))
    foreign.put_chunks(chunk("b"))
    wait_for(lambda: health(foreign).last_error)
    assert ids(foreign) == {"a"}
    process.rlimit(psutil.RLIMIT_FSIZE, limits)
    wait_for(lambda: health(foreign).last_error is None)
    assert ids(foreign) == {"b"}
    foreign.assert_verified()


def test_the_log_rotates(project):
    project.folder.mkdir()
    rotating = Log(project.root)
    for number in range(50):
        rotating.write(f"{number} " + "%s" * 50_000)
    rotating.close()
    sizes = {path.name: path.stat().st_size for path in project.folder.iterdir()}
    assert sizes.keys() == {"daemon.log", "daemon.log.1", "daemon.log.2"}
    assert max(sizes.values()) <= 1 << 20
    assert " 49 %s" in log(project)
