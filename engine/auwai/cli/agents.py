import shlex
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from auwai.adapters import SETUPS
from auwai.cli import output
from auwai.cli.options import command, max_bytes_option, session_option
from auwai.cli.output import count
from auwai.errors import AuwaiError, as_refusal
from auwai.repo import Repo, find_repo

if TYPE_CHECKING:
    from auwai.formats.project_files import Change

_FORGES = ("gitea", "github", "gitlab")
_NO_SDK = "the MCP server needs the mcp extra: pip install 'auwai[mcp]'"


@command("install", "auwai install claude --dry-run")
@click.argument("agent", type=click.Choice([*sorted(SETUPS), *_FORGES], case_sensitive=False))
@click.option("--source", metavar="URL", help="For a forge: where its job installs Auwai from.")
@click.option("--uninstall", is_flag=True, help="Take them out again.")
@click.option("--user", is_flag=True, help="In your home folder, for a start in any subfolder.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
@click.option(
    "--command",
    "launcher",
    metavar="COMMAND",
    help="How the agent starts auwai; by default, this one.",
)
def install(
    agent: str,
    source: str | None,
    uninstall: bool,
    user: bool,
    dry_run: bool,
    launcher: str | None,
    as_json: bool,
) -> None:
    """Set this project up for an agent, or write a forge's CI job."""
    if agent in _FORGES:
        if user or launcher or not (source or uninstall):
            raise click.UsageError(
                f"`install {agent}` takes --source URL, and no option of an agent's"
            )
        _install_job(agent, source, uninstall=uninstall, dry_run=dry_run, as_json=as_json)
        return
    if source:
        raise click.UsageError("--source is for github, gitea and gitlab")
    from auwai.agents.install import changes, home_of, keep_out_of_git, removals

    try:
        words = shlex.split(launcher) if launcher else None
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--command") from None
    repo = home_of(agent) if user else find_repo(".")
    made = (removals if uninstall else changes)(repo, agent, words)
    _apply(repo, made, uninstall=uninstall, dry_run=dry_run, as_json=as_json)
    if uninstall:
        return
    if not launcher and not find_spec("mcp"):
        output.warning(_NO_SDK)
    if not (user or repo.database.exists()):
        output.note("Nothing is indexed yet: run `auwai index`.")
    if not dry_run:
        keep_out_of_git(repo, agent)
        output.note(f"Next: {SETUPS[agent].approval}.")
        if SETUPS[agent].home_variable and not user:
            output.note(f"To start it in a subfolder too: `auwai install {agent} --user`.")
        if agent == "codex":
            _explain_sandbox(repo)


def _install_job(
    forge: str, source: str | None, *, uninstall: bool, dry_run: bool, as_json: bool
) -> None:
    from auwai.forge import jobs

    repo = find_repo(".")
    made = jobs.removals(repo, forge) if uninstall else jobs.changes(repo, forge, source or "")
    _apply(repo, list(made), uninstall=uninstall, dry_run=dry_run, as_json=as_json)
    if not (uninstall or dry_run):
        output.note(f"Next: {jobs.NEXT[forge]}.")


def _apply(
    repo: Repo, changes: "list[Change]", *, uninstall: bool, dry_run: bool, as_json: bool
) -> None:
    from difflib import unified_diff

    from auwai.cli import views
    from auwai.formats.project_files import apply

    for change in changes:
        if not dry_run:
            apply(repo, change)
        if as_json:
            output.json({"path": change.path, "action": change.action, "dry_run": dry_run})
        elif change.action == "kept":
            advice = "it differs from" if uninstall else "delete it to get"
            output.line(f"{change.path}: kept; {advice} this release's")
        elif dry_run and change.action != "unchanged":
            output.line(f"{change.path}: would be {change.action}")
            before, after = change.before.splitlines(), change.after.splitlines()
            views.diff("\n".join(list(unified_diff(before, after, lineterm=""))[2:]))
        else:
            output.line(f"{change.path}: {change.action}")


def _explain_sandbox(repo: Repo) -> None:
    """We leave this to the user: it widens their sandbox, and the path is this machine's."""
    import json

    from auwai.sharing import folder

    if logs := folder.locate(repo):
        output.note("To let commands in its sandbox write the log, add to ~/.codex/config.toml:")
        output.note("  [sandbox_workspace_write]")
        output.note(f"  writable_roots = {json.dumps([str(logs.path)], ensure_ascii=False)}")


@command("backfill", "auwai backfill")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path())
def backfill(files: tuple[str, ...], as_json: bool) -> None:
    """Credit what Claude Code and Codex were shown in past sessions.

    It finds this repository's transcripts, unless you name some, or folders that hold them.
    """
    from auwai.cli import views
    from auwai.cli.ledger import open_ledger

    with open_ledger(None, None) as ledger:
        result = ledger.backfill(*files)
        if as_json:
            output.json(result)
        elif not result.transcripts:
            output.line("Found no transcript of Claude Code or Codex for this repository.")
        elif not result.chunks:
            output.line(f"Nothing new to credit in {count(result.transcripts, 'transcript')}.")
        else:
            chunks, sessions = count(result.chunks, "chunk"), count(result.sessions, "session")
            output.line(f"Credited what was shown of {chunks} in {sessions}.")
            views.coverage(ledger.root.name, ledger.status())


@command("mcp", "auwai mcp --session reviewer")
@click.option("--pack", metavar="NAME", help="Serve this pack's tools instead of the ledger's.")
@session_option("Who acts; by default, a new name.")
@max_bytes_option("The most that a result holds, if the client shows that much.")
@click.option("--numbered", is_flag=True, help="Give source as text with line numbers, not JSON.")
def mcp(
    pack: str | None, session: str | None, max_bytes: int | None, numbered: bool, as_json: bool
) -> None:
    """Serve the ledger to an agent, over MCP on standard input."""
    try:
        from auwai.agents import ledger_server, pack_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "pydantic"):
            raise
        raise AuwaiError(_NO_SDK) from None
    if pack is None:
        ledger_server.serve(session, max_bytes, numbered)
    else:
        pack_server.serve(pack, session, max_bytes)


@command("hook", "auwai hook --json < payload.json")
@session_option("Who acts; by default, the payload's.")
def hook(session: str | None, as_json: bool) -> None:
    """Credit the lines that an agent's tool call showed it."""
    from auwai.agents.hook import credit

    try:
        if sys.stdin.isatty():
            raise AuwaiError("it takes an agent's payload on standard input; see `auwai install`")
        result = credit(sys.stdin.buffer.read(), session)
    except Exception as error:  # any exit but 0 would interrupt the agent
        output.warning(f"the hook credited nothing: {as_refusal(error)}")
    else:
        if as_json:
            output.json(result)
