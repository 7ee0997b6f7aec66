"""What the HTML page knows. The scripts in `page/` read this shape as `data`."""

from typing import Any

from auwai import __version__
from auwai.findings.filters import Filter
from auwai.formats.fields import now
from auwai.reports import page_change, page_findings, page_room, page_tree
from auwai.reports.page_readers import Roster
from auwai.reports.page_room import Room
from auwai.subject.base import EVERYWHERE, Subject
from auwai.subject.change.subject import Change


def collect(subject: Subject) -> dict[str, Any]:
    work, room, roster = subject.work, Room(), Roster()
    found = subject.findings(EVERYWHERE, Filter(all=True))
    findings = page_findings.rows(work, found, room)
    if isinstance(subject, Change):
        content = page_change.collect(subject, room, roster)
    else:
        content = page_tree.collect(subject, found, room, roster)
    return content | {
        "name": work.repo.root.name.encode(errors="replace").decode(),
        "version": __version__,
        "time": now(),
        "is_change": isinstance(subject, Change),
        "scopes": work.repo.config.counted_scopes,
        "whose": subject.readers.in_words(),
        "status": subject.status(EVERYWHERE),
        "limits": {
            "page": page_room.MAX_SOURCE_BYTES,
            "file": page_room.MAX_FILE_BYTES,
            "lines": page_room.MAX_FILE_LINES,
            "findings": page_room.MAX_FINDINGS_WITH_CODE,
        },
        "findings": findings,
        "authors": sorted(roster.authors.items()),
        "readerships": list(roster.readerships),
    }
