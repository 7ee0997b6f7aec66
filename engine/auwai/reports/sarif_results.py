"""A finding as a SARIF result, and the rules that results belong to."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote

from auwai.findings import recording
from auwai.formats import finding_lines, revisions, sarif_names, severities, source
from auwai.formats.finding_lines import Line
from auwai.git import checkout
from auwai.ledger.index import queries
from auwai.ledger.index.queries import Chunk
from auwai.ledger.marks import anchors
from auwai.ledger.marks.finding_places import site_of
from auwai.ledger.marks.finding_queries import Finding
from auwai.repo import FOLDER
from auwai.reports.line_hashes import line_hashes
from auwai.sharing.outbox import WORDS, fit_to_send
from auwai.workspace import Workspace

_LEVELS = {
    **dict.fromkeys(("critical", "high", "error"), "error"),
    **dict.fromkeys(("low", "info", "informational", "note", "none"), "note"),
}
_LAST_LINE = 2**31 - 1  # consumers keep a line in 32 bits
_MOST_PLACES = 1000
_PERSONAL = ("comments", "author", "session", "brought", "sketch")
_PROPERTIES = (
    *("severity", "purpose", "session", "time", "title", "recommendation", "author", "commit"),
    *("regressed", "unit"),
)


def _rule(band: str) -> dict[str, Any]:
    rule: dict[str, Any] = {
        "id": f"finding-{band}" if band else "finding",
        "name": f"{band.title()}Finding",
        "shortDescription": {"text": "Found while reading the code" + (band and f" ({band})")},
        "fullDescription": {"text": "A finding that a reader recorded in the Auwai ledger."},
        "help": {"text": "Close it with `auwai resolve ID --as fixed`, or `--as dismissed`."},
        "defaultConfiguration": {"level": _LEVELS.get(band, "warning")},
    }
    if band:
        score = sarif_names.BANDS[band].written
        rule["properties"] = {"tags": ["security"], sarif_names.SCORE: score}
    return rule


# GitHub takes the severity from the rule, so each has its own. Nothing else chooses the rule:
# consumers match results by it, and a new title or tag must not make a new alert.
_BANDS = ("", *sarif_names.BANDS)
RULES = list(map(_rule, _BANDS))


class _Place(NamedTuple):
    """GitHub refuses a result that lacks a file or a line, so the first line stands for a file."""

    path: str
    line: int = 1
    end_line: int | None = None
    symbol: str | None = None


def of(work: Workspace, found: list[Finding], *, comments: bool) -> list[dict[str, Any]]:
    ids = [finding.successor for finding in found if finding.successor]
    successors = {chunk.id: chunk for chunk in queries.chunks_by_id(work.db, ids)}
    places = {each.id: _places(work, each, successors.get(each.successor or "")) for each in found}
    hashes = _line_hashes(work, found, {id: each[0] for id, each in places.items()})
    prefix = checkout.prefix(work.repo.root)
    results = []
    for finding in found:
        first, *others = (each._replace(path=prefix + each.path) for each in places[finding.id])
        whole = _whole(work, finding)
        finding = replace(
            finding, **{key: whole[key] for key in WORDS if isinstance(whole.get(key), str)}
        )
        known = {key: value for key in _PROPERTIES if (value := getattr(finding, key))}
        known, whole = (known, whole) if comments else map(_impersonal, (known, whole))
        result = {
            "ruleId": RULES[_rule_index(finding)]["id"],
            "ruleIndex": _rule_index(finding),
            "level": _LEVELS.get(severities.key(finding.severity), "warning"),
            "message": {"text": _message(finding, others)},
            "locations": [_location(first)],
            "partialFingerprints": {
                sarif_names.FINGERPRINT: finding.id,
                "primaryLocationLineHash": hashes[finding.id],
            },
            "properties": {
                "stale": finding.stale,
                "tags": list(dict.fromkeys(finding.tags)),
                **known,
                sarif_names.FINDING: whole,
            },
        }
        if others:
            result["relatedLocations"] = [{"id": n} | _location(p) for n, p in enumerate(others, 1)]
        if finding.status == "acknowledged":
            why = {sarif_names.STATUS: finding.status}
            result["suppressions"] = [{"kind": "external", "status": "accepted", "properties": why}]
        results.append(result)
    return results


def _impersonal(line: Line) -> Line:
    kept = {key: value for key, value in line.items() if key not in _PERSONAL}
    if isinstance(stamps := line.get("stamps"), dict):
        kept["stamps"] = {key: value for key, value in stamps.items() if key != "by"}
    return kept


def _rule_index(finding: Finding) -> int:
    severity = severities.key(finding.severity)
    return _BANDS.index(severity) if severity in _BANDS else 0


def _places(work: Workspace, finding: Finding, successor: Chunk | None) -> list[_Place]:
    places = []
    for each in finding.locations[:_MOST_PLACES]:
        if each.stale and successor:  # it is that of the first place that changed
            place = _Place(successor.path, successor.start_line, None, successor.symbol)
            successor = None
        elif not each.path:
            place = _Place(f"{FOLDER}/{finding_lines.NAME}")
        elif each.stale or finding.unit:  # the recorded line may hold unrelated code by now
            place = _Place(anchors.present_path(work.db, each.path), symbol=each.symbol)
        else:
            place = _Place(each.path, each.line or 0, each.end_line, each.symbol)
        is_usable = 1 <= place.line <= (place.end_line or place.line) <= _LAST_LINE
        places.append(place if is_usable else _Place(place.path, symbol=place.symbol))
    return places


def _line_hashes(work: Workspace, found: list[Finding], first: dict[str, _Place]) -> dict[str, str]:
    in_file = defaultdict(list)
    for finding in sorted(found, key=lambda each: (each.created or "", each.id)):
        in_file[first[finding.id].path].append(finding)
    result = {}
    for path, here in in_file.items():
        content = source.read_bytes(work.repo.root, path)
        lines = {first[each.id].line for each in here}
        hashes = {} if content is None else line_hashes(content, lines)
        taken = set()
        for finding in here:
            alert = _rule_index(finding), hashes.get(first[finding.id].line)
            # GitHub makes one alert of a rule's results that have one hash.
            own = f"{source.digest(finding.id.encode())[:16]}:1"
            result[finding.id] = own if alert in taken or not finding.path else alert[1] or own
            taken.add(alert)
    return result


def _message(finding: Finding, others: list[_Place]) -> str:
    said = dict.fromkeys((each or "").strip() for each in (finding.title, finding.text))
    paragraphs = [*filter(None, said)] or [(finding.purpose or "").strip() or "(no text)"]
    if finding.recommendation:
        paragraphs.append(f"Recommendation: {finding.recommendation}")
    if finding.unit == "removed":
        what = f"{finding.symbol}, which" if finding.symbol else "code that"
        paragraphs.append(f"This is about the removal of {what} was at line {finding.line}.")
    elif finding.unit:
        paragraphs.append("This is about the file as a whole.")
    elif not finding.path:
        paragraphs.append("This has no known place in the code.")
    if finding.regressed:
        paragraphs.append("Regressed: this was fixed, and its code is back.")
    if finding.stale:
        paragraphs.append("Stale: the code that this was recorded on has changed or gone.")
    text = "\n\n".join(paragraphs)
    text = _literal(text, among_links=bool(others) or "](" in text)
    # GitHub shows a related place only where the message links to it.
    labels = (_literal(f"{each.path}:{each.line}", among_links=True) for each in others)
    links = ", ".join(f"[{label}]({n})" for n, label in enumerate(labels, 1))
    return f"{text}\n\nAlso at {links}." if links else text


def _literal(text: str, *, among_links: bool) -> str:
    """Even in a plain message, `{0}` is a placeholder and `[text](target)` a link."""
    if among_links:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return text.replace("{", "{{").replace("}", "}}")


def _location(place: _Place) -> dict[str, Any]:
    region = {"startLine": place.line} | ({"endLine": place.end_line} if place.end_line else {})
    file = {"uri": quote(place.path), "uriBaseId": "%SRCROOT%"}
    logical = {"logicalLocations": [{"fullyQualifiedName": place.symbol}]} if place.symbol else {}
    return {"physicalLocation": {"artifactLocation": file, "region": region}, **logical}


def _whole(work: Workspace, finding: Finding) -> Line:
    """Its line, with what only this ledger knows of it, and without other programs' fields."""
    line = fit_to_send(recording.line_of(work.db, finding.id))
    if "hash" not in line and (bound := work.db.row(_BINDING, finding.id)):
        *anchor, at, offset = bound
        line = {key: value for key, value in line.items() if key not in revisions.PLACE}
        line |= site_of(anchors.from_columns(anchor), at - offset, at)
        if finding.line and finding.end_line:
            line["end_line"] = at + finding.end_line - finding.line
    return line | {"gone": True} if finding.regressed else line


_BINDING = f"""SELECT {anchors.COLUMNS}, f.anchor_line, f.offset
               FROM findings f JOIN anchors a ON a.key = f.anchor
               WHERE f.id = ? AND f.anchor_line NOTNULL AND f.offset NOTNULL"""
