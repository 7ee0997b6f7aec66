"""Watching a project from a real process, and looking at the result without syncing."""

import json
import subprocess
from contextlib import suppress

import apsw
import psutil
import pytest

from auwai.watch import daemon
from tests.support import AUWAI, wait_for

MODES = pytest.mark.parametrize("options", [(), ("--poll",)], ids=["notifications", "polling"])
FIRST = "def first():\n    return 1\n"
SECOND = "def second():\n    return 2\n"


def ids(project):
    with suppress(apsw.CantOpenError, apsw.SQLError):  # while a new ledger is being made
        return {id for (id,) in project.sql("SELECT id FROM chunks")}
    return set()


def symbols(project):
    return {symbol for (symbol,) in project.sql("SELECT symbol FROM chunks")}


def paths(project):
    return {path for (path,) in project.sql("SELECT path FROM files WHERE skip_reason IS NULL")}


def texts(project):
    return {text for (text,) in project.sql("SELECT text FROM findings WHERE status = 'open'")}


def syncs(project):
    return project.sql("SELECT count(*) FROM events WHERE kind = 'sync'")[0][0]


def health(project):
    return daemon.status(project.root)


def log(project, folder=".auwai"):
    path = project.root / folder / "daemon.log"
    return path.read_text() if path.exists() else ""


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def daemons_of(root):
    """The daemons that were started on this folder."""
    commands = ((each, each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"]))
    return [each for each, words in commands if "run" in words and words[-1:] == [str(root)]]


def start(project, *options):
    (started,) = project.json("daemon", "start", *options)
    assert started["running"] and started["watching"]
    return psutil.Process(started["pid"])


def barrier(project, number):
    """Have the watcher take in one finding, which costs one sync. It has then seen all that
    came before."""
    with (project.folder / "findings.jsonl").open("a") as file:
        line = {"path": "a.py", "hash": "none", "chunk_id": "none", "text": f"barrier {number}"}
        file.write(json.dumps(line) + "\n")
    wait_for(lambda: f"barrier {number}" in texts(project))


def foreground(project, *arguments, command=AUWAI, stdout=subprocess.PIPE):
    """Returns the process once it watches, and what it said until then."""
    process = subprocess.Popen(
        [*command, *arguments], cwd=project.root, stdout=stdout, stderr=subprocess.PIPE, text=True
    )
    project.children.append(process)
    said = ""
    while "Watching" not in said:
        line = process.stderr.readline()
        assert line, said
        said += line
    return process, said
