from pathlib import Path
from typing import Any

import click

from auwai.cli import output, views
from auwai.cli.ledger import actor_options, ledger_command, open_ledger
from auwai.cli.options import command
from auwai.store import Ledger


@command("index", "auwai index ~/src/project")
@click.argument(
    "folder", metavar="[DIR]", default=".", type=click.Path(exists=True, file_okay=False)
)
@click.option("--force", is_flag=True, help="Replace another producer's chunks.jsonl.")
@click.option("--watch", is_flag=True, help="Then keep watching, as `auwai watch` does.")
@actor_options
def index(folder: str, force: bool, watch: bool, as_json: bool, **actor: Any) -> None:
    """Chunk every file of a repository, and fill its ledger."""
    with open_ledger(**actor, create=True, folder=folder) as ledger:
        with output.progress_bar("Indexing") as progress:
            result = ledger.index(force=force, progress=progress)
        root = ledger.root
        if (named := Path(folder).resolve()) != root:
            part = named.relative_to(root).as_posix()
            output.warning(
                f"{part} is inside the repository at {root}, so all of that was indexed; "
                f"`auwai status {part}` and `auwai plan {part}` keep to the folder"
            )
        if not as_json:
            output.line(f"Indexed {output.count(result.parsed_files, 'file')} in {root}")
        if not (watch and result.problems):  # the watcher reports them, and carries on
            views.synced(result, as_json)
        if not as_json:
            views.coverage(root.name, ledger.status())
    if watch:
        from auwai.cli.watching import watch_in_foreground

        watch_in_foreground(root, as_json=as_json, **actor)
    elif not as_json:
        there = "" if folder == "." else " In that folder,"
        output.note(
            f"Next:{there} `auwai map` shows the tree; `auwai plan`, then `auwai next`, reads it."
        )


@ledger_command("refresh", "auwai refresh")
def refresh(ledger: Ledger, as_json: bool) -> None:
    """Chunk the files that changed, and sync."""
    with output.progress_bar("Indexing") as progress:
        result = ledger.refresh(progress=progress)
    views.synced(result, as_json)


@ledger_command("sync", "auwai sync --json", create=True)
@click.option("--full", is_flag=True, help="Trust nothing cached: read every line again.")
@click.option("--allow-empty", is_flag=True, help="Accept a missing or empty chunks.jsonl.")
def sync(ledger: Ledger, full: bool, allow_empty: bool, as_json: bool) -> None:
    """Sync chunks.jsonl and findings.jsonl into the ledger, once."""
    result = ledger.sync(full=full, allow_empty=allow_empty)
    views.synced(result, as_json)
    if not (result.chunks or allow_empty or as_json):
        output.note("There are no chunks: run `auwai index`, or write .auwai/chunks.jsonl.")
