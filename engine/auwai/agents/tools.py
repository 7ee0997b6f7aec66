"""The ledger's MCP tools. Their docstrings and descriptions are written for a model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import accumulate
from typing import Annotated, Any, Literal

import orjson
from pydantic import Field

from auwai.store import Chunk, Finding, Ledger

Reply = dict[str, Any]

# Clients cut a longer result short (Codex at about 40 kB), and cut-off code must not count as read.
MAX_BYTES = 30_000
_BUDGET = 5_000
_MAP_ROWS = 100

Place = Annotated[str | None, Field(description="A folder or file; all of it if left out.")]
Offset = Annotated[int, Field(ge=0, description="`next_offset` of the previous call.")]
Base = Annotated[
    str | None,
    Field(description="A branch or commit: work on the change since then, not the tree."),
]
Target = Annotated[
    str,
    Field(description="path, path:LINE, path:FIRST-LAST, path::Symbol, a folder or a chunk id."),
]


def status(ledger: Ledger, path: Place = None, base: Base = None) -> Reply:
    """How much has been read, and how many findings are open. `percent` is 100 only when every
    chunk, as it is on disk now, is read. Call it before you say that a review is complete."""
    if base is not None:
        return asdict(ledger.status(path, base=base))
    return asdict(ledger.status(path, refresh=True))


def map(ledger: Ledger, path: Place = None, offset: Offset = 0, base: Base = None) -> Reply:
    """The folders and files under a path, each with its size and how much of it is read. Large
    trees show only their top levels: pass a folder as `path` to look inside."""
    names = ("path", "kind", "tokens", "percent", "findings")
    rows = [_pick(each, names) for each in ledger.map(path, rows=_MAP_ROWS, base=base)]
    return _page("partitions", rows, offset)


def files(
    ledger: Ledger,
    path: Place = None,
    uncounted: Annotated[bool, Field(description="Only those left out of the count.")] = False,
    offset: Offset = 0,
) -> Reply:
    """Every file that git sees, whether `status` counts it, and if not, why. A `hole` is source
    that cannot be read: tell the user, since 100% is out of reach until it is mended."""
    return _page(
        "files", [asdict(each) for each in ledger.files(path, uncounted=uncounted)], offset
    )


def changes(
    ledger: Ledger,
    base: Annotated[str, Field(description="The branch or commit that the change starts from.")],
    path: Place = None,
    unreviewed: Annotated[bool, Field(description="Only what is left.")] = False,
    offset: Offset = 0,
) -> Reply:
    """List the units of a change: what was added, modified, removed or moved. To review them all,
    call `plan` with the same `base`; to see one, `show` with it and the unit's id."""
    names = ("id", "kind", "path", "old_path", "symbol", "start_line", "tokens", "reviewed", "note")
    units = ledger.changes(base, path, unreviewed=unreviewed)
    return _page("units", [_pick(each, names) for each in units], offset)


def search(
    ledger: Ledger,
    words: Annotated[str, Field(description="Plain words; all must match.")],
    limit: Annotated[int, Field(ge=1, le=50)] = 20,
) -> Reply:
    """Find chunks by path, symbol name, label or purpose, best first. It does not search source
    text: use grep for that. Pass a hit's id to `show`."""
    return {"chunks": [_chunk(each) for each in ledger.search(words, limit=limit)]}


def show(ledger: Ledger, target: Target, offset: Offset = 0, base: Base = None) -> Reply:
    """The source of a target, with its open findings. Each `text` begins at line `first_line`.
    Records nothing: afterwards, call `read` with the ids of the chunks that you read whole."""
    if base is not None:
        units = ledger.show_units(base, target, max_bytes=MAX_BYTES)
        hint = "Only the units that fit are here; `changes` lists them all."
        return {"hint": hint, "units": [asdict(each) for each in units]}
    excerpts = ledger.show(target, remember=False)
    rows = [
        _chunk(each.chunk)
        | {"first_line": each.first_line, "text": each.text, "findings": _findings(each.findings)}
        for each in excerpts
    ]
    page = _page("chunks", rows, offset)
    ledger.remember_shown(excerpts[offset : page["next_offset"]])
    return page


def plan(
    ledger: Ledger,
    path: Place = None,
    budget: Annotated[int, Field(ge=1, description="Tokens in a segment.")] = _BUDGET,
    base: Base = None,
) -> Reply:
    """Divide all unread code into segments, for `next` to hand out. It replaces the current plan
    for every reader, so to join or resume a review, just call `next`."""
    return asdict(ledger.plan(path, budget=budget, base=base))


def next(ledger: Ledger, base: Base = None) -> Reply:
    """Get the next segment of the plan: its chunks with their source. Read them all, `record`
    what you find, then call `done`; until then you get the same chunks again. A large segment
    comes in several parts under one number, each with its own `done`. Repeat until `segment` is
    null. Each `text` begins at line `start_line`, unless `is_diff` or `is_note`. In a plan of a
    change each chunk is a unit, and one of `kind` removed holds the text that is gone."""
    segment = ledger.next(max_bytes=MAX_BYTES, base=base)
    reply = asdict(segment)
    if segment.segment is None:
        reply["hint"] = (
            "Other readers hold what is left; their segments come back if the leases expire."
            if segment.leased
            else "The plan is finished. Call `status` to confirm."
        )
    elif any(each.text is None for each in segment.chunks):
        reply["hint"] = "Where `text` is null the file is not at hand: read it before `done`."
    elif len(orjson.dumps(segment.chunks[0])) > MAX_BYTES:
        reply["hint"] = "This chunk is very long. If it was cut off, read the file before `done`."
    else:
        reply["hint"] = f"Read every chunk, then call `done` with segment {segment.segment}."
    return {"hint": reply.pop("hint")} | reply


def done(
    ledger: Ledger, segment: Annotated[int, Field(description="From `next`.")], base: Base = None
) -> Reply:
    """Mark the text that `next` gave you as read. Chunks that were edited since are counted in
    `changed`, stay unread and come round again. Then call `next`."""
    return asdict(ledger.done(segment, base=base))


def read(
    ledger: Ledger,
    targets: Annotated[list[Target], Field(min_length=1)],
    undo: Annotated[bool, Field(description="Mark them unread instead.")] = False,
    base: Base = None,
) -> Reply:
    """Mark code as read that you read in full outside a plan. Prefer chunk ids from `show`: they
    are refused if the code has changed since. A line range counts only those lines. With `base`,
    mark units as reviewed, by their ids."""
    return asdict(ledger.read(*targets, undo=undo, base=base))


def record(
    ledger: Ledger,
    target: Target,
    text: Annotated[str, Field(description="What is wrong or worth knowing, and why.")],
    severity: Annotated[str | None, Field(description="Such as low, medium or high.")] = None,
    tags: Annotated[Sequence[str], Field(description='Such as ["bug"].')] = (),
    purpose: Annotated[str | None, Field(description="What the code is for.")] = None,
    base: Base = None,
) -> Reply:
    """Keep a finding on a piece of code, best as path:LINE. It follows the code when that moves,
    and turns stale when it changes. For removed code, pass the unit's id and `base`."""
    return _finding(
        ledger.record(target, text, purpose=purpose, tags=tags, severity=severity, base=base)
    )


def label(
    ledger: Ledger, target: Target, text: Annotated[str, Field(description="Empty to clear it.")]
) -> Reply:
    """Say in one line what a chunk is for. Later readers see it, and `search` finds it."""
    return _chunk(ledger.label(target, text))


def findings(
    ledger: Ledger,
    path: Place = None,
    stale: Annotated[bool, Field(description="Only those whose code has changed.")] = False,
    all: Annotated[bool, Field(description="Closed ones too.")] = False,
    offset: Offset = 0,
    base: Base = None,
) -> Reply:
    """List the open findings, by file and line."""
    return _page(
        "findings", _findings(ledger.findings(path, stale=stale, all=all, base=base)), offset
    )


def resolve(
    ledger: Ledger,
    id: Annotated[str, Field(description="The finding's id.")],
    status: Literal["fixed", "dismissed", "open"],
) -> Reply:
    """Close a finding as fixed or dismissed, or open it again."""
    return _finding(ledger.resolve(id, status))


LOOKING: tuple[Callable[..., Reply], ...] = (status, map, files, changes, search, show, findings)
ACTING: tuple[Callable[..., Reply], ...] = (plan, next, done, read, record, label, resolve)


def _pick(row: object, names: Sequence[str]) -> Reply:
    return {name: getattr(row, name) for name in names}


def _chunk(chunk: Chunk) -> Reply:
    names = ("id", "path", "start_line", "end_line", "symbol", "tokens", "label", "read", "changed")
    return _pick(chunk, names)


def _finding(finding: Finding) -> Reply:
    reply = asdict(finding)
    for name in ("text", "purpose"):
        if len(reply[name] or "") > 4000:
            reply[name] = reply[name][:4000] + " [cut short; `auwai findings` prints it all]"
    return reply


def _findings(found: list[Finding]) -> list[Reply]:
    return [_finding(each) for each in found]


def _page(name: str, rows: list[Reply], offset: int) -> Reply:
    """The rows from `offset` that fit in a result; one at least."""
    sizes = accumulate(len(orjson.dumps(row)) for row in rows[offset:])
    end = offset + max(1, sum(size <= MAX_BYTES for size in sizes))
    following = end if end < len(rows) else None
    return {"total": len(rows), "next_offset": following, name: rows[offset:end]}
