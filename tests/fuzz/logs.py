"""The target for a log that another ledger wrote.

Whatever it holds, it is taken in or refused by name, every view still works, our own marks stay,
and the ledger still equals a replay of its events.
"""

import shutil
from contextlib import contextmanager, suppress
from functools import partial

import orjson

from auwai import store
from auwai.errors import AuwaiError
from auwai.ledger.db.database import as_json
from auwai.ledger.log import events
from auwai.ledger.log.events import Row
from auwai.sharing import lines
from tests.fuzz.agents import FILES
from tests.support import Project

_ID = "0123456789abcdef"
_USUAL = {"time": "2026-03-01T10:00:00.000Z", "session": None, "origin": None}


@contextmanager
def log(folder):
    project = Project(folder / "project")
    for name, text in FILES.items():
        project.write(name, text)
    project.commit()
    with project.ledger() as ledger:
        ledger.index()
        ledger.read("src/b.py")
        ledger.record("src/b.py:2", "our own")
    saved = {path: path.read_bytes() for path in project.folder.iterdir() if path.is_file()}
    shutil.copytree(project.root / ".git/auwai", folder / "logs")
    yield partial(_check, project, saved)


def _check(project, saved, data):
    logs = project.root / ".git/auwai"
    shutil.rmtree(logs)
    shutil.copytree(project.root.parent / "logs", logs)
    for path, content in saved.items():
        path.write_bytes(content)
    for stream, content in _chained(data).items():
        (logs / stream / f"{_ID}.jsonl").write_bytes(content)

    refused = []
    with project.ledger(warn=refused.append) as ledger:
        ledger.status()
        read = [chunk for chunk in ledger.chunks() if chunk.read]
        assert [chunk.path for chunk in read if chunk.hash.encode() not in data] == ["src/b.py"]
        findings = ledger.findings(all=True)
        assert "our own" in [each.text for each in findings]
        if refused:
            assert all(_ID in each for each in refused), refused
            return False
        for finding in (each for each in findings if each.text != "our own"):
            with suppress(AuwaiError):
                ledger.show_finding(finding.id)
                ledger.comment(finding.id, "seen")
        ledger.activity()
        for format in ("html", "markdown", "sarif"):
            ledger.report(format)
    assert not (faults := store.verify(project.root).problems), faults
    return len(read) + len(findings) > 2


def _chained(data):
    """Lines get their number and hash, as no fuzzer would hit on those. Others stay as they are."""
    written = {stream: [] for stream in events.STREAMS}
    heads = dict.fromkeys(events.STREAMS, (0, ""))
    for line in data.splitlines(keepends=True):
        stream = events.FINDINGS if b'"finding"' in line else events.MARKS
        with suppress(ValueError, TypeError, KeyError):
            given = _USUAL | orjson.loads(line)
            draft = Row(**given | {"seq": 0, "data": as_json(given["data"]), "hash": ""})
            row = events.chained(heads[stream], draft)
            heads[stream], line = (row.seq, row.hash), lines.format_line(row)
        written[stream].append(line)
    return {stream: b"".join(each) for stream, each in written.items()}
