import os
import subprocess
import sys

import apsw
import pytest

from auwai.errors import BusyError
from tests.support import chunk, jsonl

WORKER = """
import sys
from auwai import store
root, name = sys.argv[1:]
for turn in range(12):
    with store.Ledger(root, session=name, turn=turn) as ledger:
        ledger.read(f"{name}-{turn}")
        ledger.record(f"{name}-{turn}", f"{name} {turn}")
"""


def test_eight_processes_read_and_record_while_syncs_run(project):
    names = [f"w{number}" for number in range(8)]
    rows = [
        chunk(f"{name}-{turn}", f"{name}.py", turn * 5 + 1) for name in names for turn in range(12)
    ]
    index = project.put_chunks(*rows)
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, project.root, name], stderr=subprocess.PIPE)
        for name in names
    ]
    syncs = 0
    while any(worker.poll() is None for worker in workers):
        syncs += 1
        os.replace(project.write("draft", jsonl([*rows, chunk(f"extra{syncs}")])), index)
        project.sync(full=syncs % 3 == 0)
    said = [line for worker in workers for line in worker.communicate()[1].splitlines()]
    # On a slow machine one may wait long enough to say for whom.
    assert [line for line in said if not line.startswith(b"waiting for ")] == []
    assert [worker.returncode for worker in workers] == [0] * 8
    assert syncs > 1
    counts = {each.id: each.read_count for each in project.call("chunks") if each.read}
    assert counts == {row["id"]: 1 for row in rows}
    texts = sorted(finding.text for finding in project.call("findings"))
    assert texts == sorted(row["id"].replace("-", " ") for row in rows)
    assert project.actions("finding") == ["recorded"] * len(rows)
    project.assert_verified()


def test_readers_do_not_wait_for_a_writer(project):
    path = project.put_chunks(chunk("a"))
    project.call("record", "a", "text")
    path.touch()
    holder = apsw.Connection(str(project.database))
    holder.execute("BEGIN IMMEDIATE")
    assert project.json("status")[0]["findings"] == 1
    assert project.json("verify")[0]["ok"]
    with project.ledger(timeout=0) as ledger, pytest.raises(BusyError):
        ledger.read("a")
    holder.close()
