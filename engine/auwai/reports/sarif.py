"""The open findings as a SARIF 2.1.0 log."""

import re
from typing import Any
from urllib.parse import quote

import orjson

from auwai import __version__
from auwai.ledger import queries
from auwai.ledger.queries import Chunk, Finding
from auwai.reports.subject import Subject

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# One rule for all: consumers match results by rule, so a new tag must not make a new alert.
_RULE = {
    "id": "finding",
    "name": "Finding",
    "shortDescription": {"text": "Found while reading the code"},
    "fullDescription": {"text": "A finding that a reader recorded in the Auwai ledger."},
    "help": {"text": "Close it with `auwai resolve ID --as fixed`, or `--as dismissed`."},
}
_LEVELS = {
    **dict.fromkeys(("critical", "high", "error"), "error"),
    **dict.fromkeys(("low", "info", "informational", "note", "none"), "note"),
}
_LAST_LINE = 2**31 - 1  # consumers keep a line in 32 bits


def render(subject: Subject) -> bytes:
    work, found = subject.work, subject.findings(closed=False)
    ids = [finding.successor for finding in found if finding.successor]
    successors = {chunk.id: chunk for chunk in queries.chunks_by_id(work.db, ids)}
    run = {
        "tool": {"driver": {"name": "auwai", "version": __version__, "rules": [_RULE]}},
        "results": [_result(each, successors.get(each.successor or "")) for each in found],
        "properties": {"coverage": subject.status()},
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return orjson.dumps(log, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _result(finding: Finding, successor: Chunk | None) -> dict[str, Any]:
    text = _literal(finding.text or finding.purpose or "")
    if finding.stale:
        text += "\n\nStale: the code that this was recorded on has changed or gone."
    known = {key: getattr(finding, key) for key in ("severity", "purpose", "session", "time")}
    return {
        "ruleId": _RULE["id"],
        "ruleIndex": 0,
        "level": _LEVELS.get((finding.severity or "").strip().lower(), "warning"),
        "message": {"text": text},
        "locations": _locations(finding, successor),
        "partialFingerprints": {"auwai/v1": finding.id},
        "properties": {
            "stale": finding.stale,
            "tags": list(dict.fromkeys(finding.tags)),
            **{key: value for key, value in known.items() if value},
        },
    }


def _literal(text: str) -> str:
    """Even in a plain message, `{0}` is a placeholder and `[text](target)` a link."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return text.replace("{", "{{").replace("}", "}}")


def _locations(finding: Finding, successor: Chunk | None) -> list[dict[str, Any]]:
    # A stale finding's recorded line may hold unrelated code by now.
    path, symbol, line = finding.path, finding.symbol, None if finding.stale else finding.line
    if successor:
        path, symbol, line = successor.path, successor.symbol, successor.start_line
    if not path:
        return []
    place: dict[str, Any] = {"artifactLocation": {"uri": quote(path), "uriBaseId": "%SRCROOT%"}}
    if line and line <= _LAST_LINE:
        place["region"] = {"startLine": line}
    logical = {"logicalLocations": [{"fullyQualifiedName": symbol}]} if symbol else {}
    return [{"physicalLocation": place, **logical}]
