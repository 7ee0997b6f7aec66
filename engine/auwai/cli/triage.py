import sys

import click

from auwai.cli import output, views
from auwai.cli.ledger import base_option, ledger_command
from auwai.formats.finding_lines import STATUSES
from auwai.store import Finding, Ledger


def _print(finding: Finding, as_json: bool) -> None:
    if as_json:
        output.json(finding)
    else:
        views.finding(finding)


@ledger_command("record", 'auwai record src/pool.py:17 "The lock leaks on timeout." --tag bug')
@click.argument("target")
@click.argument("text")
@click.option("--purpose", help="What the code is for.")
@click.option("--tag", "tags", multiple=True, help="A tag; may be given more than once.")
@click.option("--severity", help="Such as low, medium, high or critical.")
@base_option
def record(
    ledger: Ledger,
    target: str,
    text: str,
    purpose: str | None,
    tags: tuple[str, ...],
    severity: str | None,
    base: str | None,
    as_json: bool,
) -> None:
    """Add a finding."""
    _print(
        ledger.record(target, text, purpose=purpose, tags=tags, severity=severity, base=base),
        as_json,
    )


@ledger_command("findings", "auwai findings --stale --check")
@click.argument("path", required=False)
@click.option("--stale", is_flag=True, help="Only those whose code has changed or gone.")
@click.option("--all", "everything", is_flag=True, help="Closed, withdrawn and elsewhere too.")
@click.option("--check", is_flag=True, help="Exit with 1 if any is listed.")
@base_option
def findings(
    ledger: Ledger,
    path: str | None,
    stale: bool,
    everything: bool,
    check: bool,
    base: str | None,
    as_json: bool,
) -> None:
    """List open findings."""
    if check:
        ledger.catch_up(None)
    found = ledger.findings(path, stale=stale, all=everything, base=base)
    for finding in found:
        _print(finding, as_json)
    if not as_json and not found:
        output.note("No stale findings." if stale else "No findings.")
    elif not as_json and any(finding.stale and finding.status == "open" for finding in found):
        output.note(
            "For a stale one: `auwai diff ID`, then `auwai reanchor ID` or `auwai resolve ID`."
        )
    if check:
        views.fail_on_doubts(ledger.doubts())
    if check and any(finding.status != "elsewhere" for finding in found):
        sys.exit(1)


@ledger_command("resolve", "auwai resolve f3a91c --as fixed")
@click.argument("id")
@click.option("--as", "status", type=click.Choice(STATUSES, case_sensitive=False), required=True)
def resolve(ledger: Ledger, id: str, status: str, as_json: bool) -> None:
    """Close or reopen a finding."""
    _print(ledger.resolve(id, status), as_json)


@ledger_command("diff", "auwai diff f3a91c")
@click.argument("name", metavar="[ID-or-TARGET]", required=False)
def diff(ledger: Ledger, name: str | None, as_json: bool) -> None:
    """Show what changed since a finding or a read."""
    diffs = ledger.diff(str(ledger.root) if name is None else name)
    if as_json:
        output.json_lines(diffs)
    elif any(each.diff for each in diffs):
        views.diff("".join(each.diff for each in diffs))
        if layouts := sum(each.layout for each in diffs):
            which = "" if layouts == len(diffs) else f" in {layouts:,} of these"
            output.note(f"Only the layout changed{which}: `auwai read --layout` accepts that.")
        if any(not (each.finding or each.chunk_id) for each in diffs):
            output.note("Code that was read is gone: `auwai read --removed` accepts that.")
    else:
        output.note(f"Nothing has changed since {'the finding' if diffs else 'it was read'}.")


@ledger_command("reanchor", "auwai reanchor f3a91c")
@click.argument("id")
@click.argument("target", required=False)
def reanchor(ledger: Ledger, id: str, target: str | None, as_json: bool) -> None:
    """Confirm a stale finding on the code as it is now."""
    _print(ledger.reanchor(id, target), as_json)
