"""Crediting what an agent's tool call showed it, from a post-tool-use payload."""

import os
from contextlib import suppress
from pathlib import Path

import orjson

from auwai.adapters import ADAPTERS, SETUPS, sightings
from auwai.adapters.adapter import Call
from auwai.adapters.payloads import field
from auwai.adapters.places import Places
from auwai.agents import worktree
from auwai.errors import BusyError, InputError
from auwai.repo import FOLDER, find_root, repo_at

_PATIENCE = 0.2
_COUNTS = ("chunks", "tokens", "partial")
_NOTHING = dict.fromkeys(_COUNTS, 0) | {"spooled": False}
# An agent that runs another's hooks spells their events in its own way.
_EVENTS = {event.lower() for setup in SETUPS.values() for event in setup.hooks.events}


def credit(content: bytes, session: str | None = None) -> dict[str, int]:
    """Record the read, or spool it if the ledger is busy or not yet indexed."""
    call = call_of(content)
    if not call.shown:
        return _NOTHING
    cwd = Path(call.cwd or ".")
    if not os.path.isdir(cwd):
        raise InputError(f"the payload's cwd, {call.cwd!a:.200}, is not a folder")
    root = find_root(cwd)
    new = worktree.unindexed_around(cwd)
    root = new.root if new else root
    if not (new or (root / FOLDER).is_dir()) or not (seen := sightings.of_call(call, Places(root))):
        return _NOTHING

    # The hook runs after most tool calls, and most earn nothing: those never import the ledger.
    from auwai.formats.disk import digest_of
    from auwai.ledger.log.events import Actor
    from auwai.store import Ledger

    # The digest is the same for a call that comes twice, in payloads of two shapes.
    id = call.id or digest_of(orjson.dumps([call.turn, call.time, seen]))
    key = sightings.key(call.session, id)
    session, turn = session or call.session or None, call.turn or None
    if not new or worktree.index(new):
        with suppress(BusyError):
            with Ledger(
                root,
                session=session,
                turn=turn,
                agent=True,
                create=False,
                timeout=_PATIENCE,
                warn=None,
            ) as ledger:
                read = ledger.read_seen(seen, call=key)
            return _NOTHING | {name: getattr(read, name) for name in _COUNTS}
    from auwai.sync import spool

    spool.put(repo_at(root), Actor(session, turn), key, seen)
    return _NOTHING | {"spooled": True}


def call_of(content: bytes) -> Call:
    try:
        payload = orjson.loads(content.decode("utf-8-sig", "replace").encode())
    except ValueError as error:
        raise InputError(f"standard input is not a JSON payload: {error}") from None
    if not isinstance(payload, dict):
        raise InputError("the payload must be a JSON object")
    event = field(payload, "hook_event_name", "hookEventName")
    if event and event.lower() not in _EVENTS:
        raise InputError(f"it belongs on the event PostToolUse, not {event!a}")
    return next(call for adapter in ADAPTERS if (call := adapter.call(payload)))
