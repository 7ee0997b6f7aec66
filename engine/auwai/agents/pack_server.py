"""An MCP server, over stdio, that is bound to one pack."""

from mcp import types

from auwai.agents import replies, transport
from auwai.errors import AuwaiError, InputError, as_refusal
from auwai.packs import Pack
from auwai.packs.describe import DESCRIPTION_BYTES

# Each tool has an action that overwrites: `update`, and `replace`.
_HINTS = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=False
)


def serve(name: str, session: str | None = None, max_bytes: int | None = None) -> None:
    """Serve `persist` and `memory` until the client hangs up."""
    pack = Pack(name, session=session)
    pack.tools()  # a pack that cannot load fails here, where a person sees the message
    tools = {"persist": pack.persist, "memory": pack.memory}

    def described(_recipient: object) -> list[types.Tool]:
        return [types.Tool.model_validate(each | {"annotations": _HINTS}) for each in pack.tools()]

    def call(tool: str, arguments: replies.Json, _recipient: object) -> replies.Reply:
        try:
            if tool not in tools:
                raise InputError(f"no tool is named {tool!r}; use persist or memory")
            reply = tools[tool](arguments)
        except (AuwaiError, OSError) as error:
            reply = {"error": str(error), "code": as_refusal(error).code}
        return replies.within(reply, max_bytes) if max_bytes else reply

    instructions = pack.prompt(max_bytes=DESCRIPTION_BYTES)
    transport.serve(f"auwai-{name}", instructions, described, call, structured=False)
