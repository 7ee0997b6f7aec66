"""One static page: the files of `page/`, with the ledger's state as JSON."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

import orjson

from auwai import __version__
from auwai.findings.filters import Filter
from auwai.formats.fields import now
from auwai.formats.phrases import UNSEEN
from auwai.reports import page_change, page_findings, page_room, page_tree
from auwai.reports.page_readers import Roster
from auwai.reports.page_room import Room
from auwai.subject.base import EVERYWHERE, Subject
from auwai.subject.change.subject import Change

_SCRIPTS = (
    *("elements", "address", "tree", "readers", "treemap", "history", "summary"),
    *("finding", "findings", "source", "diff", "change", "main"),
)


def render(subject: Subject) -> bytes:
    style = _asset("style.css")
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Source that is cut up, as for highlighting, must be hidden before that too.
    state = subject.blanked.hide(collect(subject)) | {"unseen": UNSEEN}
    # Users' text is only ever in here, and without a "<" it cannot end its element.
    data = orjson.dumps(state).decode().replace("<", "\\u003c")
    page = Template(_asset("page.html"))
    return page.substitute(policy=policy, style=style, script=script, data=data).encode()


def _asset(name: str) -> str:
    return (files("auwai.reports") / "page" / name).read_text(encoding="utf-8")


def _allowed(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


def collect(subject: Subject) -> dict[str, Any]:
    """What the page knows. The scripts in `page/` read this shape as `data`."""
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
