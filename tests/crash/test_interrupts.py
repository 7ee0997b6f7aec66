"""Ctrl-C, and other failures once the work is done."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.sharing.support import function, texts
from tests.support import AUWAI, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# Sends Ctrl-C as a module is imported, from one of the places where Python treats it specially.
AT_IMPORT = """
import signal, sys
module, where = sys.argv.pop(1), sys.argv.pop(1)
signal.signal(signal.SIGINT, signal.default_int_handler)

class Press:
    def plainly(self, *_):
        signal.raise_signal(signal.SIGINT)
    locals()[where] = plainly

def audit(event, arguments):
    if event == "import" and arguments[0] == module:
        Press().plainly() if where == "plainly" else type("Owner", (), {"field": Press()})()
        import gc; gc.collect()

sys.addaudithook(audit)
from auwai.__main__ import main
main()
"""


@pytest.fixture
def indexed(project):
    project.write("a.py", function("a"))
    project.call("index")
    return project


def interrupted(project, module, where="plainly"):
    command = [sys.executable, "-c", AT_IMPORT, module, where, "record", "a.py:1", "text"]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("module", "where", "outcome"),
    [
        ("click", "plainly", (-signal.SIGINT, "")),
        ("apsw", "__set_name__", (130, "error: interrupted\n")),
        ("apsw", "__del__", (-signal.SIGINT, "")),
        # This one is imported after the line is in findings.jsonl.
        ("auwai.freshness.transaction", "plainly", (130, "error: interrupted\n")),
    ],
)
def test_ctrl_c_during_an_import(indexed, module, where, outcome):
    assert interrupted(indexed, module, where) == outcome
    assert texts(indexed) == []


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="one core starts no worker")
def test_ctrl_c_while_a_worker_starts(project):
    def has_worker():
        return any("spawn_main" in " ".join(each.cmdline()) for each in process.children())

    for number in range(12):
        project.write(f"m{number}.py", "".join(function(f"f{n}") for n in range(5000)))
    with psutil.Popen(
        [*AUWAI, "index"],
        cwd=project.root,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(has_worker)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate()[1], process.wait()) == (b"error: interrupted\n", 130)


def test_a_page_that_cannot_be_written_does_not_fail_the_record(indexed):
    (indexed.folder / "findings.md").unlink()
    (indexed.folder / "findings.md").mkdir()
    said = []
    with indexed.ledger(warn=said.append) as ledger:
        ledger.record("a.py:1", "text")
    assert said[0].startswith("findings.md was not brought up to date")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_command_that_fails_after_its_commit_says_not_to_repeat_it(indexed):
    with open("/dev/full", "wb") as full:
        command = [*AUWAI, "record", "a.py:1", "text"]
        done = subprocess.run(command, cwd=indexed.root, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1), done.stderr
    assert done.stderr.endswith(b"is kept, so do not record it again\n")
    assert texts(indexed) == ["text"]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(("percent", "code"), [("100", 1), ("0", 0)])
def test_a_gate_gives_its_verdict_though_nobody_reads(indexed, unbuffered, percent, code):
    closed, pipe = os.pipe()
    os.close(closed)
    command = [*AUWAI, "status", "--fail-under", percent]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(command, cwd=indexed.root, stdout=pipe, env=environment)
    os.close(pipe)
    assert done.returncode == code
