import sys
import time
from collections.abc import Iterable
from typing import Any

import click

from auwai import store
from auwai.cli import output, views
from auwai.cli.ledger import actor_options, ledger_command, open_ledger
from auwai.cli.options import command
from auwai.cli.output import count, paint
from auwai.ledger.log.event_types import type_of
from auwai.ledger.log.events import KINDS
from auwai.store import Event, Ledger

_FOLLOW_SECONDS = 0.2


@command("events", "auwai events --kind finding --target src/pool.py")
@click.option("--kind", type=click.Choice(KINDS))
@click.option("--since", metavar="SEQ", type=click.IntRange(0), default=0, help="After this event.")
@click.option("--target", multiple=True, help="Only the story of this finding or TARGET.")
@click.option("--follow", is_flag=True, help="Keep printing new events.")
@actor_options
def events(
    kind: str | None, since: int, target: tuple[str, ...], follow: bool, as_json: bool, **actor: Any
) -> None:
    """Print the audit log, oldest first."""

    def new_events(ledger: Ledger) -> Iterable[Event]:
        nonlocal since
        for event in ledger.events(kind=kind, since=since, target=target):
            since = event.seq
            yield event

    while True:
        # A connection for each pass: one held open would pin the WAL, or a deleted ledger.
        with open_ledger(**actor) as ledger:
            if as_json:
                output.json_lines(new_events(ledger))
            else:
                output.table(map(_row, new_events(ledger)), right={0})
        if not follow:
            return
        sys.stdout.flush()
        time.sleep(_FOLLOW_SECONDS)


def _row(event: Event) -> list[str]:
    when = paint(event.time[:19].replace("T", " "), dim=True)
    what = paint(f"{event.kind} {event.action}", fg="cyan")
    return [str(event.seq), when, what, event.author or "", event.session or "", _summary(event)]


def _summary(event: Event) -> str:
    data = event.data
    if type_of(event) is None:
        return "(from a later release)"
    if event.action == "renamed":
        (old, new), more = data["files"][0], len(data["files"]) - 1
        return f"{old} to {new}" + (f" and {count(more, 'more file')}" if more else "")
    if "ids" in data:
        return " ".join(data["ids"][:5]) + (" and more" if len(data["ids"]) > 5 else "")
    if event.kind == "finding":
        line = data.get("finding", data)
        path = line.get("path") or line.get("anchor", {}).get("path")
        where = views.place(path, line.get("line")) if path else line.get("chunk_id")
        closed = line.get("status", "open") != "open" and f"[{line['status']}]"
        return " ".join(filter(None, [line["id"], where, closed, line.get("text", "")[:80]]))
    if event.kind in ("read", "label"):
        first, more = data["chunks"][0], len(data["chunks"]) - 1
        name = "::".join(filter(None, [first["path"], first["symbol"]]))
        part = "part of " if "part" in first else ""
        said = f": {first['text'][:80]}" if "text" in first else ""
        return f"{part}{name}{said}" + (f" and {count(more, 'more chunk')}" if more else "")
    if event.kind == "review":
        first, more = data["units"][0].get("new", {}), len(data["units"]) - 1
        name = "::".join(filter(None, [first.get("path"), first.get("symbol")]))
        others = f" and {count(more, 'more unit')}" if more else ""
        return name + others if name else count(more + 1, "review")
    if event.kind == "plan":
        return f"plan {data['plan']}, {count(len(data['segments']), 'segment')}"
    if event.kind == "segment":
        return f"segment {data['segment']}"
    counts = {key: value for key, value in data.items() if type(value) is int and key != "turn"}
    numbers = (f"{value:,} {key.replace('_', ' ')}" for key, value in counts.items() if value)
    return data.get("problem") or data.get("producer") or ", ".join(numbers)


@command("verify", "auwai verify --head 9b1f...")
@click.option("--head", metavar="HASH", help="A hash that an earlier `verify` printed.")
def verify(head: str | None, as_json: bool) -> None:
    """Check the log, and the tables against it. Changes nothing."""
    verdict = store.verify(".", head=head)
    if as_json:
        output.json(verdict)
    elif verdict.ok:
        chain = f"{count(verdict.events, 'event')}, head {verdict.head}"
        output.line(paint("ok", fg="green"), chain)
    else:
        for problem in verdict.problems:
            output.line(problem)
        output.note(
            "Verification failed. If the events are whole, `auwai rebuild` mends the tables. A log "
            "that is named is mended by moving it away, and pulling it again."
        )
    if not verdict.ok:
        sys.exit(1)


@ledger_command("rebuild", "auwai rebuild")
def rebuild(ledger: Ledger, as_json: bool) -> None:
    """Replay the log over the current index."""
    views.synced(ledger.rebuild(), as_json)
