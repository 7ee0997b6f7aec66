"""The `auwai` command: finds the subcommand, and turns expected failures into one line."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import Any

import click

from auwai import __version__
from auwai.cli import output
from auwai.cli.options import Command, Group
from auwai.errors import AuwaiError, as_refusal

# Task -> command -> module. Only the module of the command that runs is imported.
TASKS = {
    "Decide": {"check": "checking"},
    "Index and sync": {
        "index": "indexing",
        "refresh": "indexing",
        "sync": "indexing",
        "watch": "watching",
        "daemon": "watching",
    },
    "Look around": {
        "status": "coverage",
        "map": "coverage",
        "files": "coverage",
        "chunks": "browsing",
        "changes": "changes",
        "search": "browsing",
        "show": "browsing",
        "callers": "calls",
        "callees": "calls",
        "activity": "coverage",
    },
    "Read": {
        "serve": "serving",
        "review": "reviewing",
        "lsp": "serving",
        "read": "reading",
        "label": "reading",
        "plan": "planning",
        "next": "planning",
        "done": "planning",
        "release": "planning",
    },
    "Keep findings": {
        "record": "findings",
        "findings": "findings",
        "edit": "findings",
        "comment": "findings",
        "resolve": "findings",
        "diff": "triage",
        "reanchor": "triage",
    },
    "Share": {
        "push": "sharing",
        "pull": "sharing",
        "publish": "sharing",
        "export": "sharing",
        "report": "sharing",
        "merge": "sharing",
        "import": "sharing",
    },
    "Audit the ledger": {"events": "auditing", "verify": "auditing", "rebuild": "auditing"},
    "Connect an agent": {
        "install": "agents",
        "backfill": "agents",
        "mcp": "agents",
        "hook": "agents",
    },
    "Use packs": {"pack": "packs", "persist": "packs", "memory": "packs"},
}
EVERYDAY = ("check", "serve", "publish", "index", "status", "record", "findings", "report")
MODULES = {name: module for commands in TASKS.values() for name, module in commands.items()}


class Auwai(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Command | Group | None:
        if cmd_name not in MODULES:
            return None
        members = vars(import_module(f"auwai.cli.{MODULES[cmd_name]}")).values()
        return next(m for m in members if isinstance(m, Command | Group) and m.name == cmd_name)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """It fits a screen of 24 lines."""
        formatter.write("Usage: auwai [-C DIR] [--verbose] [--version] COMMAND [--help]\n")
        formatter.write(f"{self.help}\n")
        with formatter.section("Every day"):
            commands = filter(None, (self.get_command(ctx, name) for name in EVERYDAY))
            formatter.write_dl([(str(c.name), c.get_short_help_str(66)) for c in commands])
        with formatter.section("The rest"):
            rest = {task: [n for n in names if n not in EVERYDAY] for task, names in TASKS.items()}
            formatter.write_dl([(task, ", ".join(names)) for task, names in rest.items() if names])

    def invoke(self, ctx: click.Context) -> Any:
        as_json = "--json" in takewhile("--".__ne__, ctx.args)
        try:
            try:
                result = super().invoke(ctx)
            except BaseException:
                with suppress(OSError):  # which must not hide a failure
                    output.flush()
                raise
            output.flush()
            return result
        except BrokenPipeError:  # the reader has what it wanted
            output.discard()
            ctx.exit(0)
        except (click.exceptions.Exit, click.Abort, SystemExit):
            raise
        except click.ClickException as error:
            error.show()
            output.refusal(error.format_message(), "usage", as_json=as_json)
            ctx.exit(error.exit_code)
        except BaseException as error:
            stopped = is_interruption(error)
            refusal = AuwaiError("interrupted", "interrupted") if stopped else as_refusal(error)
            output.error(message := "; ".join([str(refusal), *getattr(error, "__notes__", ())]))
            output.refusal(message, refusal.code, as_json=as_json)
            ctx.exit(130 if stopped else 1)


def is_interruption(error: BaseException | None) -> bool:
    """Imports, SQLite's callbacks and task groups all wrap Ctrl-C in errors of their own."""
    if isinstance(error, BaseExceptionGroup) and any(map(is_interruption, error.exceptions)):
        return True
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or is_interruption(error.__context__)
    )


@click.group(cls=Auwai, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Run as if started in DIR.",
)
@click.option("--verbose", "-v", is_flag=True, help="Say what is checked, waited for and skipped.")
@click.version_option(__version__, prog_name="auwai", message="%(prog)s %(version)s")
def auwai(folder: str | None, verbose: bool) -> None:
    """What was read, what was found, and whether it still holds."""
    if verbose:
        output.show_traces()
    if folder:
        os.chdir(folder)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    auwai(prog_name="auwai")
