"""An MCP server, over stdio, that is bound to one pack."""

import asyncio
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from auwai import __version__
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

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        described = await asyncio.to_thread(pack.tools)
        listed = [types.Tool.model_validate(each | {"annotations": _HINTS}) for each in described]
        return types.ListToolsResult(tools=listed)

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if params.name not in tools:
                raise InputError(f"no tool is named {params.name!r}; use persist or memory")
            reply = await asyncio.to_thread(tools[params.name], params.arguments or {})
        except (AuwaiError, OSError) as error:
            reply = {"error": str(error), "code": as_refusal(error).code}
        fitting = replies.within(reply, max_bytes) if max_bytes else reply
        text = types.TextContent(type="text", text=replies.as_text(fitting))
        return types.CallToolResult(content=[text], is_error="error" in reply)

    # The low-level server, because the other drops undeclared arguments, and columns are such.
    server = Server(
        f"auwai-{name}",
        version=__version__,
        instructions=pack.prompt(max_bytes=DESCRIPTION_BYTES),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    transport.run(server)
