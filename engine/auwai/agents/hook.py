"""Crediting what an agent's tool call showed it, from a post-tool-use payload."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from auwai.adapters import ADAPTERS, SETUPS, sightings
from auwai.adapters.adapter import Call, field
from auwai.adapters.places import Places
from auwai.agents import worktree
from auwai.errors import BusyError, InputError
from auwai.repo import FOLDER, find_root, repo_at

# The hook runs after most tool calls, and most earn nothing: those never import the ledger.
if TYPE_CHECKING:
    from auwai.ledger.credit import Sighting

_PATIENCE = 0.2
_NOTHING = {"chunks": 0, "tokens": 0, "partial": 0, "spooled": False}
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

    from auwai.ledger.log.events import Actor
    from auwai.store import Ledger

    key = sightings.key(call.session, call.id or _digest(call, seen))
    session, turn = session or call.session or None, call.turn or None
    if not new or worktree.index(new):
        try:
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
        except BusyError:
            pass
        else:
            return _NOTHING | {
                "chunks": read.chunks,
                "tokens": read.tokens,
                "partial": read.partial,
            }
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


def _digest(call: Call, seen: list[Sighting]) -> str:
    """In place of an id. It is the same for a call that comes twice, in payloads of two shapes."""
    from auwai.formats.disk import digest_of

    return digest_of(orjson.dumps([call.turn, call.time, seen]))
