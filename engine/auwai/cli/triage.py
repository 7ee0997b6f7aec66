import click

from auwai.cli import output, views
from auwai.cli.ledger import ledger_command
from auwai.store import Ledger


@ledger_command("diff", "auwai diff f3a91c")
@click.argument("names", metavar="[ID-or-TARGET]...", nargs=-1)
def diff(ledger: Ledger, names: tuple[str, ...], as_json: bool) -> None:
    """Show what changed since a finding or a read."""
    names = names or (str(ledger.root),)
    diffs = list(dict.fromkeys(each for name in names for each in ledger.diff(name)))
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
    """Confirm a stale or affected finding on the code as it is now."""
    views.one_finding(ledger.reanchor(id, target), as_json)
