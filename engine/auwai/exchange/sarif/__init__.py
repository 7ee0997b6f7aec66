"""Reading the results of a SARIF 2.1 log."""

import re
from collections.abc import Iterator

from auwai.exchange.json_values import child, children, each, name, objects, text
from auwai.exchange.marks import Marks, Remark, gist, key_of, topic_of
from auwai.exchange.sarif.places import Places
from auwai.exchange.sarif.rules import Tool
from auwai.formats import sarif_names
from auwai.formats.fields import Fields
from auwai.formats.phrases import cut_short

_LINK_TO_PLACE = re.compile(r"\[((?:\\.|[^\[\]\\])+)\]\(\d+\)")
_MOST_CHARACTERS = 20_000  # of a text


def parse(document: Fields) -> list[Marks]:
    version = text(document, "version") if isinstance(document.get("version"), str) else ""
    if version and not version.startswith("2."):
        raise ValueError(f"this is SARIF {version[:20]}; only version 2 can be read")
    if not document["runs"]:
        raise ValueError("the log has no run, so nothing was scanned")
    return list(each(document, "runs", _run))


def _run(run: Fields) -> Marks:
    tool = Tool(run)
    _require_success(run, tool)
    places, results = Places(run, tool), run.get("results") or []
    if not isinstance(results, list):
        raise ValueError("results must be a list")
    marks = Marks(places.commit, [], folder=places.working_folder, errors=list(_errors(run, tool)))
    accepted = objects(child(run, "properties"), sarif_names.ACKNOWLEDGED)
    for index, result in enumerate([*results, *accepted]):
        try:
            _take(child({"a result": result}, "a result"), tool, places, marks)
        except ValueError as error:
            marks.unreadable.append(f"results[{index}]: {error}")
    return marks


def _require_success(run: Fields, tool: Tool) -> None:
    """The empty list of a scan that crashed must not pass for a clean one."""
    if child(run, "externalPropertyFileReferences").get("results"):
        raise ValueError("its results are in other files; have the scanner write a single log")
    ends = {str(each.get("executionSuccessful")).lower() for each in children(run, "invocations")}
    if "false" in ends or (run.get("results") is None and "true" not in ends):
        sign = "failed" if "false" in ends else "has no list of results, which means that it failed"
        cause = next((f" ({each[:300]})" for each in _errors(run, tool)), "")
        raise ValueError(f"the scan by {tool.name} {sign}{cause}; run it again")


def _errors(run: Fields, tool: Tool) -> Iterator[str]:
    for invocation in children(run, "invocations"):
        for key in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for notice in filter(_is_error, objects(invocation, key)):
                first = next(iter(objects(notice, "locations")), {})
                file = text(child(first, "physicalLocation", "artifactLocation"), "uri")
                said = tool.driver.message(notice).partition("\n")[0] or "an error"
                yield f"{file}: {said}" if file else said
        if failure := text(invocation, "processStartFailureMessage"):
            yield failure


def _is_error(notice: Fields) -> bool:
    return str(notice.get("level")).lower() == "error"


def _take(result: Fields, tool: Tool, places: Places, marks: Marks) -> None:
    if text(result, "kind").lower() in ("pass", "notapplicable"):
        return
    status = _status(result)
    if finding := child(result, "properties", sarif_names.FINDING):
        marks.findings.append(finding if status == "open" else finding | {"status": status})
        return
    rule = tool.rule_of(result)
    message = rule.message(result) or rule.summary or rule.id
    if not message:
        raise ValueError("message is missing")
    spots = places.of_result(result, rule)
    first, fingerprints = spots[0], child(result, "partialFingerprints")
    our_id = name(fingerprints, sarif_names.FINGERPRINT)
    position = (first.line or (first.offsets and first.offsets.start), first.column)
    fixes = (rule.message(fix, "description") for fix in objects(result, "fixes"))
    reasons = (text(each, "justification") for each in objects(result, "suppressions"))
    remark = Remark(
        id=our_id or key_of("sarif", tool.name, rule.id, gist(message), *position)[:12],
        topic=topic_of(tool.name, rule.id, message),
        spots=spots,
        session=tool.name,
        title="" if our_id else _cut(rule.title(message)),
        text=_cut(_LINK_TO_PLACE.sub(_link_text, message) if spots[1:] else message),
        recommendation=_cut("\n".join(dict.fromkeys(filter(None, fixes)))),
        severity=tool.severity_of(result, rule),
        tags=[tag for tag in (tool.name, rule.id) if tag],
        status=status,
        scanned=True,
        ours=bool(our_id),
        reason=_cut("\n".join(filter(None, reasons))) if status not in ("open", "fixed") else "",
        commit=name(fingerprints, "commitSha"),  # from scanners of history, such as gitleaks
    )
    marks.remarks.append(remark)


def _link_text(link: re.Match[str]) -> str:
    return re.sub(r"\\([\\\[\]])", r"\1", link[1])


def _cut(words: str) -> str:
    return cut_short(words, _MOST_CHARACTERS)


def _status(result: Fields) -> str:
    if text(result, "baselineState").lower() == "absent":
        return "fixed"
    suppressions = objects(result, "suppressions")
    # Drafts of the standard said `state`, and some tools still do.
    verdicts = {
        (text(each, "status") or text(each, "state") or "accepted").lower() for each in suppressions
    }
    if verdicts != {"accepted"}:
        return "open"
    said = (child(each, "properties").get(sarif_names.STATUS) for each in suppressions)
    return "acknowledged" if "acknowledged" in said else "dismissed"
