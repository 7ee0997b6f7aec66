from collections.abc import Callable
from typing import Any

import click

from auwai import store
from auwai.cli import long_text, output, views
from auwai.cli.ledger import base_option, ledger_command, paths_argument
from auwai.formats.finding_lines import STATUSES
from auwai.store import Ledger


def _field_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--also", metavar="TARGET", multiple=True, help="Another place; may be repeated."
        ),
        click.option("--purpose", help="What the code is for."),
        click.option("--tag", "tags", multiple=True, help="A tag; may be repeated."),
        click.option("--severity", help="Such as low, medium, high or critical."),
        click.option("--recommendation", help="What to do about it; - reads standard input."),
        click.option("--title", help="One line that names it."),
    ):
        function = option(function)
    return function


@ledger_command("record", 'auwai record src/pool.py:17 "The lock leaks on timeout." --tag bug')
@click.argument("target")
@click.argument("text", required=False)
@_field_options
@base_option
def record(ledger: Ledger, target: str, text: str | None, as_json: bool, **fields: Any) -> None:
    """Add a finding.

    TARGET may be a range, path:A-B. Without TEXT your editor opens; - reads standard input.
    """
    with long_text.Draft() as draft:
        fields["recommendation"] = draft.given(fields["recommendation"])
        views.one_finding(ledger.record(target, draft.required(text), **fields), as_json)


@ledger_command("edit", 'auwai edit f3a91c --severity high --title "Lock leak"')
@click.argument("id")
@click.option("--text", help="The new text; - reads standard input.")
@_field_options
@click.option("--target", help="A new first place.")
def edit(ledger: Ledger, id: str, as_json: bool, **fields: Any) -> None:
    """Revise a finding.

    Each option replaces that field, and an empty one clears it. With none, your editor opens on
    the text.
    """
    given = {name: value for name, value in fields.items() if value not in (None, ())}
    with long_text.Draft() as draft:
        for name in given.keys() & {"text", "recommendation"}:
            given[name] = draft.given(given[name])
        if not given:
            given["text"] = draft.required(None, ledger.show_finding(id).finding.text)
        views.one_finding(ledger.edit(id, **given), as_json)


@ledger_command("comment", 'auwai comment f3a91c "Confirmed on staging."')
@click.argument("id")
@click.argument("text", required=False)
def comment(ledger: Ledger, id: str, text: str | None, as_json: bool) -> None:
    """Add a comment to a finding.

    Without TEXT your editor opens; - reads standard input.
    """
    with long_text.Draft() as draft:
        views.one_finding(ledger.comment(id, draft.required(text)), as_json)


@ledger_command("resolve", "auwai resolve f3a91c --as fixed")
@click.argument("id")
@click.option("--as", "status", type=click.Choice(STATUSES, case_sensitive=False), required=True)
@click.option("--reason", help="Why; - reads standard input.")
def resolve(ledger: Ledger, id: str, status: str, reason: str | None, as_json: bool) -> None:
    """Close or reopen a finding."""
    with long_text.Draft() as draft:
        views.one_finding(ledger.resolve(id, status, reason=draft.given(reason)), as_json)


@ledger_command("findings", "auwai findings --stale --check")
@paths_argument
@click.option("--stale", is_flag=True, help="Only those whose code has changed, gone or come back.")
@click.option("--all", is_flag=True, help="Closed, withdrawn and elsewhere too.")
@click.option("--severity", multiple=True, help="Only this severity; may be repeated.")
@click.option("--tag", "tags", multiple=True, help="Only with this tag; may be repeated.")
@click.option("--by", metavar="NAME", multiple=True, help="Only by this author or session.")
@click.option("--grep", metavar="WORDS", default="", help="Only those that have all these words.")
@click.option("--check", is_flag=True, help="Exit with 1 if any is listed.")
@base_option
def findings(
    ledger: Ledger,
    paths: tuple[str, ...],
    check: bool,
    base: str | None,
    as_json: bool,
    **wanted: Any,
) -> None:
    """List open and regressed findings."""
    ruling = ledger.gate(paths, findings=store.Filter(**wanted), base=base) if check else None
    found = ruling.findings if ruling else ledger.findings(paths, base=base, **wanted)
    for finding in found:
        views.one_finding(finding, as_json)
    if not as_json and not found:
        is_filtered = any(wanted[name] for name in ("severity", "tags", "by", "grep"))
        none = "No stale findings" if wanted["stale"] else "No findings"
        output.note(f"{none} match." if is_filtered else f"{none}.")
    doubted = [each for each in found if (each.stale or each.affected) and each.status == "open"]
    if doubted and not as_json:
        which = "a stale" if doubted[0].stale else "an affected"
        output.note(
            f"For {which} one: `auwai diff ID`, then `auwai reanchor ID` or `auwai resolve ID`."
        )
    if not as_json and any(finding.regressed for finding in found):
        output.note("For a regressed one: fix it again, or `auwai resolve ID --as open`.")
    if ruling:
        views.fail_unless_passed(ruling)
