"""`pack`, `persist` and `memory`. The library is imported late: `--help` loads this module."""

import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from auwai.cli import output
from auwai.cli.options import command, group
from auwai.errors import AuwaiError, as_refusal

if TYPE_CHECKING:
    from auwai.packs import PackInfo


@group("pack", example="auwai pack link ./coach")
def pack() -> None:
    """Add, check and rebuild packs, each a skill's own database.

    Packs and their data live in $AOUO_HOME, or else in ~/.aouo.
    """


@pack.command("link", example="auwai pack link ./coach")
@click.argument("folder", metavar="DIR")
def link(folder: str, as_json: bool) -> None:
    """Add the pack in DIR, and apply its schema."""
    from auwai import packs

    _report("Linked", packs.link(folder), as_json)


@pack.command("validate", example="auwai pack validate ./coach")
@click.argument("folder", metavar="DIR")
def validate(folder: str, as_json: bool) -> None:
    """Check the pack in DIR, and write nothing."""
    from auwai import packs

    _report("Valid:", packs.validate(folder), as_json)


@pack.command("list", example="auwai pack list")
def list_packs(as_json: bool) -> None:
    """List the packs, with their tables."""
    from auwai import packs

    found = packs.installed()
    if as_json:
        output.json_lines(map(_fields, found))
        return
    output.table(
        (info.name, info.version, ", ".join(info.tables), str(info.path))
        for info in found
        if not info.error
    )
    sys.stdout.flush()
    for error in dict.fromkeys(info.error for info in found):
        if error:
            output.warning(error)
    if not found:
        output.note("No packs yet. Add one with `auwai pack link DIR`.")


@pack.command("rebuild", example="auwai pack rebuild coach")
@click.argument("name")
def rebuild(name: str, as_json: bool) -> None:
    """Back up a pack's data, then fit it to a new major version."""
    from auwai import packs

    result = packs.Pack(name).rebuild()
    if as_json:
        output.json({"name": name, **asdict(result), "backup": _escaped(result.backup)})
        return
    kept = ", ".join(f"{output.count(rows, 'row')} in {t}" for t, rows in result.rows.items())
    output.line(f"Rebuilt {name}: {kept or 'no tables'}.")
    if result.dropped:
        output.line(f"Only in the backup now: {', '.join(result.dropped)}")
    output.line(f"Backup: {result.backup}")


@pack.command("prompt", example="auwai pack prompt coach")
@click.argument("name")
def prompt(name: str, as_json: bool) -> None:
    """Print a pack's state files, for a system prompt."""
    from auwai import packs

    bound = packs.Pack(name)
    if as_json:
        output.json({"name": name, "user": bound.user(), "prompt": bound.prompt()})
    else:
        output.text(bound.prompt())


@command("persist", example="""auwai persist coach '{"action": "recent_practice"}'""")
@click.argument("name", metavar="PACK")
@click.argument("call", metavar="[JSON]", required=False)
@click.option("--session", envvar="AUWAI_SESSION", help="Fills session_id. [env: AUWAI_SESSION]")
def persist(name: str, call: str | None, session: str | None, as_json: bool) -> None:
    """Save or read a pack's records.

    JSON is one call, read from standard input if absent. Its action is practice,
    recent_practice, save, update, recent, find or summary. The reply is always JSON.
    """
    from auwai import packs

    _answer(call, lambda arguments: packs.Pack(name, session=session).persist(arguments))


@command("memory", example="""auwai memory coach '{"action": "read", "target": "user"}'""")
@click.argument("name", metavar="PACK")
@click.argument("call", metavar="[JSON]", required=False)
def memory(name: str, call: str | None, as_json: bool) -> None:
    """Read or change a pack's USER.md or MEMORY.md.

    JSON is one call, read from standard input if absent: action (read, append or replace),
    target (user or memory) and content. The reply is always JSON.
    """
    from auwai import packs

    _answer(call, lambda arguments: packs.Pack(name).memory(arguments))


def _answer(call: str | None, tool: Callable[[dict[str, Any]], object]) -> None:
    from auwai.packs import calls

    if call is None and sys.stdin.isatty():
        raise click.UsageError("Give the call as JSON, in an argument or on standard input.")
    data = sys.stdin.buffer.read(calls.MAX_BYTES + 1) if call in (None, "-") else os.fsencode(call)
    try:
        reply = tool(calls.parse(data))
    except (AuwaiError, OSError) as error:
        output.json({"error": _escaped(error), "code": as_refusal(error).code})
        sys.exit(1)
    output.json(reply)


def _report(verb: str, info: "PackInfo", as_json: bool) -> None:
    if as_json:
        output.json(_fields(info))
        return
    for warning in info.warnings:
        output.warning(warning)
    tables = f"tables {', '.join(info.tables)}" if info.tables else "no tables"
    output.line(f"{verb} {info.name} {info.version} ({tables})")


def _fields(info: "PackInfo") -> dict[str, object]:
    return asdict(info) | {
        "name": _escaped(info.name),
        "path": _escaped(info.path),
        "warnings": [_escaped(warning) for warning in info.warnings],
        "error": info.error and _escaped(info.error),
    }


def _escaped(value: object) -> str:
    """JSON cannot carry a file name that is not UTF-8."""
    return str(value).encode(errors="backslashreplace").decode()
