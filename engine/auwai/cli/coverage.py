import click

from auwai.cli import output, views
from auwai.cli.ledger import (
    base_option,
    from_option,
    ledger_command,
    paths_argument,
    reader_options,
)
from auwai.cli.output import paint
from auwai.store import File, Ledger, Partition, Readers, Status

_MAP_ROWS = 120


def _percentage(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> float | None:
    try:
        if text is None or 0 <= (value := float(text.removesuffix("%"))) <= 100:
            return None if text is None else value
    except ValueError:
        pass
    raise click.BadParameter("give a percentage from 0 to 100")


@ledger_command("status", "auwai status src --fail-under 90")
@paths_argument
@click.option(
    "--fail-under", metavar="PCT", callback=_percentage, help="Exit with 1 if less is read."
)
@base_option
@from_option
@reader_options
def status(
    ledger: Ledger,
    paths: tuple[str, ...],
    fail_under: float | None,
    base: str | None,
    entry: tuple[str, ...],
    readers: Readers,
    as_json: bool,
) -> None:
    """Show how much has been read, or reviewed, by tokens."""
    ruling = None
    if fail_under is not None:
        ruling = ledger.gate(paths, fail_under=fail_under, base=base, readers=readers, entry=entry)
    result = (ruling and ruling.status) or ledger.status(
        paths, base=base, readers=readers, entry=entry
    )
    name = " ".join(paths) if len(paths) > 1 else result.path or ledger.root.name
    name += f" from {', '.join(entry)}" * bool(entry)
    if as_json:
        output.json(result)
    elif isinstance(result, Status):
        views.coverage(name, result, readers)
        if not result.chunks + result.uncounted_files:
            output.note("Nothing is indexed yet: run `auwai index`.")
    else:
        views.change_coverage(name, result, readers)
    if ruling:
        is_short = any(reason.code == "too_little" for reason in ruling.reasons)
        advice = (
            is_short and base and f"`auwai changes --base {base} --unreviewed` lists what is left."
        )
        views.fail_unless_passed(ruling, advice or "")


@ledger_command("files", "auwai files --uncounted")
@paths_argument
@click.option("--uncounted", is_flag=True, help="Only those that are left out of the count.")
def files(ledger: Ledger, paths: tuple[str, ...], uncounted: bool, as_json: bool) -> None:
    """List every file, and why any is not counted."""
    listed = ledger.files(paths, uncounted=uncounted)
    if as_json:
        output.json_lines(listed)
    elif listed:
        output.table(map(_file_row, listed))
    else:
        output.note("Every file is counted." if uncounted else "There are no files.")


def _file_row(file: File) -> list[str]:
    if file.counted:
        return [paint("counted", fg="green"), file.path, paint(file.scope or "", dim=True)]
    state = paint("hole", fg="red") if file.hole else paint("left out", fg="yellow")
    return [state, file.path, file.reason or ""]


@ledger_command("map", "auwai map src --depth 2")
@paths_argument
@click.option(
    "--depth",
    type=click.IntRange(0),
    help=f"Levels to show. By default what fits in {_MAP_ROWS} rows; all with --json.",
)
@base_option
@from_option
@reader_options
def map_(
    ledger: Ledger,
    paths: tuple[str, ...],
    depth: int | None,
    base: str | None,
    entry: tuple[str, ...],
    readers: Readers,
    as_json: bool,
) -> None:
    """Show the tree of folders and files with their coverage."""
    rows = None if as_json or depth is not None else _MAP_ROWS
    tree = ledger.map(paths, depth=depth, rows=rows, base=base, readers=readers, entry=entry)
    if as_json:
        output.json_lines(tree)
    elif tree:
        done = "read" if base is None else "reviewed"
        has_agents = any(part.agent_tokens for part in tree)
        whom = ("people", "only agents") if has_agents else ()
        heading = [paint(word, dim=True) for word in ("", "tokens", "", done, *whom, "")]
        body = (_row(part, ledger.root.name, has_agents) for part in tree)
        output.table([heading, *body], right={1, *range(3, len(heading) - 1)})
    elif base is not None:
        output.note("Nothing has changed.")
    else:
        output.note("No chunk here is in a scope that counts; `auwai chunks` lists every scope.")


def _row(part: Partition, root_name: str, has_agents: bool) -> list[str]:
    name = (part.path.rpartition("/")[2] if part.depth else part.path) or root_name
    notes = [
        part.changed_chunks and f"{part.changed_chunks:,} changed",
        part.findings and output.count(part.findings, "finding"),
        part.stale_findings and f"{part.stale_findings:,} stale",
    ]
    indented = "  " * part.depth + name
    return [
        paint(indented + "/", bold=True) if part.kind == "folder" else indented,
        f"{part.tokens:,}",
        views.bar(part, 10),
        views.share(part.percent),
        *(views.shares_by_whom(part) if has_agents else ()),
        paint(", ".join(note for note in notes if note), fg="yellow"),
    ]


@ledger_command("activity", 'auwai activity --since "3 days ago"')
@click.option("--since", metavar="WHEN", help="Such as 2026-12-01, monday, yesterday or 2w.")
@click.option("--by", metavar="NAME", multiple=True, help="Only this author or session.")
def activity(ledger: Ledger, since: str | None, by: tuple[str, ...], as_json: bool) -> None:
    """Show who read, reviewed and found how much."""
    found = ledger.activity(since=since, by=by)
    if as_json:
        output.json_lines(found)
    elif found:
        names = ("tokens", "agent_tokens", "lines", "units", "findings", "comments")
        used = [name for name in names if any(getattr(each, name) for each in found)]
        heading = ["", *(name.replace("agent_tokens", "by agents") for name in used), "last"]
        heading += [""] * (found[0].verified is not None)
        rows = (
            [each.author or "(no name)", *(f"{getattr(each, n):,}" for n in used), each.last[:10]]
            + {True: ["verified"], False: ["not verified"], None: []}[each.verified]
            for each in found
        )
        output.table([[paint(word, dim=True) for word in heading], *rows], range(1, len(used) + 1))
    else:
        output.note("Nothing was read or found" + (" that matches." if since or by else " yet."))
