import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from auwai.cli import output, views
from auwai.cli.editions import edition_options
from auwai.cli.ledger import base_option, ledger_command, reader_options
from auwai.cli.output import count
from auwai.store import REPORT_FORMATS, Ledger, Readers

if TYPE_CHECKING:
    from auwai.pushing.plan import Item
    from auwai.store import Edition, Imported, Merged, Pushed, Transfer


@ledger_command("push", "auwai push --findings")
@click.argument("remote", required=False)
@click.option("--findings", is_flag=True, help="Send findings too; mind who can read the remote.")
@click.option("--dry-run", is_flag=True, help="List what would go and what waits; send nothing.")
def push(ledger: Ledger, remote: str | None, findings: bool, dry_run: bool, as_json: bool) -> None:
    """Send reads, reviews and labels to a git remote."""
    sent = ledger.push(remote, findings=findings, dry_run=dry_run)
    if not as_json:
        output.table(map(_item, sent.items))
    _report(sent, sent.in_words(), as_json)


def _item(item: "Item") -> list[str]:
    what = f"finding {item.finding}" if item.kind == "finding" else count(item.count, item.kind)
    what = f"{count(item.count, 'event')} of a teammate's" if item.kind == "log" else what
    why = item.waits and item.waits.replace("_", " ")
    why = f"{why} {item.finding}" if why and item.finding and item.kind != "finding" else why
    state = output.paint("waits", fg="yellow") if why else output.paint("goes", fg="green")
    return [state, what, item.path, why or ""]


@ledger_command("pull", "auwai pull", create=True)
@click.argument("remote", required=False)
def pull(ledger: Ledger, remote: str | None, as_json: bool) -> None:
    """Take in what teammates have pushed."""
    taken = ledger.pull(remote)
    _report(taken, f"Took in {count(taken.events, 'event')} from {taken.remote}.", as_json)


@ledger_command("publish", "auwai publish --findings", create=True)
@click.argument("remote", required=False)
@click.option("--pr", metavar="N", type=click.IntRange(1), help="By default, this branch's.")
@click.option("--findings", is_flag=True, help="Send findings too, and post each on its lines.")
@click.option("--dry-run", is_flag=True, help="Print what would be posted; send nothing.")
def publish(
    ledger: Ledger, remote: str | None, pr: int | None, findings: bool, dry_run: bool, as_json: bool
) -> None:
    """Push, and post your review on the pull request."""
    done = ledger.publish(remote, pr=pr, findings=findings, dry_run=dry_run)
    if as_json:
        output.json(done)
        return
    for text in done.preview:
        output.text(f"{text}\n\n")
    output.table(map(_item, done.pushed.items))
    output.text(f"{done.pushed.in_words()}\n{done.in_words()}")


def _report(transfer: "Transfer | Pushed", summary: str, as_json: bool) -> None:
    if as_json:
        output.json(transfer)
    else:
        output.line(summary)
    views.fail_on_problems(transfer.problems)


@ledger_command("export", "auwai export --to /tmp/audit")
@click.option("--to", metavar="DIR", type=click.Path(file_okay=False), help="Instead of .auwai/.")
@click.option("--force", is_flag=True, help="Replace another producer's chunks.jsonl.")
def export(ledger: Ledger, to: str | None, force: bool, as_json: bool) -> None:
    """Write the index, read state, findings and map as files."""
    exported = ledger.export(to, force=force)
    if as_json:
        output.json(exported)
    else:
        output.line(f"Wrote {', '.join(exported.files)} in {exported.folder}")


@ledger_command("report", "auwai report --format html -o coverage.html")
@click.option("--format", type=click.Choice(REPORT_FORMATS), required=True)
@click.option(
    "-o", "--output", "file", metavar="FILE", type=click.Path(dir_okay=False), help="Else stdout."
)
@click.option(
    "--comments/--no-comments",
    default=None,
    help="Add comments, authors and sessions to SARIF; or take comments out of the written report.",
)
@edition_options
@base_option
@reader_options
def report(
    ledger: Ledger,
    format: str,
    comments: bool | None,
    file: str | None,
    edition: "Edition",
    base: str | None,
    readers: Readers,
    as_json: bool,
) -> None:
    """Write a report as HTML, Markdown, SARIF or LCOV."""
    content = ledger.report(format, base=base, readers=readers, comments=comments, edition=edition)
    summary = {"format": format, "bytes": len(content)}
    if file not in (None, "-"):
        Path(str(file)).write_bytes(content)
        if as_json:
            output.json(summary | {"file": file})
        else:
            output.line(f"Wrote {file}")
    elif as_json:
        output.json(summary | {"content": content.decode()})
    elif sys.stdout.isatty():
        output.text(content.decode())
    else:
        sys.stdout.buffer.write(content)


@ledger_command("merge", "auwai merge ../other-clone")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
def merge(ledger: Ledger, sources: tuple[str, ...], as_json: bool) -> None:
    """Take in another clone's ledger, or its `events --json`."""
    for source in sources:
        _merged(ledger.merge(source), as_json)


def _merged(merged: "Merged", as_json: bool) -> None:
    if as_json:
        output.json(merged)
        return
    taken = {
        "read": merged.reads,
        "review": merged.reviews,
        "undo": merged.undos,
        "label": merged.labels,
        "finding": merged.findings,
    }
    news = ", ".join(count(number, noun) for noun, number in taken.items() if number)
    output.line(f"Merged {news}." if news else "Nothing new to merge.")


@ledger_command("import", "auwai import .vscode/audit.weaudit --commit v1.4")
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(dir_okay=False)
)
@click.option(
    "--commit", metavar="REV", help="Confirm that all the marks were made on this commit."
)
@click.option(
    "--assume-current",
    is_flag=True,
    help="Take the marks as made on the files as they are now, whatever commit is named.",
)
def import_(
    ledger: Ledger, files: tuple[str, ...], commit: str | None, assume_current: bool, as_json: bool
) -> None:
    """Take in a weAudit file or a SARIF log."""
    for file in files:
        _imported(ledger.import_file(file, commit=commit, assume_current=assume_current), as_json)


def _imported(imported: "Imported", as_json: bool) -> None:
    if as_json:
        output.json(imported)
        return
    reads, findings = count(imported.reads, "read"), count(imported.findings, "finding")
    output.line(f"Imported {reads} and {findings}.")
    for what, number, noun in (
        ("On code that has changed", imported.outdated_reads, "read"),
        ("Stale", imported.stale_findings, "finding"),
        ("Not read until you confirm the commit", imported.unconfirmed, "mark"),
        ("Brought up to date", imported.updated, "finding"),
        ("Here already", imported.known, "mark"),
        ("Left out, as unreadable", imported.unreadable, "result"),
    ):
        if number:
            output.line(f"{what}: {count(number, noun)}.")
