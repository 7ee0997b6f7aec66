"""Which agent is calling. The settings do not tell, since agents read each other's."""

import os

from auwai.adapters import ADAPTERS
from auwai.adapters.adapter import Adapter, Json, Recipient

SHELL_BYTES = 20_000  # the shells of most agents show this much
PERSON = Recipient(2**53)


def of_client(name: str, meta: Json) -> Recipient | None:
    """By what an MCP request says of its client. None for one that we do not know."""
    known = (each for each in ADAPTERS if each.client and name.lower().startswith(each.client))
    return next((_recipient(each, meta) for each in known), None)


def of_shell() -> Recipient:
    """One agent may have started another, so the limits of both hold."""
    found = [_recipient(each, {}) for each in ADAPTERS if os.environ.get(each.variable)]
    limit = min([SHELL_BYTES, *(each.max_bytes for each in found)])
    return Recipient(limit, next((each.script for each in found if each.script), None))


def _recipient(adapter: Adapter, meta: Json) -> Recipient:
    return adapter.recipient(meta) if adapter.recipient else Recipient(adapter.max_bytes)
