"""Running an MCP server over standard input and output."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from auwai import __version__
from auwai.adapters import recipients
from auwai.adapters.adapter import Recipient
from auwai.agents.replies import Json, Reply, as_text


def serve(
    name: str,
    instructions: str,
    tools: Callable[[Recipient | None], list[types.Tool]],
    call: Callable[[str, Json, Recipient | None], Reply],
    *,
    structured: bool,
) -> None:
    """Until the client hangs up. With `structured`, an object is sent as such, beside its text."""

    async def list_tools(context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=await asyncio.to_thread(tools, _recipient(context)))

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await asyncio.to_thread(
            call, params.name, params.arguments or {}, _recipient(context)
        )
        result = types.CallToolResult(content=[types.TextContent(type="text", text=as_text(reply))])
        # Text goes alone: given structured content, clients show only that.
        if isinstance(reply, dict):
            result.is_error = "error" in reply
            if structured:
                result.structured_content = reply
        return result

    # The low-level server: the other drops undeclared arguments, and a pack's columns are such.
    server = Server(
        name,
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())


def _recipient(context: Any) -> Recipient | None:
    said = context.session.client_params
    return recipients.of_client(said.client_info.name if said else "", dict(context.meta or {}))
