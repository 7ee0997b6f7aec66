"""The open and regressed findings as a SARIF 2.1.0 log that GitHub's code scanning accepts."""

import zlib
from typing import Any

import orjson

from auwai import __version__
from auwai.findings.filters import Filter
from auwai.formats import sarif_names, severities
from auwai.ledger.marks.finding_queries import Finding
from auwai.reports import sarif_results
from auwai.subject.base import EVERYWHERE, Subject

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# GitHub refuses a log that is past either of the first two.
MAX_RESULTS = 25_000
MAX_GZIPPED_BYTES = 10_000_000
SHOWN_RESULTS = 5_000
_LEFT_OUT = (
    "to stay within GitHub's limits, the log leaves out the least grave findings: {:,}. "
    "`auwai findings --json` lists all"
)


def render(subject: Subject, *, comments: bool = False) -> bytes:
    """It is made to be uploaded, so without `comments` it does not say who said what."""
    every = subject.findings(EVERYWHERE, Filter(all=True))
    found = subject.blanked.hide(list(filter(_is_unmended, every)))
    results = subject.blanked.hide(sarif_results.of(subject.work, found, comments=comments))
    coverage = subject.status(EVERYWHERE)
    gravest = sorted(range(len(found)), key=lambda n: severities.rank(found[n].severity))
    kept = min(len(found), MAX_RESULTS)
    room = MAX_GZIPPED_BYTES * 0.95  # another program's gzip may do a little worse
    while True:
        left_out = _LEFT_OUT.format(len(found) - kept) if kept < len(found) else ""
        content = _log([results[n] for n in sorted(gravest[:kept])], coverage, left_out)
        size = len(content if len(content) <= room else zlib.compress(content))
        if size <= room or not kept:
            break
        kept = int(kept * room / size * 0.98)
    if left_out:
        subject.work.warn(left_out)
    if kept > SHOWN_RESULTS:
        subject.work.warn(f"GitHub shows only the gravest {SHOWN_RESULTS:,} of {kept:,} results")
    return content


def _is_unmended(finding: Finding) -> bool:
    return finding.status in ("open", "acknowledged") or finding.regressed


def _log(results: list[dict[str, Any]], coverage: object, left_out: str) -> bytes:
    driver = {"name": "auwai", "version": __version__, "rules": sarif_results.RULES}
    properties = {"coverage": coverage}
    # GitHub ignores suppressions, and would keep an alert open for each.
    if accepted := [each for each in results if "suppressions" in each]:
        results = [each for each in results if "suppressions" not in each]
        properties[sarif_names.ACKNOWLEDGED] = accepted
    run = {"tool": {"driver": driver}, "results": results, "properties": properties}
    if left_out:
        notice = {"level": "warning", "message": {"text": left_out}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return orjson.dumps(log, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
