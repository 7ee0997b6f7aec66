"""A verdict of `check` in words, and in the formats that forges show. All say the same."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import orjson

from auwai.formats.phrases import count, spelt_out
from auwai.formats.source import digest
from auwai.gate.check import Checked
from auwai.gate.ruling import Reason
from auwai.repo import POLICY
from auwai.reports import markdown_syntax as md

_MOST_LISTED = 100
_MOST_ANNOTATIONS = 9  # GitHub shows ten errors of a step, and one is the headline


class Task(NamedTuple):
    who: str
    command: str


def headline(found: Checked) -> str:
    head = found.head[:12] if re.fullmatch("[0-9a-f]{40,}", found.head) else found.head
    noun, done = ("unit", "reviewed") if found.base else ("chunk", "read")
    progress = f"{found.reviewed_units:,} of {count(found.units, noun)} {done}"
    if found.passed and found.base and not found.units:
        return f"PASS: {head} has no commit that changes anything on {found.base}."
    if found.passed:
        verdict = f"may merge into {found.base}" if found.base else "meets the policy"
        return f"PASS: {head} {verdict} ({progress})."
    verdict = f"may not merge into {found.base} yet" if found.base else "does not meet the policy"
    findings = sum(each.code == "finding" for each in found.reasons)
    sums = [progress] * bool(found.units) + [f"{count(findings, 'finding')} open"] * bool(findings)
    return f"FAIL: {head} {verdict}" + (f" ({', '.join(sums)})." if sums else ".")


def verified(found: Checked) -> str:
    return f"Verified by their signatures: {', '.join(found.verified)}." if found.verified else ""


def by_file(reasons: Sequence[Reason]) -> Iterator[tuple[str, list[Reason]]]:
    """No more than a person would read."""
    listed = groupby(reasons[:_MOST_LISTED], lambda each: each.path or "")
    return ((path, list(in_file)) for path, in_file in listed)


def unlisted(reasons: Sequence[Reason]) -> str:
    more = len(reasons) - _MOST_LISTED
    return f"And {more:,} more; `--json` has them all." if more > 0 else ""


def tasks(found: Checked) -> list[Task]:
    """Each command once. A merge comes first, as it leaves more to review."""
    first = {
        (each.next, each.code == "unsigned" and each.reviewers[0]): each
        for each in reversed(found.reasons)
        if each.next
    }
    ordered = sorted(first.values(), key=lambda r: (r.code != "behind", r.code == "finding"))
    return [Task(_who(each), str(each.next)) for each in ordered[:_MOST_LISTED]]


def _who(reason: Reason) -> str:
    names = " or ".join(reason.reviewers)
    if reason.code == "finding":
        return f"Mend the code and resolve {reason.id} as fixed; or {names or 'a reviewer'} runs"
    if reason.code == "unknown_key":
        return f"If {names} says that this key is theirs, commit this to the base"
    if reason.code == "unsigned":
        return f"Ask {names} to run"
    if "auwai review" not in str(reason.next):
        return "Run"
    return f"Ask {names or 'someone else'} to run" if "-by " in str(reason.next) else "Run"


def markdown(found: Checked) -> bytes:
    lines = [f"## {md.text(headline(found))}"]
    lines += md.paragraphs(verified(found)) if found.verified else ()
    for title, reasons in (("", found.reasons), ("Open, but not in the way", found.remarks)):
        lines += md.heading(3, title) if title and reasons else ()
        for path, in_file in by_file(reasons):
            lines += ["", md.code(path), ""] if path else [""]
            lines += (f"- {f'{r.line}: ' if r.line else ''}{md.text(r.message)}" for r in in_file)
        lines += md.paragraphs(more) if (more := unlisted(reasons)) else ()
    for task in tasks(found):
        lines += ["", f"{md.text(task.who)}:", *md.block([task.command], "sh")]
    for hint in found.hints:
        lines += [
            "",
            " ".join(md.code(p) if n % 2 else md.text(p) for n, p in enumerate(hint.split("`"))),
        ]
    return md.page(lines)


def _with_cure(reason: Reason) -> str:
    cure = f". {_who(reason)}: {reason.next}" if reason.next else ""
    return spelt_out(reason.message.removesuffix(".") + cure)


def github(found: Checked) -> bytes:
    """Workflow commands. Every line is one, so that no text of the change's can start another."""

    def command(level: str, message: str, **properties: object) -> str:
        named = (f"{k}={_escaped(str(v), ':,')}" for k, v in properties.items() if v)
        return f"::{level} {','.join(named)}::{_escaped(message)}\n"

    lines = [command("notice" if found.passed else "error", headline(found), title="auwai check")]
    for level, reasons in (("error", found.reasons), ("warning", found.remarks)):
        gravest = sorted(reasons, key=lambda each: each.code != "finding")[:_MOST_ANNOTATIONS]
        for each in gravest:
            lines.append(
                command(level, _with_cure(each), file=each.path, line=each.line, title=each.code)
            )
    lines += (
        command("notice", hint, title="auwai check")
        for hint in (verified(found), *found.hints)
        if hint
    )
    return "".join(lines).encode(errors="replace")


def _escaped(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda char: f"%{ord(char[0]):02X}", text)


def gitlab(found: Checked) -> bytes:
    """A Code Quality report."""
    issues, seen = [], Counter[str]()
    for severity, reasons in (("blocker", found.reasons), ("info", found.remarks)):
        for each in reasons:
            seen[name := f"{each.code} {each.path} {each.id}"] += 1
            issue = {"description": _with_cure(each), "check_name": f"auwai/{each.code}"}
            issue |= {
                "fingerprint": digest(ascii((name, seen[name])).encode()),
                "severity": severity,
            }
            place = {"path": each.path or POLICY, "lines": {"begin": each.line or 1}}
            issues.append({**issue, "location": place})
    return orjson.dumps(issues, option=orjson.OPT_APPEND_NEWLINE)
