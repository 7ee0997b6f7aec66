import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from auwai.cli import output, views
from auwai.cli.ledger import actor_options
from auwai.cli.options import command, group
from auwai.errors import AuwaiError
from auwai.formats.fields import now
from auwai.repo import find_root
from auwai.store import SyncResult

# The commands import auwai.watch themselves: `auwai --help` need not wait for its libraries.
if TYPE_CHECKING:
    from auwai.watch.daemon import Health
    from auwai.watch.presence import State

_HEADLINES = {
    "watching": ("Watching", "green", ""),
    "starting": ("Starting", "yellow", "it is catching up"),
    "unresponsive": ("Not responding", "yellow", "it is suspended, or held up by a long write"),
    "stopped": ("Not running", "red", "`auwai daemon start` starts it"),
    "died": ("Not running", "red", "it was killed or crashed; `auwai daemon start` catches up"),
}


def _watch_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the fields of `watcher.Settings`."""
    poll = click.option("--poll", is_flag=True, help="Poll, as a network or shared folder needs.")
    no_refresh = click.option(
        "--no-refresh", is_flag=True, help="Do not index source files again as they change."
    )
    return poll(no_refresh(actor_options(function)))


def _coverage(state: "State | Health") -> str:
    what = "the source, index and findings" if state.follows_source else "the index and findings"
    return f"{what}, by {state.mode}"


@command("watch", "auwai watch")
@_watch_options
def watch(as_json: bool, **settings: Any) -> None:
    """Sync whenever the code, index or findings change, until Ctrl-C."""
    watch_in_foreground(find_root("."), as_json=as_json, **settings)


def watch_in_foreground(root: Path, *, as_json: bool, **settings: Any) -> None:
    from auwai.watch import watcher

    def ready(state: "State") -> None:
        output.note(f"Watching {root}: {_coverage(state)}. Ctrl-C stops.")
        if not state.last_sync and not state.last_error:
            output.note("There are no chunks yet: run `auwai index`, or write .auwai/chunks.jsonl.")

    def synced(result: SyncResult) -> str:
        if as_json:
            moment = now()
            output.json({"time": moment, **asdict(result)})
            printed = f'{{"time":"{moment}","chunks":'
        else:
            clock = output.paint(time.strftime("%H:%M:%S"), dim=True)
            printed = f"{clock} {views.sync_summary(result)}"
            output.line(output.Styled(printed))
        sys.stdout.flush()
        return printed

    reporter = watcher.Reporter(ready, synced, output.note, output.warning)
    watcher.watch(root, watcher.Settings(**settings), reporter)


@group("daemon", "auwai daemon start")
def daemon() -> None:
    """Run the watcher in the background: start, stop, status."""


@daemon.command("start", example="auwai daemon start")
@_watch_options
def start(
    poll: bool, no_refresh: bool, session: str | None, turn: int | str | None, as_json: bool
) -> None:
    """Start the watcher, unless one runs. Returns once it has caught up."""
    from auwai.watch import daemon

    root = find_root(".")
    given = {
        "--poll": poll,
        "--no-refresh": no_refresh,
        f"--session={session}": session is not None,
        f"--turn={turn}": turn is not None,
    }
    options = [option for option, is_given in given.items() if is_given]
    health, is_new = daemon.start(root, ["daemon", "run", *options, str(root)], output.warning)
    _show(root, health, as_json)
    if not is_new:
        output.note("It was running already; to change its options, stop it first.")


@daemon.command("stop", example="auwai daemon stop")
def stop(as_json: bool) -> None:
    """Stop the watcher, if one runs."""
    from auwai.watch import daemon

    root = find_root(".")
    pid = daemon.stop(root)
    if as_json:
        output.json(daemon.status(root))
    else:
        output.line(f"Stopped watching {root} (pid {pid})" if pid else f"Nothing watches {root}")


@daemon.command("status", example="auwai daemon status --json")
def status(as_json: bool) -> None:
    """Say whether the watcher runs, and how it fares. Exits with 1 if not."""
    from auwai.watch import daemon

    root = find_root(".")
    health = daemon.status(root)
    _show(root, health, as_json)
    if not health.running:
        sys.exit(1)


def _show(root: Path, health: "Health", as_json: bool) -> None:
    if as_json:
        output.json(health)
        return
    headline, colour, advice = _HEADLINES[health.state]
    headline = output.paint(headline + (":" if advice else ""), fg=colour, bold=True)
    output.line(headline, advice or str(root))
    rows = {
        "pid": health.pid and f"{health.pid}, since {health.started}",
        "follows": health.mode and _coverage(health),
        "last sync": health.last_sync or (health.running and "none yet; `auwai index` makes one"),
        "last error": health.last_error,
        "log": os.path.exists(health.log) and health.log,
    }
    output.table((output.paint(f"  {key}", dim=True), text) for key, text in rows.items() if text)


@daemon.command("run", example="auwai daemon run ROOT", hidden=True)
@click.argument("root", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_watch_options
def run(root: Path, as_json: bool, **settings: Any) -> None:
    """The process that `daemon start` detaches."""
    import logging
    import traceback

    from auwai.watch import presence, watcher
    from auwai.watch.log import Log

    root = root.resolve()
    log = Log(root)
    # Until the daemon watches, whatever reaches its output tells `start` that it has failed.
    logging.raiseExceptions = False
    logging.getLogger().addHandler(logging.NullHandler())

    def note(message: str) -> str:
        log.write(output.plain(message))
        return f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message}"

    def ready(state: "State") -> None:
        note(f"Watching {root} as pid {state.pid}: {_coverage(state)}.")
        with open(os.devnull, "wb") as nowhere:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(nowhere.fileno(), stream.fileno())

    reporter = watcher.Reporter(
        ready=ready,
        synced=lambda result: note(views.sync_summary(result)),
        note=note,
        warning=lambda message: note(f"warning: {message}"),
    )
    try:
        watcher.watch(root, watcher.Settings(**settings), reporter)
    except presence.AlreadyWatched:
        raise  # the log is the other watcher's
    except (AuwaiError, OSError) as error:
        note(f"error: {watcher.describe(error)}")
        raise
    except Exception:
        for line in traceback.format_exc().splitlines():
            note(line)
        raise
    note("Stopped.")
