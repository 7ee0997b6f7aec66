"""The page: the files of `page/` as one. With its data inlined it is the HTML report; without,
it asks `web/` for the same."""

import re
from base64 import b64encode
from graphlib import TopologicalSorter
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

import orjson

from auwai import __version__
from auwai.formats import severities
from auwai.formats.fields import now
from auwai.formats.finding_lines import STATUSES
from auwai.formats.phrases import UNSEEN
from auwai.repo import SCOPES
from auwai.reports import page_change, page_findings, page_room, page_tree
from auwai.reports.edition import Edition, settled
from auwai.reports.page_readers import Roster
from auwai.reports.page_room import Room
from auwai.subject.base import EVERYWHERE, Subject
from auwai.subject.change.subject import Change

_STYLES = ("frame", "overview", "code", "findings", "print")
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?function|const) (\w+)", re.MULTILINE)


def render(subject: Subject) -> bytes:
    return page(subject.blanked.hide(collect(subject)))


def page(report: dict[str, Any] | None) -> bytes:
    style, script = "\n".join(_asset(f"styles/{name}.css") for name in _STYLES), _script()
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    ) + ("" if report else "; connect-src 'self'")
    given = {"unseen": UNSEEN, "statuses": STATUSES, "scopes": SCOPES, "report": report}
    given["gravities"] = {word: severities.gravity(word) for word in severities.KNOWN}
    # Users' text is only ever in here, and without a "<" it cannot end its element.
    data = orjson.dumps(given).decode().replace("<", "\\u003c")
    template = Template(_asset("page.html"))
    return template.substitute(policy=policy, style=style, script=script, data=data).encode()


def _script() -> str:
    """A report is one file, and cannot import. So each module becomes a function that returns its
    exports, after those that it needs."""
    names = (each.name for each in (files("auwai.reports") / "page").iterdir())
    texts = {name[:-3]: _asset(name) for name in sorted(names) if name.endswith(".js")}
    needs = {name: [used for _, used in _IMPORT.findall(text)] for name, text in texts.items()}
    modules = []
    for name in TopologicalSorter(needs).static_order():
        exports = ", ".join(export for _, export in _EXPORT.findall(texts[name]))
        body = _EXPORT.sub(r"\1 \2", _IMPORT.sub(r"const \1 = $\2;", texts[name]))
        modules.append(f"const ${name} = (() => {{\n{body}return {{ {exports} }};\n}})();\n")
    return "\n".join(modules)


def _asset(name: str) -> str:
    return (files("auwai.reports") / "page" / name).read_text(encoding="utf-8")


def _allowed(inline: str) -> str:
    return f"'sha256-{b64encode(sha256(inline.encode()).digest()).decode()}'"


def about(subject: Subject) -> dict[str, Any]:
    """What the page knows of the whole, with or without a server."""
    work = subject.work
    return {
        "name": work.repo.root.name.encode(errors="replace").decode(),
        "version": __version__,
        "time": now(),
        "is_change": isinstance(subject, Change),
        "scopes": work.repo.config.counted_scopes,
        "commits": page_change.commits(subject) if isinstance(subject, Change) else [],
        "findings": page_findings.of_subject(subject),
    }


def collect(subject: Subject) -> dict[str, Any]:
    """All that a report holds. `page/ledger.js` reads this shape."""
    room, roster, known = Room(subject.blanked), Roster(), about(subject)
    page_findings.with_code(subject.work, known["findings"], room)
    if isinstance(subject, Change):
        content = page_change.collect(subject, room, roster)
    else:
        found = [row["finding"] for row in known["findings"]]
        content = page_tree.collect(subject, found, room, roster)
        content["title"] = settled(subject.work.repo, Edition(), None).title
    limits = {
        "page": page_room.MAX_SOURCE_BYTES,
        "file": page_room.MAX_FILE_BYTES,
        "lines": page_room.MAX_FILE_LINES,
        "findings": page_room.MAX_FINDINGS_WITH_CODE,
    }
    counted = {"whose": subject.readers.in_words(), "status": subject.status(EVERYWHERE)}
    signed = {"verified": _verified(subject, roster)}
    return known | content | counted | roster.listed() | signed | {"limits": limits}


def _verified(subject: Subject, roster: Roster) -> list[str] | None:
    """Of its authors; None without `allowed_signers`."""
    if not (signatures := subject.work.signatures()):
        return None
    people = signatures.verified()
    return [key for key in roster.authors if signatures.person(key) in people]
