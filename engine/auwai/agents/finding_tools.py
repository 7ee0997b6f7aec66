"""The MCP tools for findings. Their docstrings and descriptions are written for a model."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import Field

from auwai.agents import replies
from auwai.agents.arguments import Base, Offset, Place, Target
from auwai.agents.replies import Client, Json, Reply
from auwai.errors import TargetError
from auwai.store import Finding, Handed, Ledger

_LISTED_LENGTH = 4000

Id = Annotated[str, Field(description="The finding's id.")]
Title = Annotated[str | None, Field(description="One line, as a report would head it.")]
Recommendation = Annotated[str | None, Field(description="What to do about it.")]
Severity = Annotated[str | None, Field(description="Such as low, medium or high.")]
Purpose = Annotated[str | None, Field(description="What the code is for.")]
_TAGS = Field(description='Such as ["bug"].')
_ALSO = Field(description="More targets that the same finding is about.")


def findings(
    ledger: Ledger,
    client: Client,
    path: Place = None,
    stale: Annotated[bool, Field(description="Only those whose code has changed.")] = False,
    all: Annotated[bool, Field(description="Closed ones too.")] = False,
    severity: Annotated[list[str] | str, Field(description="Only of these severities.")] = "",
    tags: Annotated[list[str] | str, Field(description="Only with these tags.")] = "",
    by: Annotated[list[str] | str, Field(description="Only by these authors or sessions.")] = "",
    grep: Annotated[str, Field(description="Only with all these words.")] = "",
    offset: Offset = 0,
    base: Base = None,
) -> Reply:
    """List the open findings, by file and line. `show` with an id gives one in full."""
    found = ledger.findings(
        path,
        stale=stale,
        all=all,
        base=base,
        severity=severity or (),
        tags=tags or (),
        by=by or (),
        grep=grep,
    )
    return replies.page(client, "findings", list(map(listed, found)), offset)


def record(
    ledger: Ledger,
    target: Target,
    text: Annotated[str, Field(description="What is wrong or worth knowing, and why.")],
    title: Title = None,
    recommendation: Recommendation = None,
    severity: Severity = None,
    tags: Annotated[Sequence[str], _TAGS] = (),
    purpose: Purpose = None,
    also: Annotated[Sequence[str], _ALSO] = (),
    base: Base = None,
) -> Reply:
    """Keep a finding on a piece of code, best as path:LINE or path:FIRST-LAST. It follows the code
    when that moves, and turns stale when it changes. For removed code, pass the unit's id and
    `base`."""
    found = ledger.record(
        target,
        text,
        title=title,
        recommendation=recommendation,
        severity=severity,
        tags=tags,
        purpose=purpose,
        also=also,
        base=base,
    )
    return listed(found)


def edit(
    ledger: Ledger,
    id: Id,
    text: str | None = None,
    title: Title = None,
    recommendation: Recommendation = None,
    severity: Severity = None,
    tags: Annotated[Sequence[str] | None, _TAGS] = None,
    purpose: Purpose = None,
    also: Annotated[Sequence[str] | None, _ALSO] = None,
    target: Annotated[str | None, Field(description="Another place for it.")] = None,
) -> Reply:
    """Revise a finding. Each field that you pass is replaced, and an empty one is cleared. To add
    to someone else's finding, use `comment`."""
    found = ledger.edit(
        id,
        text=text,
        title=title,
        recommendation=recommendation,
        severity=severity,
        tags=tags,
        purpose=purpose,
        also=also,
        target=target,
    )
    return listed(found)


def comment(ledger: Ledger, id: Id, text: str) -> Reply:
    """Add a remark to a finding, such as more evidence or a doubt."""
    return listed(ledger.comment(id, text))


def resolve(
    ledger: Ledger,
    id: Id,
    status: Literal["fixed", "dismissed", "acknowledged", "open"],
    reason: Annotated[str | None, Field(description="Why; it joins the comments.")] = None,
) -> Reply:
    """Close a finding as fixed, dismissed or acknowledged (an accepted risk), or reopen it."""
    return listed(ledger.resolve(id, status, reason=reason))


def reanchor(
    ledger: Ledger,
    id: Id,
    target: Annotated[
        str | None, Field(description="Where it is now; by default, what took its code's place.")
    ] = None,
) -> Reply:
    """Say that a stale finding still holds, on the code as it is now. Look at `diff` first."""
    return listed(ledger.reanchor(id, target))


def diff(
    ledger: Ledger,
    client: Client,
    target: Annotated[str, Field(description="A finding's id, or a target as for `show`.")],
    offset: Offset = 0,
) -> Reply:
    """What changed in a finding's code since it was recorded, or in a target since it was read.
    Records nothing. If a stale finding still holds, `reanchor` it; if not, `resolve` it."""
    found = ledger.diff(target)
    pieces = [
        Handed(str(number), each.path, 0, 0, each.symbol, 0, None, True, each.diff, True, [])
        for number, each in enumerate(found)
    ]

    def row(piece: Handed) -> Json:
        return asdict(found[int(piece.id)]) | {"diff": piece.text, "note": piece.note}

    return replies.page_of_texts(client._replace(numbered=False), "diffs", pieces, offset, row)[1]


def in_full(ledger: Ledger, id: str, as_target: TargetError) -> Json:
    """For a name that `show` could not take as a target."""
    try:
        detail = asdict(ledger.show_finding(id))
    except TargetError as error:
        raise (error if error.code == "ambiguous" else as_target) from None
    return {**detail.pop("finding"), **detail}


def listed(finding: Finding) -> Json:
    shortened: Json = replies.shortened(asdict(finding), _LISTED_LENGTH)
    return shortened
