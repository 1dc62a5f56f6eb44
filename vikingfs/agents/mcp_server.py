"""The table of tools over the Model Context Protocol."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .remote_tools import RemoteTools
from .tool_table import INSTRUCTIONS
from .tools import Tools

Context = ServerRequestContext[Any, Any]


def _hints(only_reads: bool) -> types.ToolAnnotations:
    """Each tool that writes can also replace or remove something."""
    return types.ToolAnnotations(read_only_hint=only_reads, destructive_hint=not only_reads, open_world_hint=False)


def mcp_server(tools_for: Callable[[Context], Tools | RemoteTools]) -> Server[Any]:
    """Over HTTP, the tools depend on the request's token."""

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        tools = tools_for(context)
        return types.ListToolsResult(
            tools=[types.Tool(**each, annotations=_hints(tools.only_reads(each["name"]))) for each in tools.anthropic()]
        )

    async def call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await anyio.to_thread.run_sync(tools_for(context).call, call.name, call.arguments)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=result.text)], is_error=result.is_error
        )

    return Server(
        "vikingfs",
        version=version("vikingfs"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(tools: Tools | RemoteTools) -> None:
    async def serve() -> None:
        server = mcp_server(lambda _: tools)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)
