"""Reading the results of a SARIF 2.1 log."""

import re
from functools import partial
from urllib.parse import unquote, urlsplit

from auwai.exchange.json_values import child, children, each, name, number, text
from auwai.exchange.marks import Marks, Remark, Spot, gist, key_of, topic_of
from auwai.formats import sarif_names
from auwai.formats.fields import Fields

_SEVERITIES = {"error": "high", "warning": "medium", "note": "low", "none": "info"}


def parse(document: Fields) -> list[Marks]:
    version = text(document, "version") if isinstance(document.get("version"), str) else ""
    if version and not version.startswith("2."):
        raise ValueError(f"this is SARIF {version[:20]}; only version 2 can be read")
    return list(each(document, "runs", _run))


def _run(run: Fields) -> Marks:
    tool = child(run, "tool")
    components = [child(tool, "driver"), *children(tool, "extensions")]
    rules = {text(rule, "id"): rule for part in components for rule in children(part, "rules")}
    results = list(each(run, "results", partial(_result, run=run, rules=rules)))
    remarks = [result for result in results if isinstance(result, Remark)]
    return Marks(_commit(run), remarks, findings=[r for r in results if isinstance(r, dict)])


def _commit(run: Fields) -> str:
    """With submodules a run lists several repositories; the outermost comes first."""
    revisions = (name(each, "revisionId") for each in children(run, "versionControlProvenance"))
    return next(filter(None, revisions), "")


def _indexed(owner: Fields, key: str, reference: Fields, index_key: str) -> Fields:
    """The element that an index points at; -1 is SARIF's word for none."""
    index = None if str(reference.get(index_key)) == "-1" else number(reference, index_key)
    values = owner.get(key)
    if index is None or not isinstance(values, list) or index >= len(values):
        return {}
    return child({key: values[index]}, key)


def _result(result: Fields, *, run: Fields, rules: dict[str, Fields]) -> Remark | Fields | None:
    if text(result, "kind") in ("pass", "notApplicable"):
        return None
    status = _status(result)
    if finding := child(result, "properties", sarif_names.FINDING):
        return finding if status == "open" else finding | {"status": status}
    driver = child(run, "tool", "driver")
    tool = name(driver, "name") or "sarif"
    rule_id = text(result, "ruleId") or text(child(result, "rule"), "id")
    rule = rules.get(rule_id) or _indexed(driver, "rules", result, "ruleIndex")
    rule_id = rule_id or text(rule, "id")
    message = _message(child(result, "message"), rule, driver) or rule_id
    if not message:
        raise ValueError("message is missing")
    first, *more = list(each(result, "locations", partial(_spot, run=run))) or [Spot("")]
    more += each(result, "relatedLocations", partial(_spot, run=run))
    our_id = name(child(result, "partialFingerprints"), sarif_names.FINGERPRINT)
    fixes = (text(child(fix, "description"), "text") for fix in children(result, "fixes"))
    return Remark(
        id=our_id or key_of("sarif", tool, rule_id, gist(message), first.line, first.column)[:12],
        topic=topic_of(tool, rule_id, message),
        spots=[first, *(spot for spot in more if spot.path)],
        session=tool,
        title="" if our_id else _title(rule, message),
        text=re.sub(r"\[([^\[\]]+)\]\(\d+\)", r"\1", message) if more else message,  # links to them
        recommendation="\n".join(filter(None, fixes)),
        severity=_severity(result, rule),
        tags=[tag for tag in (tool, rule_id) if tag],
        status=status,
        scanned=True,
        ours=bool(our_id),
    )


def _title(rule: Fields, message: str) -> str:
    """Unless it only repeats the message or the rule's id, or is a template for the message."""
    title = text(child(rule, "shortDescription"), "text")
    adds_nothing = title in message or "{" in title or title.endswith(text(rule, "id") or "\0")
    return "" if adds_nothing else title


def _severity(result: Fields, rule: Fields) -> str:
    level = text(result, "level") or text(child(rule, "defaultConfiguration"), "level")
    severity = _SEVERITIES.get(level.lower() or "warning")
    if severity is None:
        raise ValueError(f"level must be one of {', '.join(_SEVERITIES)}, not '{level[:40]}'")
    scores = (child(owner, "properties").get(sarif_names.SCORE) for owner in (result, rule))
    return next(filter(None, map(sarif_names.band_of, scores)), severity)


def _spot(location: Fields, *, run: Fields) -> Spot:
    place = child(location, "physicalLocation")
    file, region = child(place, "artifactLocation"), child(place, "region")
    if not file.get("uri"):
        file = child(_indexed(run, "artifacts", file, "index"), "location")
    without_base, path = map(_path, _uris(file, run))
    last = number(region, "endLine")
    return Spot(
        path,
        line=number(region, "startLine") or None,
        end_line=last - 1 if last and number(region, "endColumn") == 1 else last,
        note=text(child(location, "message"), "text"),
        column=number(region, "startColumn"),
        snippet=text(child(region, "snippet"), "text"),
        without_base="" if path == without_base else without_base,
    )


def _status(result: Fields) -> str:
    if text(result, "baselineState") == "absent":
        return "fixed"
    verdicts = {text(each, "status") or "accepted" for each in children(result, "suppressions")}
    return "dismissed" if verdicts == {"accepted"} else "open"


def _message(message: Fields, rule: Fields, driver: Fields) -> str:
    id = text(message, "id")
    template = (
        text(message, "text")
        or text(message, "markdown")
        or text(child(rule, "messageStrings", id), "text")
        or text(child(driver, "globalMessageStrings", id), "text")
        or text(child(rule, "shortDescription"), "text")
    )
    arguments = message.get("arguments")
    if not arguments or not isinstance(arguments, list):
        return template
    values = {f"{{{index}}}": str(value) for index, value in enumerate(arguments)}
    values |= {"{{": "{", "}}": "}"}
    return re.sub(r"\{\{|\}\}|\{\d+\}", lambda match: values.get(match[0], match[0]), template)


def _uris(location: Fields, run: Fields) -> tuple[str, str]:
    """Without its outermost base, and with it unless the log says that it is the repository."""
    checkout = next(iter(children(run, "versionControlProvenance")), {})
    followed = {"", text(child(checkout, "mappedTo"), "uriBaseId")}
    uri = text(location, "uri")
    while uri and not urlsplit(uri).scheme:
        if (base := text(location, "uriBaseId")) in followed:
            break
        followed.add(base)
        location = child(run, "originalUriBaseIds", base)
        prefix = text(location, "uri")
        if not prefix or re.match(r"(?i)https?:", prefix):
            break
        whole = f"{prefix.removesuffix('/')}/{uri}"
        if not location.get("uriBaseId"):
            return uri, uri if uri.startswith("/") else whole
        uri = whole
    return uri, uri


def _path(uri: str) -> str:
    uri = re.sub(r"(?i)^file:(//(localhost)?(?=/))?(/(?=[a-z](:|%3a)))?", "", uri)
    return name({"uri": unquote(uri)}, "uri").replace("\\", "/")
