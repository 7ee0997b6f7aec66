import os
import sys
from collections.abc import Sequence

import click

from auwai.cli import output
from auwai.cli.ledger import ledger_command
from auwai.cli.output import paint
from auwai.gate import telling
from auwai.store import Checked, Ledger, Reason


@ledger_command("check", "auwai check --base origin/main", create=True)
@click.option(
    "--base",
    metavar="REV",
    help="The branch to merge into. By default the pull request's, or the remote's main one.",
)
@click.option("--head", metavar="REV", help="The commit to merge. By default HEAD.")
@click.option("--tree", is_flag=True, help="Judge all the code of the commit, not a change.")
@click.option(
    "--format",
    type=click.Choice(["text", "markdown", "github", "gitlab"], case_sensitive=False),
    default="text",
    help="github prints annotations, and writes the step summary; gitlab is Code Quality.",
)
def check(
    ledger: Ledger, base: str | None, head: str | None, tree: bool, format: str, as_json: bool
) -> None:
    """Say whether a change may merge; exit with 1 if not."""
    found = ledger.check(base, head, tree=tree)
    if format == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with open(summary, "ab") as file:
            file.write(telling.markdown(found))
    try:
        if as_json:
            output.json(found)
        elif format == "text":
            _print(found)
        else:
            sys.stdout.buffer.write(getattr(telling, format)(found))
        output.flush()
    except BrokenPipeError:  # a gate owes its verdict, even to `| head`
        output.discard()
    if not found.passed:
        sys.exit(1)


def _print(found: Checked) -> None:
    word, _, rest = telling.headline(found).partition(" ")
    output.line(paint(word, fg="green" if found.passed else "red", bold=True), rest)
    if found.verified:
        output.line(telling.verified(found))
    _list(found.reasons)
    if found.remarks:
        output.line()
        output.line("Open, but not in the way:")
        _list(found.remarks)
    for task in telling.tasks(found):
        output.line()
        output.line(f"{task.who}:")
        output.line(" ", paint(task.command, fg="cyan"))
    for hint in found.hints:
        output.line()
        output.line(hint)


def _list(reasons: Sequence[Reason]) -> None:
    for path, in_file in telling.by_file(reasons):
        output.line()
        if path:
            output.line(paint(path, bold=True))
        for each in in_file:
            output.line(paint(f"{each.line or '':>5} ", dim=True), each.message)
    if more := telling.unlisted(reasons):
        output.line(more)
