import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from auwai import __version__, store
from auwai.cli import MODULES
from tests.support import AUWAI, chunk

DOCS = Path(__file__).parents[2] / "docs"
NASTY = "red\x1b[31m\x07\u202e"


def test_help_names_every_command_on_one_screen_and_the_docs_have_them_all(project):
    text, reference = project.run("--help").stdout, (DOCS / "commands.md").read_text()
    assert [name for name in MODULES if name not in text.replace(",", "").split()] == []
    assert len(text.splitlines()) < 24 and max(map(len, text.splitlines())) <= 80
    assert [name for name in MODULES if f"`{name}" not in reference] == []
    assert project.run("--version").stdout == f"auwai {__version__}\n"


def test_the_docs_have_every_public_method():
    reference = (DOCS / "python.md").read_text()
    public = [name for name in vars(store.Ledger) if not name.startswith("_")]
    assert [name for name in public if f"`{name}" not in reference] == []


def test_every_public_name_can_be_imported():
    assert [getattr(store, name).__name__ for name in store.__all__] == store.__all__


@pytest.mark.parametrize(
    "command", ["sync", "status", "search red", "show a.py", "read a.py", "record a.py:2 Note"]
)
def test_everyday_commands_load_nothing_heavy(project, command):
    project.write("a.py", "def f():\n    return 1\n")
    project.run("index")
    done = project.run(*command.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    heavy = ("auwai.reports.html", "auwai.lineage.pairing", "pydantic", "pygments")
    assert "apsw" in done.stderr
    assert [name for name in heavy if name in done.stderr] == []


def test_a_tour_for_people_prints_no_control_characters(project):
    project.write("a.py", f"def f():\n    return '{NASTY}'\n")
    project.write(f"{NASTY}.py", "x = 1\n")
    printed = [project.run("index").stdout]
    id = project.json("record", "a.py:2", NASTY, "--tag", NASTY, "--session", NASTY)[0]["id"]
    tour = [
        *(["label", "a.py", NASTY], ["plan"], ["next"], ["release"], ["next"], ["done", "1"]),
        *(["show", "a.py"], ["search", "red"], ["chunks"], ["map"], ["read", "--undo", "a.py"]),
    ]
    printed += (project.run(*command).stdout for command in tour)
    project.write("a.py", "def f():\n    return 2\n")
    tour = [
        *(
            ["refresh"],
            ["findings"],
            ["diff", id],
            ["reanchor", id],
            ["resolve", id, "--as", "fixed"],
        ),
        *(["export"], ["status"], ["rebuild"], ["events"], ["verify"]),
    ]
    printed += (project.run(*command).stdout for command in tour)
    assert all(printed)
    assert "".join(printed).replace("\n", "").isprintable()
    assert "    2      return 'red\\x1b[31m\\x07\\u202e'" in printed[7]


def test_colour_is_for_terminals(project):
    project.put_chunks(chunk("a"))
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([*AUWAI, "chunks"], cwd=project.root, stdout=theirs, env=environment, check=True)
    assert b"\x1b[" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_is_quiet(project, flags):
    project.put_chunks(*(chunk(f"c{number}") for number in range(5000)))
    command = [*AUWAI, "-C", project.root, "chunks", *flags]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_looking_creates_nothing(project):
    assert "run `auwai index`" in project.run("status", code=1).stderr
    assert os.listdir(project.root) == []


def test_git_keeps_only_the_findings_and_the_settings(project):
    project.write("a.py", "x = 1\n")
    project.call("index")
    project.call("record", "a.py", "text")
    project.commit()
    kept = [".auwai/findings.jsonl"]
    assert project.git("ls-files", ".auwai").split() == kept


def test_the_session_comes_from_the_environment(project):
    project.put_chunks(chunk("a"))
    project.run("read", "a", "--turn", "3", env={"AUWAI_SESSION": "night"})
    (event,) = project.json("events", "--kind", "read")
    assert (event["session"], event["data"]["turn"]) == ("night", 3)
    assert project.json("events", "--since", str(event["seq"])) == []


def test_follow_prints_new_events(project):
    project.put_chunks(chunk("a"))
    command = [*AUWAI, "events", "--follow", "--json"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["kind"] == "sync"
            project.call("read", "a")
            assert json.loads(process.stdout.readline())["kind"] == "read"
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("command", "code"),
    [
        (["read"], 2),
        (["status", "--fail-under", "nan"], 2),
        (["resolve", "x", "--as", "done"], 2),
        (["resolve", "x", "--as", "fixed"], 1),
        (["read", "\udcff"], 1),
        (["label", "a", "\udcff"], 1),
        (["done", str(2**70)], 1),
        (["next"], 1),
        (["merge", "nowhere"], 1),
    ],
)
def test_an_expected_failure_is_a_message_and_a_code(project, command, code):
    project.put_chunks(chunk("a"))
    done = project.run(*command, code=code)
    assert done.stdout == ""
    assert code == 2 or done.stderr.count("\n") == 1


def test_verbose_says_what_is_checked(project):
    project.write("a.py", "x = 1\n")
    project.run("index")
    project.write("a.py", "x = 2\n")
    done = project.run("--verbose", "status", "--fail-under", "0", "--json")
    assert "files that may have changed, of all: 1" in done.stderr
    assert json.loads(done.stdout)["chunks"] == 1


def test_an_unexpected_error_leaves_its_traceback_in_a_file(project, tmp_path):
    project.run("sync")
    program = "import auwai.store, auwai.cli; auwai.store.Ledger.status = None; auwai.cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "status"],
        cwd=project.root,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    (kept,) = tmp_path.glob("auwai-*.log")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert str(kept) in done.stderr and "coverage.py" in kept.read_text()
