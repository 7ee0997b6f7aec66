import json
from contextlib import closing

import pytest

from auwai import store
from auwai.errors import InputError
from auwai.formats.fields import now
from auwai.ledger.db import database
from auwai.ledger.log import events
from auwai.ledger.log.event_types import type_of
from tests.support import Project, chunk

ENTRY = {"id": "a", "hash": "hash-a", "path": "a.py", "symbol": "a", "unique": True}


@pytest.fixture
def theirs(project, tmp_path):
    """Append an event to another ledger, as a later release might, and return that ledger."""
    other = Project(tmp_path / "other")
    for each in (project, other):
        each.put_chunks(chunk("a"))
        each.sync()

    def append(kind, action, data):
        with closing(database.connect(other.database)) as db, db.writing():
            events.append(
                db,
                events.Row(
                    0,
                    now(),
                    kind,
                    action,
                    None,
                    json.dumps(data, sort_keys=True, separators=(",", ":")),
                    None,
                    "",
                ),
            )
        return other.root

    return append


@pytest.mark.parametrize(
    "event",
    [
        ("read", "skimmed", {"chunks": [ENTRY]}),
        ("review", "accepted", {}),
        ("read", "read", {"version": 2, "chunks": [ENTRY]}),
    ],
)
def test_an_event_from_a_later_release_is_kept_and_reported(project, theirs, event):
    project.call("merge", theirs(*event))
    project.call("rebuild")
    assert project.read_ids() == set()
    assert event[:2] in [(each.kind, each.action) for each in project.call("events")]
    assert "later release" in project.run("status").stderr
    assert "later release" in project.run("events").stdout
    assert "later release" in store.verify(project.root).problems[0]


def test_a_field_from_a_later_release_is_passed_over(project, theirs):
    project.call("merge", theirs("read", "read", {"chunks": [ENTRY | {"mood": 1}], "mood": 2}))
    assert project.read_ids() == {"a"}


def test_an_event_cannot_say_which_chunk_its_anchor_is_on(project, theirs):
    entry = ENTRY | {"hash": "of other code", "chunk_key": 1}
    project.call("merge", theirs("read", "read", {"chunks": [entry]}))
    assert project.read_ids() == set()
    project.assert_verified()


def test_a_read_logs_nothing_but_its_anchor_and_size(project):
    project.put_chunks(chunk("a"))
    project.call("read", "a")
    [read] = [event for event in project.call("events") if event.kind == "read"]
    assert read.data["chunks"] == [ENTRY | {"tokens": 10, "lines": 5}]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"id": "a"}, "hash: it is missing"),
        (ENTRY | {"unique": "yes"}, "unique: expected bool"),
        (ENTRY | {"count": -1}, "count: expected a count"),
        (ENTRY | {"part": [0, 1]}, "part"),
        ([], "expected an object"),
    ],
)
def test_a_malformed_event_is_named(project, theirs, entry, cause):
    with pytest.raises(InputError, match=f"event 2: chunks: {cause}"):
        project.call("merge", theirs("read", "read", {"chunks": [entry]}))


def test_every_type_reads_what_it_writes(project):
    project.write("a.py", "def a():\n    return 1\n")
    project.call("index")
    project.call("record", "a.py:2", "text")
    project.call("plan")
    project.call("done", project.call("next").segment)
    project.call("read", "a.py:1-1")
    project.call("read", "a.py", undo=True)
    (project.root / "a.py").rename(project.root / "b.py")
    project.call("refresh")
    for event in project.call("events"):
        type = type_of(event)
        assert (
            json.loads(json.dumps(type.encode(type.decode(event)))) | {"agent": False} == event.data
        )
