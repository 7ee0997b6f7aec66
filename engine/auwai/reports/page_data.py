"""What the HTML page knows. The scripts in `page/` read this shape as `data`."""

from typing import Any

from auwai import __version__
from auwai.formats.fields import now
from auwai.reports import page_change, page_findings, page_tree
from auwai.reports.page_readers import Roster
from auwai.reports.page_room import Room, limits
from auwai.reports.subject import Subject


def collect(subject: Subject) -> dict[str, Any]:
    work, room, roster = subject.work, Room(), Roster()
    found = subject.findings(closed=True)
    findings = page_findings.rows(work, found, room)
    if subject.change:
        content = page_change.collect(work, subject.change, room, roster)
    else:
        content = page_tree.collect(subject, found, room, roster)
    return content | {
        "name": work.repo.root.name.encode(errors="replace").decode(),
        "version": __version__,
        "time": now(),
        "is_change": subject.change is not None,
        "scopes": work.repo.config.counted_scopes,
        "whose": subject.readers.in_words(),
        "status": subject.status(),
        "limits": limits(),
        "findings": findings,
        "authors": sorted(roster.authors.items()),
        "readerships": list(roster.readerships),
    }
