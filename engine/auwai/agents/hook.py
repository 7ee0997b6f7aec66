"""Crediting what an agent's tool call showed it, from a hook's payload."""

import os
from collections.abc import Sequence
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
_AFTER_A_CALL = ("posttooluse", "posttoolusefailure", "aftertool")


def credit(content: bytes, session: str | None = None) -> dict[str, int]:
    results = [_credit(call, session) for call in calls_of(content) if call.shown]
    sums = {name: sum(each[name] for each in results) for name in _COUNTS}
    return sums | {"spooled": any(each["spooled"] for each in results)}


def _credit(call: Call, session: str | None) -> dict[str, int]:
    """Record the read, or spool it if the ledger is busy or not yet indexed."""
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


def calls_of(content: bytes) -> Sequence[Call]:
    try:
        payload = orjson.loads(content.decode("utf-8-sig", "replace").encode())
    except ValueError as error:
        raise InputError(f"standard input is not a JSON payload: {error}") from None
    if not isinstance(payload, dict):
        raise InputError("the payload must be a JSON object")
    event = field(payload, "hook_event_name", "hookEventName")
    is_for_scripts = event in SETUPS["codex"].hooks.events and "turn_id" in payload
    if event and event.lower() not in _AFTER_A_CALL and not is_for_scripts:
        raise InputError(f"it belongs on the event PostToolUse, not {event!a}")
    return next(calls for each in ADAPTERS if (calls := each.calls(payload)) is not None)
