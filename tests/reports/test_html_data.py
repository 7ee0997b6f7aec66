"""What goes into the page. The tests in `browser/` try the page itself."""

import json
import re
from datetime import UTC, datetime

from auwai.ledger.index import queries
from auwai.ledger.log import codec
from auwai.ledger.log.event_types import READ, ReadEntry, Reads
from auwai.ledger.log.events import Actor
from auwai.ledger.marks import anchors
from auwai.reports import html, page_room
from auwai.subject.opening import open_subject
from auwai.workspace import Workspace
from tests.support import chunk

DAY = 86_400_000
START = int(datetime(2024, 1, 1, tzinfo=UTC).timestamp() * 1000)


def data(project):
    page = project.call("report", "html").decode()
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', page)[1])["report"]


def omitted(project):
    files = data(project)["files"]
    assert all((file["lines"] is None) == bool(file["omitted"]) for file in files)
    return {file["path"]: file["omitted"] for file in files}


def log_reads(project, *reads):
    """Reads at chosen times: (milliseconds after START, chunk id, more of the entry)."""
    project.sync()
    work = Workspace(project.root, Actor(), create=False, patience=None, warn=None, processes=False)
    with work.writing() as journal:
        for after, id, more in reads:
            time = datetime.fromtimestamp((START + after) / 1000, UTC)
            stamp = time.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            anchor = anchors.of_chunk(work.db, *queries.chunks_by_id(work.db, [id]))
            entry = codec.decode(ReadEntry, anchor._asdict() | more)
            journal.append(READ, Reads([entry]), time=stamp)
    work.db.close()


def test_history_dates_each_chunk_that_still_counts_by_when_it_was_first_whole(project):
    kept = [chunk("twice", tokens=1), chunk("parts", tokens=20), chunk("undone")]
    kept.append(chunk("theirs", scope="vendor"))
    project.put_chunks(*kept, chunk("edited"))
    log_reads(
        project,
        *((0, id, {}) for id in ("undone", "theirs", "edited")),
        (5 * DAY, "twice", {}),
        (1 * DAY, "twice", {}),  # as a merge brings them: later in the log, earlier in time
        (2 * DAY, "parts", {"part": [0, 2, 5]}),
        (3 * DAY, "parts", {"part": [3, 4, 5]}),
        (4 * DAY, "parts", {}),
    )
    project.call("read", "undone", undo=True)
    project.put_chunks(*kept, chunk("edited", hash="new"))
    assert data(project)["history"] == [[START + DAY, 1, 1], [START + 3 * DAY, 2, 21]]
    assert project.call("status").read_tokens == 21


def test_a_long_history_is_thinned_and_keeps_its_ends(project):
    project.put_chunks(*(chunk(f"c{n}") for n in range(1200)))
    log_reads(project, *((n * 1000, f"c{n}", {}) for n in range(1200)))
    history = data(project)["history"]
    assert 400 < len(history) <= 501
    assert (history[0], history[-1]) == ([START, 1, 10], [START + 1_199_000, 1200, 12_000])


def test_files_with_findings_then_reads_get_the_room_for_source(project, monkeypatch):
    monkeypatch.setattr(page_room, "MAX_SOURCE_BYTES", 35)  # the finding's code takes 9
    for name in "abc":
        project.write(f"{name}.py", f"{name} = 12345\n")
    project.call("index")
    project.call("read", "b.py")
    project.call("record", "c.py", "wrong")
    assert omitted(project) == {"a.py": "full", "b.py": None, "c.py": None}
    monkeypatch.setattr(page_room, "MAX_SOURCE_BYTES", 25)
    assert omitted(project) == {"a.py": "full", "b.py": "full", "c.py": None}


def test_large_missing_and_outside_files_are_left_out(project, tmp_path):
    project.write("wide", "x" * (page_room.MAX_FILE_BYTES + 1))
    project.write("long", "\n" * (page_room.MAX_FILE_LINES + 1))
    (tmp_path / "private").write_text("not the repository's")
    (project.root / "link").symlink_to(tmp_path / "private")
    expected = {"wide": "large", "long": "large", "link": "missing", "gone": "missing"}
    project.put_chunks(*(chunk(path, path) for path in expected))
    assert omitted(project) == expected
    assert str(tmp_path).encode() not in project.call("report", "html")


def test_source_that_was_edited_after_the_refresh_is_left_out(project):
    project.write("a.py", "a = 1\n")
    project.call("index")
    project.call("read", "a.py")
    project.write("a.py", "a = 2\n")
    with project.ledger() as ledger:
        assert html.collect(open_subject(ledger._work, None))["files"][0]["omitted"] == "differs"
