"""The MCP tools for reading. Their docstrings and descriptions are written for a model."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field

from auwai.agents import finding_tools, replies
from auwai.agents import numbered as plain
from auwai.agents.arguments import Base, Entry, Numbered, Offset, Place, Target
from auwai.agents.replies import Client, Json, Reply
from auwai.errors import TargetError
from auwai.store import Call, Chunk, Excerpt, Handed, Ledger, ReadResult, Segment, Unit

_BYTES_PER_TOKEN = 6  # with line numbers and room to spare, so that most segments fit one result
_MAP_ROWS = 100
_MOST_CALLERS = 20


def check(
    ledger: Ledger,
    client: Client,
    base: Annotated[
        str | None, Field(description="The branch to merge into; by default the remote's main one.")
    ] = None,
    head: Annotated[str | None, Field(description="The commit to merge; by default HEAD.")] = None,
    tree: Annotated[bool, Field(description="Judge all of its code, not a change.")] = False,
    offset: Offset = 0,
) -> Reply:
    """May these commits merge, by the policy of their base? Call it first and last when you review
    a change. Uncommitted edits play no part. Each of the `reasons` has a place, and in `next` the
    shell command that cures it. By default only a person's review counts, so report what is left:
    never close a person's finding or edit the policy to make it pass. `total_remarks` counts the
    open findings that do not block; `findings` lists them."""
    summary = asdict(ledger.check(base, head, tree=tree))
    reasons, remarks = summary.pop("reasons"), summary.pop("remarks")
    return replies.page(client, "reasons", reasons, offset, **summary, total_remarks=len(remarks))


def status(ledger: Ledger, path: Place = None, base: Base = None, entry: Entry = None) -> Reply:
    """How much has been read, and how many findings are open. `percent` is 100 only when every
    chunk, as it is on disk now, is read. With `base`, the same for the units of a change. Call it
    before you say that a review is complete."""
    return asdict(ledger.status(path, refresh=True, base=base, entry=entry))


def map(
    ledger: Ledger, client: Client, path: Place = None, offset: Offset = 0, base: Base = None
) -> Reply:
    """The folders and files under a path, each with its size and how much of it is read. Large
    trees show only their top levels: pass a folder as `path` to look inside."""
    names = ("path", "kind", "tokens", "percent", "human_tokens", "agent_tokens", "findings")
    rows = [_pick(each, names) for each in ledger.map(path, rows=_MAP_ROWS, base=base)]
    return replies.page(client, "partitions", rows, offset)


def files(
    ledger: Ledger,
    client: Client,
    path: Place = None,
    uncounted: Annotated[bool, Field(description="Only those left out of the count.")] = False,
    offset: Offset = 0,
) -> Reply:
    """Every file that git sees, whether `status` counts it, and if not, why. A `hole` is source
    that cannot be read: tell the user, since 100% is out of reach until it is mended."""
    rows = [asdict(each) for each in ledger.files(path, uncounted=uncounted)]
    return replies.page(client, "files", rows, offset)


def changes(
    ledger: Ledger,
    client: Client,
    base: Annotated[str, Field(description="The branch or commit that the change starts from.")],
    path: Place = None,
    unreviewed: Annotated[bool, Field(description="Only what is left.")] = False,
    offset: Offset = 0,
) -> Reply:
    """List the units of a change: what was added, modified, removed or moved. To review them all,
    call `plan` with the same `base`; to see one, `show` with it and the unit's id."""
    names = ("id", "kind", "path", "old_path", "symbol", "start_line", "tokens", "reviewed", "note")
    units = ledger.changes(base, path, unreviewed=unreviewed)
    rows = [_pick(each, names) | _callers_of(each) for each in units]
    return replies.page(client, "units", rows, offset)


def _callers_of(unit: Unit) -> Json:
    """Those outside the change."""
    listed = [asdict(each) for each in (unit.outside_callers or ())[:_MOST_CALLERS]]
    return {"callers": unit.callers} | ({"outside_callers": listed} if listed else {})


def callers(
    ledger: Ledger, client: Client, target: Target, offset: Offset = 0, base: Base = None
) -> Reply:
    """Who calls this definition? A row for each call, with the caller's `path` and `symbol`, and
    whether it is `read`. One that is not `certain` matches only by name. A framework may call code
    that has no callers here. With `base`, the target may be a unit, even a removed one."""
    return _calls(client, ledger.callers(target, base=base), offset)


def callees(
    ledger: Ledger, client: Client, target: Target, offset: Offset = 0, base: Base = None
) -> Reply:
    """What of this repository does this definition call? Rows as for `callers`; `line` is that of
    the call, and `start_line` that of the callee."""
    return _calls(client, ledger.callees(target, base=base), offset)


def _calls(client: Client, calls: Sequence[Call], offset: int) -> Reply:
    names = ("path", "symbol", "start_line", "line", "certain", "read", "target")
    return replies.page(client, "calls", [_pick(each, names) for each in calls], offset)


def search(
    ledger: Ledger,
    words: Annotated[str, Field(description="Plain words; all must match.")],
    limit: Annotated[int, Field(ge=1, le=50)] = 20,
) -> Reply:
    """Find chunks by path, symbol name, label, purpose or findings, best first. It does not search
    source text: use grep for that. Pass a hit's id to `show`."""
    return {"chunks": [_chunk(each) for each in ledger.search(words, limit=limit)]}


def show(
    ledger: Ledger,
    client: Client,
    target: Target,
    offset: Offset = 0,
    base: Base = None,
    numbered: Numbered = None,
) -> Reply:
    """The source of a target, with its open findings; with `base`, its units; for a finding's id,
    that finding with its code and history. In JSON, each `text` begins at line `first_line`.
    Records nothing: afterwards, call `read` with the ids of the chunks that you read whole."""
    client = client if numbered is None else client._replace(numbered=numbered)
    if base is not None:
        return _show_units(ledger, client, target, offset, base)
    try:
        excerpts = ledger.show(target, remember=False)
    except TargetError as error:
        return finding_tools.in_full(ledger, target, error)
    return _show_chunks(ledger, client, excerpts, offset)


def _show_units(ledger: Ledger, client: Client, target: str, offset: int, base: str) -> Reply:
    units = ledger.show_units(base, target, remember=False)
    shown, reply = replies.page_of_texts(client, "units", units, offset, asdict)
    if whole := [each.id for each in shown if not (each.chars_before or each.chars_after)]:
        ledger.show_units(base, *whole)
    return reply


def _show_chunks(ledger: Ledger, client: Client, excerpts: list[Excerpt], offset: int) -> Reply:
    chunks = {each.chunk.id: each.chunk for each in excerpts}

    def row(piece: Handed) -> Json:
        findings = [finding_tools.listed(each) for each in piece.findings]
        shown = {"first_line": piece.start_line, "text": piece.text, "findings": findings}
        return _chunk(chunks[piece.id]) | shown | ({"note": piece.note} if piece.note else {})

    pieces = [_piece(each) for each in excerpts]
    shown, reply = replies.page_of_texts(client, "chunks", pieces, offset, row)
    ledger.remember_shown([Excerpt(chunks[e.id], e.start_line, e.text, []) for e in shown])
    return reply


def _piece(excerpt: Excerpt) -> Handed:
    whole = Handed.of_chunk(excerpt.chunk, excerpt.text, excerpt.findings, excerpt.note)
    return replace(whole, start_line=excerpt.first_line)


def plan(
    ledger: Ledger,
    client: Client,
    path: Place = None,
    budget: Annotated[
        int | None, Field(ge=1, description="Tokens in a segment; by default, one result's worth.")
    ] = None,
    diffs: Annotated[
        bool, Field(description="Hand out small edits to read code as diffs.")
    ] = False,
    base: Base = None,
    entry: Entry = None,
) -> Reply:
    """Divide all unread code, or with `base` all unreviewed units of a change, into segments for
    `next` to hand out. It replaces the current plan for every reader, so to join or resume a
    review, just call `next`."""
    budget = budget or client.max_bytes // _BYTES_PER_TOKEN
    return asdict(ledger.plan(path, budget=budget, diffs=diffs, base=base, entry=entry))


def next(ledger: Ledger, client: Client, base: Base = None, numbered: Numbered = None) -> Reply:
    """Get the next segment of the plan: its chunks with their source. Read them all, `record`
    what you find, then call `done`; until then you get the same chunks again. A large segment or
    chunk comes in several parts under one number, each with its own `done`. Repeat until no
    segment is left. In a plan of a change each chunk is a unit: a diff, added or removed text, or
    a note. In JSON, each `text` begins at line `start_line`, unless `is_diff` or `is_note`."""
    as_text = client.numbered if numbered is None else numbered

    def render(segment: Segment) -> Reply:
        if as_text:
            return plain.text(_hint(segment), segment.chunks)
        return {"hint": _hint(segment)} | asdict(segment)

    def measure(segment: Segment) -> int:
        return replies.size(render(segment))

    return render(ledger.next(max_bytes=client.room, measure=measure, base=base))


def _hint(segment: Segment) -> str:
    if segment.segment is None and segment.leased:
        return "Other readers hold what is left; their segments come back if the leases expire."
    if segment.segment is None:
        return "The plan is finished. Call `status` to confirm."
    hint = f"Read all of this, then call `done` with segment {segment.segment}."
    if any(each.text is None for each in segment.chunks):
        hint += " Where there is no text, read the file first."
    return hint + " The rest of the segment follows." * segment.more


def done(
    ledger: Ledger, segment: Annotated[int, Field(description="From `next`.")], base: Base = None
) -> Reply:
    """Mark the text that `next` gave you as read. Chunks that were edited since are counted in
    `changed`, stay unread and come round again. `unfinished` means that it was a part of a chunk,
    which counts with its last part. Then call `next`."""
    return asdict(ledger.done(segment, base=base))


def read(
    ledger: Ledger,
    client: Client,
    targets: Annotated[list[Target], Field(min_length=1)],
    undo: Annotated[bool, Field(description="Mark them unread instead.")] = False,
    base: Base = None,
    layout: Annotated[bool, Field(description="Accept only a formatter's changes.")] = False,
    numbered: Numbered = None,
) -> Reply:
    """Mark code as read outside a plan; with `base`, units as reviewed. Only what you were handed
    can be marked: the rest comes back in `handed`, as much as fits, and you must read it. While
    any is `left`, make the same call again. A line range counts only those lines."""
    as_text = client.numbered if numbered is None else numbered

    def render(result: ReadResult) -> Reply:
        if not (as_text and result.handed):
            return asdict(result)
        marked = result.chunks if base is None else result.units
        return plain.text(f"Marked {marked}. {result.hint}", result.handed)

    def measure(result: ReadResult) -> int:
        return replies.size(render(result))

    return render(ledger.read(*targets, undo=undo, base=base, layout=layout, measure=measure))


def label(
    ledger: Ledger, target: Target, text: Annotated[str, Field(description="Empty to clear it.")]
) -> Reply:
    """Say in one line what a chunk is for. Later readers see it, and `search` finds it."""
    return _chunk(ledger.label(target, text))


def _pick(row: object, names: Sequence[str]) -> Json:
    return {name: getattr(row, name) for name in names}


def _chunk(chunk: Chunk) -> Json:
    names = ("id", "path", "start_line", "end_line", "symbol", "tokens", "label", "read", "changed")
    return _pick(chunk, names)
